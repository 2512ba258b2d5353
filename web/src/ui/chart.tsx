// uPlot in the page's colours, with a tip that follows the pointer.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { tickText } from "./format";
import { useWidth } from "./hooks";
import { useObserved } from "./observable";
import { theme, themed } from "./theme";
import { roundTicks } from "./ticks";

export interface Plot {
  x: number[];
  /** The first series gives the pointer its place. Together they set the vertical scale. */
  y: (number | null)[][];
  scales?: uPlot.Scales;
  xAxis?: uPlot.Axis;
  yAxis?: uPlot.Axis;
  /** Draws the data, in device pixels. */
  draw: (plot: uPlot, context: CanvasRenderingContext2D) => void;
  tip: (index: number) => string[];
  onPick?: (index: number) => void;
}

export const chartFont = (scale = 1) => `${11 * scale}px ${themed("sans")}`;

const [GAP_ACROSS, GAP_UP] = [70, 30];

/** uPlot's own ticks end at 1e32, and a flipped bit makes larger values than that. */
export const ticksApart =
  (leastStep: number) =>
  ({ width, height }: uPlot, axis: number, from: number, to: number) =>
    roundTicks(from, to, Math.max(leastStep, (to - from) * (axis ? GAP_UP / height : GAP_ACROSS / width)));

function optionsFor(plot: Plot, onPoint: (index: number | undefined, left: number) => void) {
  const axis: uPlot.Axis = {
    stroke: themed("muted"),
    font: chartFont(),
    labelFont: chartFont(),
    labelSize: 16,
    ticks: { show: false },
    incrs: [Number.MAX_VALUE], // An axis is only drawn if one of these is large enough.
    splits: ticksApart(0),
    grid: { stroke: themed("faint-line"), width: 1 },
    values: (_, ticks: (number | null)[]) => ticks.map((tick) => (tick === null ? "" : tickText(tick))),
  };
  const draw = (chart: uPlot) => {
    const { ctx, bbox } = chart;
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, 0, bbox.width, bbox.top + bbox.height);
    ctx.clip();
    plot.draw(chart, ctx);
    ctx.restore();
  };
  const point = ({ cursor, over }: uPlot) => onPoint(cursor.idx ?? undefined, over.offsetLeft + (cursor.left ?? 0));
  return {
    padding: [16, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false } },
    scales: { ...plot.scales, x: { time: false, ...plot.scales?.x } },
    axes: [
      { ...axis, size: 26, grid: { show: false }, ...plot.xAxis },
      { ...axis, size: 56, ...plot.yAxis },
    ],
    series: [{}, ...plot.y.map(() => ({ paths: () => null, points: { show: false } }))],
    hooks: { draw: [draw], setCursor: [point] },
  } satisfies Partial<uPlot.Options>;
}

/** `plot` must be memoised: a new one makes a new chart. */
export function Chart({ plot, label, height = 240 }: { plot: Plot; label: string; height?: number }) {
  const [frame, width] = useWidth<HTMLDivElement>();
  const holder = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState<{ plot: Plot; index: number; left: number }>();
  const colours = useObserved(theme);

  useLayoutEffect(() => {
    if (!width || !holder.current) return undefined;
    const options = optionsFor(plot, (index, left) =>
      setPointed(index === undefined ? undefined : { plot, index, left }),
    );
    const chart = new uPlot({ ...options, width, height }, [plot.x, ...plot.y], holder.current);
    chart.over.classList.toggle("pickable", Boolean(plot.onPick));
    chart.over.addEventListener("click", () => {
      if (typeof chart.cursor.idx === "number") plot.onPick?.(chart.cursor.idx);
    });
    return () => chart.destroy();
  }, [plot, width, height, colours]);

  return (
    <div class="chart" ref={frame} role="img" aria-label={label} style={{ height }}>
      <div ref={holder} />
      {pointed?.plot === plot && (
        <div
          class="tip"
          style={pointed.left < width / 2 ? { left: pointed.left + 12 } : { right: width - pointed.left + 12 }}
        >
          {plot.tip(pointed.index).map((line, key) => (
            <div key={key}>{line}</div>
          ))}
        </div>
      )}
    </div>
  );
}
