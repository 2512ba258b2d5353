import dagre from "@dagrejs/dagre";
import { compact } from "../ui/format";
import type { Graph, GraphNode, GraphValue } from "./types";

const LETTER_WIDTH = 7;
const MOST_LETTERS = 28;
const MOST_EDGES = 1000; // The layout's time grows much faster than their number.

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
  lines: string[];
  /** Without one, it is an input or an output of what is drawn. */
  node?: GraphNode;
  /** Of an input that comes from an operator which is not drawn. */
  producer?: number;
}

export interface Edge {
  path: string;
  label: string;
  start: { x: number; y: number };
}

export interface Drawing {
  width: number;
  height: number;
  boxes: Box[];
  edges: Edge[];
  omittedEdges: number;
}

export const sizesText = ({ shape }: GraphValue) => shape?.map((size) => (size < 0 ? "?" : size)).join("×") ?? "";

/** Constants are shown in the operators that use them. */
export const isDrawn = (node: GraphNode) =>
  node.category !== "Constant" || node.inputs.some(({ values }) => values.length);

function sized(lines: string[]) {
  const clipped = lines
    .filter(Boolean)
    .map((line) => (line.length > MOST_LETTERS ? `…${line.slice(1 - MOST_LETTERS)}` : line));
  const letters = Math.max(6, ...clipped.map((line, row) => line.length * (row ? 0.85 : 1.1)));
  return {
    lines: clipped,
    width: Math.ceil(letters * LETTER_WIDTH) + 20,
    height: 12 + 15 * Math.max(1, clipped.length),
  };
}

/** Straight to the middle of each stretch, and curved around the corners. */
function pathThrough(points: { x: number; y: number }[]): string {
  const steps = points.map(({ x, y }, place) => {
    const next = points[place + 1];
    return !place ? `M${x} ${y}` : next ? `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}` : `L${x} ${y}`;
  });
  return steps.join("");
}

/** Lays out `nodes`, which are some or all of the graph's. */
export function layOut(graph: Graph, nodes: GraphNode[]): Drawing {
  const plan = new dagre.graphlib.Graph<Omit<Box, "x" | "y">>().setGraph({
    ranksep: 30,
    nodesep: 24,
    marginx: 60,
    marginy: 24,
  });
  for (const node of nodes) {
    const title = node.activation ? `${node.type} + ${node.activation}` : node.type;
    plan.setNode(`node ${node.index}`, {
      node,
      ...sized([
        title,
        node.parameters ? `${compact(node.parameters)} parameter${node.parameters > 1 ? "s" : ""}` : "",
      ]),
    });
  }
  let omittedEdges = 0;
  const labelled = new Set<string>();
  const connect = (value: GraphValue, to: string) => {
    const producer = graph.nodes[value.producer ?? -1];
    if (producer ? !isDrawn(producer) : value.tensor !== undefined || !value.name) return;
    if (plan.edgeCount() >= MOST_EDGES) return void omittedEdges++;
    const isInside = producer && plan.hasNode(`node ${producer.index}`);
    const from = isInside ? `node ${producer.index}` : `input ${value.id}`;
    if (!isInside) plan.setNode(from, { producer: value.producer, ...sized([value.name]) });
    // A shape is written once, under the box that it leaves.
    plan.setEdge(from, to, { text: labelled.has(from) ? "" : sizesText(value) });
    labelled.add(from);
  };
  for (const node of nodes) {
    for (const value of node.inputs.flatMap(({ values }) => values)) connect(value, `node ${node.index}`);
  }
  for (const value of graph.outputs.filter(({ producer = -1 }) => plan.hasNode(`node ${producer}`))) {
    plan.setNode(`output ${value.id}`, sized([value.name]));
    connect(value, `output ${value.id}`);
  }
  dagre.layout(plan);
  const { width = 0, height = 0 } = plan.graph();
  const edges = plan.edges().map((key) => {
    const { points, text } = plan.edge(key);
    return { path: pathThrough(points), label: text as string, start: points[0] ?? { x: 0, y: 0 } };
  });
  return { width, height, edges, omittedEdges, boxes: plan.nodes().map((key) => plan.node(key)) };
}
