// What the page reads of the API's answers. api/openapi.yaml is the reference.

/** NaN, the infinities and integers beyond 2^53 arrive as strings. */
export type Numeric = number | string;
export type Json = null | boolean | Numeric | Json[] | { [name: string]: Json };

export interface ListedModel {
  id: string;
  name: string;
  format: string;
  bytes: number;
  files: number;
  stored_at: string | null;
  in_place: boolean;
  damaged: boolean;
}

export interface Model {
  id: string;
  name: string;
  format: string;
  version: string | null;
  producer: string | null;
  bytes: number;
  metadata: Record<string, Json>;
  complete: boolean;
  missing: string[];
  warnings: string[];
  graphs: number;
  graph_error?: string;
  totals: Record<"tensors" | "values" | "parameters" | "bytes" | "zeros" | "nan" | "inf" | "unavailable", number> & {
    by_dtype: Record<string, { tensors: number; values: number; bytes: number }>;
  };
}

export type Statistics = Record<"min" | "max" | "mean" | "std" | "rms", Numeric | null> &
  Record<"zeros" | "nan" | "inf", number>;

export interface Distribution {
  histogram: { min: Numeric; max: Numeric; counts: number[] };
  quantiles: Record<string, Numeric | null>;
  skewness: number | null;
  kurtosis: number | null;
  codes?: { used: number; min: Numeric; max: Numeric; share_at_limits: number; entropy_bits: number };
}

export interface Tensor {
  index: number;
  name: string;
  dtype: string;
  shape: number[];
  count: number;
  bytes: number;
  role: string;
  quantization: Record<string, Json> | null;
  stats: Statistics | null;
  unavailable?: string;
  alias_of?: number;
  derived_from?: number[];
  used_by?: { node: string; operator: string; port: string; graph: number; node_index: number }[];
  distribution?: Distribution | null;
}

export interface TensorList {
  total: number;
  tensors: Tensor[];
}

export type Channels = { [Name in keyof Statistics]: Statistics[Name][] } & { channels: number };

export interface Finding {
  rule: string;
  severity: "error" | "warning" | "note";
  tensor: string | null;
  index: number | null;
  message: string;
  position?: number[];
}

export interface Verdict {
  passed: boolean;
  findings: Finding[];
}

export type MeasuredError = Record<"rmse" | "max_error" | "sqnr_db" | "cosine", Numeric | null> & {
  nonfinite_changed: number;
};
