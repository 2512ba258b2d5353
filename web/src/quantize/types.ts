import type { MeasuredError, Numeric } from "../api/types";

export type Cost = MeasuredError & Record<"bytes" | "bits_per_value" | "clipped" | "zeroed", number>;
export type WeightCost = Cost & { index: number; name: string; count: number; scheme?: string };
export type SchemeCost = Cost & { scheme: string; tensors: WeightCost[] };

export interface Survey {
  complete: boolean;
  weights: number;
  values: number;
  stored_bytes: number;
  results: SchemeCost[];
}

export type Plan = Cost & {
  stored_bytes: number;
  best_single: (Cost & { scheme: string }) | null;
  schemes: { scheme: string; weights: number; bytes: number }[];
  frontier: { bits_per_value: number; sqnr_db: Numeric }[];
  tensors: WeightCost[];
};
