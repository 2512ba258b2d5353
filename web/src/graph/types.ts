import type { Json } from "../api/types";

export interface GraphValue {
  id: number;
  name: string;
  dtype: string | null;
  /** An unknown size is -1. */
  shape: number[] | null;
  producer?: number;
  tensor?: number;
}

export interface Port {
  name: string;
  values: GraphValue[];
}

export interface GraphNode {
  index: number;
  name: string;
  type: string;
  category: string | null;
  inputs: Port[];
  outputs: Port[];
  attributes: Record<string, Json>;
  activation: string | null;
  branches: { name: string; graph: number }[];
  weights: number[];
  parameters: number;
  problems: string[];
  details: Record<string, Json>;
}

export interface Graph {
  index: number;
  name: string;
  inputs: GraphValue[];
  outputs: GraphValue[];
  nodes: GraphNode[];
}

export interface RuleResult {
  rule: string;
  result: "Success" | "OutOfScope" | "Failure";
  fusions: number;
  line?: number;
  column?: number;
  message?: string;
}

export interface GraphAnswer {
  note?: string;
  ops: Record<string, number>;
  ops_after?: Record<string, number>;
  rules?: RuleResult[];
  details: Record<string, Json>;
  graphs: Graph[];
}
