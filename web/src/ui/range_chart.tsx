// The range and spread of each of many sets of values: the layers of a model, or the channels of a tensor.

import { useMemo } from "preact/hooks";
import type uPlot from "uplot";
import type { Statistics } from "../api/types";
import { Chart, type Plot, ticksApart } from "./chart";
import { Legend } from "./controls";
import { grouped, short, toNumber } from "./format";
import { themed } from "./theme";

const WIDEST_BAR = 22;

export interface Ranges {
  count: number;
  statsAt: (index: number) => Omit<Statistics, "rms" | "zeros">;
  nameAt: (index: number) => string;
  onPick?: (index: number) => void;
}

/** Each bar spans all the items that fall on its pixels, so no outlier is lost. */
function drawBars(chart: uPlot, context: CanvasRenderingContext2D, span: (index: number) => [number, number]) {
  const [first = 0, last = -1] = chart.series[0]?.idxs ?? [];
  const pitch = chart.valToPos(1, "x", true) - chart.valToPos(0, "x", true);
  const group = Math.ceil(1 / pitch);
  const width = pitch > 4 ? Math.min(0.72 * pitch, WIDEST_BAR * devicePixelRatio) : pitch * group;
  for (let index = first; index <= last; index += group) {
    let [low, high] = [Infinity, -Infinity];
    for (let item = index; item < Math.min(index + group, last + 1); item++) {
      const [from, to] = span(item);
      if (from < low) low = from;
      if (to > high) high = to;
    }
    if (low > high) continue;
    const top = chart.valToPos(high, "y", true);
    const left = Math.round(chart.valToPos(index, "x", true) - width / 2);
    context.fillRect(left, top, Math.ceil(width), Math.max(devicePixelRatio, chart.valToPos(low, "y", true) - top));
  }
}

/** Unlike uPlot's own rule, this holds for values of any size. */
function padded(low: number | null, high: number | null): [number, number] {
  const [from, to] = [low ?? 0, high ?? 0];
  const margin = to / 16 - from / 16 || Math.abs(to) / 16 || 1;
  return [from - margin, to + margin];
}

function plotOf({ count, statsAt, nameAt, onPick }: Ranges): Plot {
  const x = Array.from({ length: count }, (_, index) => index);
  const column = (name: "min" | "max" | "mean" | "std") => x.map((index) => toNumber(statsAt(index)[name]));
  const [min, max, mean, std] = [column("min"), column("max"), column("mean"), column("std")];
  const at = (values: number[], index: number) => values[index] ?? NaN;
  const nonFinite = x.filter((index) => statsAt(index).nan + statsAt(index).inf > 0);
  return {
    x,
    y: [min, max].map((values) => values.map((value) => (Number.isNaN(value) ? null : value))),
    scales: {
      x: { range: (_, from, to) => (count > 1 ? [from - 0.5, to + 0.5] : [-0.5, 0.5]) },
      y: { range: (_, low, high) => padded(low, high) },
    },
    xAxis: { splits: ticksApart(1) },
    onPick,
    draw: (chart, context) => {
      context.fillStyle = themed("data-soft");
      drawBars(chart, context, (i) => [at(min, i), at(max, i)]);
      context.fillStyle = themed("data");
      drawBars(chart, context, (i) => [at(mean, i) - at(std, i), at(mean, i) + at(std, i)]);
      context.fillStyle = themed("error");
      const size = 6 * devicePixelRatio;
      for (const index of nonFinite) context.fillRect(chart.valToPos(index, "x", true) - size / 2, size, size, size);
    },
    tip: (index) => {
      const stats = statsAt(index);
      return [
        nameAt(index),
        `${short(stats.min)} to ${short(stats.max)}`,
        `mean ${short(stats.mean)}, std ${short(stats.std)}`,
        ...(stats.nan + stats.inf ? [`${grouped(stats.nan)} NaN, ${grouped(stats.inf)} infinite`] : []),
      ];
    },
  };
}

/** `ranges` must be memoised. */
export function RangeChart({ ranges, label, height }: { ranges: Ranges; label: string; height?: number }) {
  const plot = useMemo(() => plotOf(ranges), [ranges]);
  return (
    <>
      <Chart plot={plot} label={label} height={height} />
      <footer>
        <Legend
          items={[
            ["min to max", "var(--data-soft)"],
            ["mean ± std", "var(--data)"],
          ]}
        />
        <span class="note">Drag to zoom, double-click to reset</span>
      </footer>
    </>
  );
}
