import { useMemo } from "preact/hooks";
import type uPlot from "uplot";
import type { Distribution } from "../api/types";
import { useQuery } from "../route";
import { Chart, chartFont, type Plot, ticksApart } from "../ui/chart";
import { Card, Segments } from "../ui/controls";
import { compact, counted, exact, percent, short, tickText, toNumber } from "../ui/format";
import { Empty } from "../ui/states";
import { themed } from "../ui/theme";

const LOG_FLOOR = 0.5; // So that a bin with one value still has a bar.
const MARKED_QUANTILES = ["0.5", "0.001", "0.999", "0.01", "0.99"]; // Where labels collide, the earlier stays.

const quantileName = (share: string) => (share === "0.5" ? "median" : `${Number(share) * 100}%`);

function drawQuantiles(chart: uPlot, context: CanvasRenderingContext2D, binOfQuantile: (share: string) => number) {
  const { left, top, width, height } = chart.bbox;
  const margin = 20 * devicePixelRatio;
  const taken: number[] = [];
  Object.assign(context, { font: chartFont(devicePixelRatio), textAlign: "center", textBaseline: "bottom" });
  context.fillStyle = themed("muted");
  for (const share of MARKED_QUANTILES) {
    const x = chart.valToPos(binOfQuantile(share), "x", true);
    if (x < left || x > left + width || taken.some((other) => Math.abs(other - x) < 2 * margin)) continue;
    taken.push(x);
    context.fillRect(Math.round(x), top, 1, height);
    context.fillText(quantileName(share), Math.max(left + margin, Math.min(x, left + width - margin)), top - 2);
  }
}

/** The horizontal scale counts bins, since uPlot draws no range narrower than 1e-16. */
function plotOf({ histogram: { min, max, counts }, quantiles }: Distribution, isLog: boolean): Plot {
  const step = Number(max) / counts.length - Number(min) / counts.length;
  const edge = (bin: number) => Number(min) + bin * step;
  const binOf = (value: number) => (step ? value / step - Number(min) / step : counts.findIndex(Boolean));
  const valueTicks = (chart: uPlot) =>
    ticksApart(0)(chart, 0, edge(chart.scales.x?.min ?? 0), edge(chart.scales.x?.max ?? 0));
  const total = counts.reduce((sum, count) => sum + count, 0);
  const tallest = Math.max(...counts);
  const floor = isLog ? LOG_FLOOR : 0;
  const powers = Array.from(String(tallest), (_, digit) => 10 ** digit);
  return {
    x: counts.map((_, bin) => bin + 0.5),
    y: [counts.map((count) => count || null)],
    scales: {
      x: { range: (_, from, to) => [from - 1, to + 1] },
      y: { distr: isLog ? 3 : 1, range: () => [floor, tallest * (isLog ? 1.5 : 1.05)] },
    },
    xAxis: {
      splits: (chart) => valueTicks(chart).map(binOf),
      values: (chart) => valueTicks(chart).map(tickText),
    },
    yAxis: {
      values: (_, ticks) => ticks.map((tick) => compact(tick).replace(/\.0+(?=\D)/, "")),
      ...(isLog ? { splits: () => powers, filter: (_, ticks) => ticks } : { splits: ticksApart(1) }),
    },
    draw: (chart, context) => {
      const base = chart.valToPos(floor, "y", true);
      context.fillStyle = themed("data");
      counts.forEach((count, bin) => {
        if (!count) return;
        const [left = 0, right = 0] = [bin, bin + 1].map((side) => Math.round(chart.valToPos(side, "x", true)));
        const top = Math.min(chart.valToPos(count, "y", true), base - devicePixelRatio);
        context.fillRect(left, top, Math.max(1, right - left), base - top);
      });
      drawQuantiles(chart, context, (share) => binOf(toNumber(quantiles[share])));
    },
    tip: (bin) => [
      `${short(edge(bin))} to ${short(edge(bin + 1))}`,
      `${counted(counts[bin] ?? 0, "value")}, ${percent(counts[bin] ?? 0, total)}`,
    ],
  };
}

export function Histogram({ distribution }: { distribution: Distribution }) {
  const [scale, setScale] = useQuery("counts", "log");
  const plot = useMemo(() => plotOf(distribution, scale === "log"), [distribution, scale]);
  const scales: [string, string][] = [
    ["linear", "Linear"],
    ["log", "Log"],
  ];
  return (
    <Card
      title="Histogram"
      tools={<Segments label="Scale of counts" value={scale} options={scales} onChange={setScale} />}
    >
      {distribution.histogram.counts.some(Boolean) ? (
        <>
          <Chart plot={plot} label="Histogram of the finite values" height={200} />
          <dl class="quantiles" aria-label="Quantiles">
            {Object.entries(distribution.quantiles).map(([share, value]) => (
              <div key={share}>
                <dt>{quantileName(share)}</dt>
                <dd title={exact(value)}>{short(value)}</dd>
              </div>
            ))}
          </dl>
        </>
      ) : (
        <Empty>This tensor has no finite values.</Empty>
      )}
    </Card>
  );
}
