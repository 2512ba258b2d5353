import type { Json, MeasuredError, Numeric, Verdict } from "../api/types";

export type Pair = MeasuredError & {
  index: number;
  a: string;
  b: string;
  a_index: number;
  b_index: number;
  a_dtype: string;
  b_dtype: string;
  a_part: string | null;
  b_part: string | null;
  matched_by: string;
  transform: string | null;
  passed: boolean;
  identical: boolean;
  /** As compared, in A's layout. */
  shape: number[] | null;
  max_error_at: number[] | null;
  explained_sqnr_db: Numeric | null;
};

export type Diff = Verdict & {
  summary: string;
  a: { name: string };
  b: { name: string };
  totals: MeasuredError & Record<"pairs" | "identical" | "failed" | "values", number>;
  pairs: Pair[];
  only_a: string[];
  only_b: string[];
  only_a_indices: number[];
  only_b_indices: number[];
  metadata: { key: string; a: Json; b: Json }[];
  operators: { type: string; a: number; b: number }[];
};
