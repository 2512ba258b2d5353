import { useMemo } from "preact/hooks";
import { modelUrl } from "../api/client";
import { useRequest } from "../api/use_request";
import type { Survey } from "../quantize/types";
import { qualityOf } from "../ui/error_columns";
import { decibels } from "../ui/format";
import { seriesColour } from "../ui/theme";

import type { GraphNode } from "./types";

const CATEGORIES = ["Layer", "Activation", "Pool", "Normalization", "Quantization", "Tensor", "Transform", "Shape"];
const ERROR_SCHEMES = ["int8", "int8:axis=0", "float8_e4m3fn", "int4:group=32"];
const NEUTRAL = seriesColour(-1);

export const COLOURINGS: [string, string][] = [
  ["", "Colour by category"],
  ...ERROR_SCHEMES.map((scheme): [string, string] => [scheme, `Colour by error under ${scheme}`]),
];

export interface Colouring {
  colourOf: (node: GraphNode) => string;
  /** What to say of the node in place of its size. */
  remarkOn?: (node: GraphNode) => string | undefined;
  legend: [text: string, colour: string][];
}

function byCategory(nodes: GraphNode[]): Colouring {
  const colour = (category: string | null) => seriesColour(CATEGORIES.indexOf(category ?? ""));
  const present = CATEGORIES.filter((category) => nodes.some((node) => node.category === category));
  return {
    colourOf: (node) => colour(node.category),
    legend: [...present, "Other"].map((name) => [name, colour(name)]),
  };
}

/** An operator has the colour of its worst weight, on a scale from the model's worst operator to its best. */
function byError(nodes: GraphNode[], survey: Survey): Colouring {
  const qualities = new Map(survey.results[0]?.tensors.map((weight) => [weight.index, qualityOf(weight)]));
  const worstOf = ({ weights }: GraphNode) => {
    const known = weights.flatMap((index) => qualities.get(index) ?? []);
    return known.length ? known.reduce((a, b) => Math.min(a, b)) : undefined;
  };
  const finite = nodes
    .flatMap((node) => worstOf(node) ?? [])
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  const [worst = 0, best = 0] = [finite[0], finite.at(-1)];
  const colour = (quality: number) => {
    const badness = Math.max(0, Math.min((best - quality) / Math.max(best - worst, 1), 1));
    return `color-mix(in oklab, var(--much-error) ${100 * badness}%, var(--little-error))`;
  };
  const ends = finite.length ? [worst, best] : [];
  return {
    colourOf: (node) => (worstOf(node) === undefined ? NEUTRAL : colour(worstOf(node) ?? 0)),
    remarkOn: (node) => (worstOf(node) === undefined ? undefined : decibels(worstOf(node))),
    legend: [
      ...ends.map((end, side): [string, string] => [`${side ? "Best" : "Worst"}: ${decibels(end)}`, colour(end)]),
      ["No weights", NEUTRAL],
    ],
  };
}

/** By the error under `scheme`, or by category without one and until that is measured. */
export function useColouring(id: string, nodes: GraphNode[], scheme: string) {
  const survey = useRequest<Survey>(
    scheme ? { url: modelUrl(id, "/quantize"), body: { schemes: [scheme] }, long: true } : undefined,
  );
  const colouring = useMemo(
    () => (survey.value ? byError(nodes, survey.value) : byCategory(nodes)),
    [nodes, survey.value],
  );
  return { colouring, survey };
}
