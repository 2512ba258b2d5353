// Size against error. Sizes are on a logarithmic axis, since the schemes crowd around 4 bits.

import { useMemo } from "preact/hooks";
import type uPlot from "uplot";
import { Chart, chartFont, type Plot } from "../ui/chart";
import { Legend } from "../ui/controls";
import { byteSize, decibels, toNumber } from "../ui/format";
import { themed } from "../ui/theme";
import type { Cost, Plan, SchemeCost } from "./types";

const BITS_TICKS = [1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64];
const CEILING_DB = 70; // A cast can be exact, or nearly, and would flatten all the rest.

type Point = Pick<Cost, "bits_per_value" | "sqnr_db">;
const xOf = (point: Point) => Math.log2(point.bits_per_value);
const yOf = (point: Point) => Math.max(0, Math.min(toNumber(point.sqnr_db) || 0, CEILING_DB));
const placeOf = (chart: uPlot, point: Point) =>
  [chart.valToPos(xOf(point), "x", true), chart.valToPos(yOf(point), "y", true)] as const;

function dot(context: CanvasRenderingContext2D, [x, y]: readonly [number, number], radius: number, colour: string) {
  context.fillStyle = themed(colour);
  context.beginPath();
  context.arc(x, y, radius * devicePixelRatio, 0, 2 * Math.PI);
  context.fill();
}

function drawPlan(chart: uPlot, context: CanvasRenderingContext2D, plan: Plan) {
  Object.assign(context, { strokeStyle: themed("series-1"), lineWidth: 1.5 * devicePixelRatio });
  context.beginPath();
  for (const point of plan.frontier) if (yOf(point) < CEILING_DB) context.lineTo(...placeOf(chart, point));
  context.stroke();
  dot(context, placeOf(chart, plan), 5, "series-1");
}

/** From the best down, each label moves below any dot or label that it would cover, with a line back to its dot. */
function drawSchemes(chart: uPlot, context: CanvasRenderingContext2D, schemes: SchemeCost[], chosen?: string) {
  const [gap, line] = [16 * devicePixelRatio, 13 * devicePixelRatio];
  const taken = schemes
    .map((cost) => placeOf(chart, cost))
    .map(([x, y]) => ({ left: x - gap / 3, right: x + gap / 3, y }));
  Object.assign(context, { font: chartFont(devicePixelRatio), textAlign: "left", textBaseline: "middle" });
  Object.assign(context, { strokeStyle: themed("data-soft"), lineWidth: devicePixelRatio });
  for (const cost of [...schemes].sort((a, b) => yOf(b) - yOf(a))) {
    const [x, y] = placeOf(chart, cost);
    const beyond = yOf(cost) < CEILING_DB ? "" : ` ↑ ${decibels(cost.sqnr_db)}`;
    const text = cost.scheme + (cost.nonfinite_changed ? " (non-finite values change)" : beyond);
    const { width } = context.measureText(text);
    const fitsRight = x + gap + width < chart.bbox.left + chart.bbox.width;
    const left = fitsRight ? x + gap : x - gap - width;
    const nearby = taken.filter((other) => other.left < left + width && other.right > left).sort((a, b) => a.y - b.y);
    const labelY = nearby.reduce((at, other) => (Math.abs(other.y - at) < line ? other.y + line : at), y + line / 2);
    taken.push({ left, right: left + width, y: labelY });
    context.stroke(new Path2D(`M${x} ${y}L${fitsRight ? left - 2 : left + width + 2} ${labelY}`));
    dot(context, [x, y], cost.scheme === chosen ? 5.5 : 3.5, cost.nonfinite_changed ? "error" : "data");
    context.fillStyle = themed(cost.scheme === chosen ? "text" : "muted");
    context.fillText(text, left, labelY);
  }
}

function plotOf(results: SchemeCost[], plan: Plan | undefined, chosen: string | undefined): Plot {
  const schemes = results.filter((cost) => cost.bits_per_value > 0).sort((a, b) => xOf(a) - xOf(b));
  const points = plan ? [...schemes, plan] : schemes;
  const [xs, ys] = [points.map(xOf), points.map(yOf)];
  return {
    x: schemes.map(xOf),
    y: [schemes.map(yOf)],
    scales: {
      x: { range: () => [Math.min(...xs) - 0.3, Math.max(...xs) + 0.3] },
      y: { range: () => [0, Math.max(...ys) + 4] },
    },
    xAxis: {
      label: "Bits per value",
      splits: (_, __, from, to) => BITS_TICKS.map(Math.log2).filter((tick) => tick >= from && tick <= to),
      values: (_, ticks) => ticks.map((tick) => Math.round(2 ** tick)),
    },
    yAxis: { label: "SQNR in dB (higher is better)", size: 34 },
    draw: (chart, context) => {
      if (plan) drawPlan(chart, context, plan);
      drawSchemes(chart, context, schemes, chosen);
    },
    tip: (index) =>
      schemes
        .filter((cost) => cost.bytes === schemes[index]?.bytes)
        .flatMap((cost) => [cost.scheme, `${byteSize(cost.bytes)}, ${decibels(cost.sqnr_db)}`]),
  };
}

export function TradeoffChart({ results, plan, chosen }: { results: SchemeCost[]; plan?: Plan; chosen?: string }) {
  const plot = useMemo(() => plotOf(results, plan, chosen), [results, plan, chosen]);
  return (
    <>
      <Chart plot={plot} label="The size and the error of each scheme" height={280} />
      <footer>
        <Legend
          items={[
            ["one scheme for every weight", "var(--data)"],
            ["plans that mix schemes", "var(--series-1)"],
          ]}
        />
      </footer>
    </>
  );
}
