import type { ComponentChildren } from "preact";
import { curlLine, download, modelUrl, type Query, withQuery } from "../api/client";
import type { Distribution, Statistics, Tensor } from "../api/types";
import { useRequest } from "../api/use_request";
import { HeatmapCard, useSlice } from "../heatmap/heatmap_card";
import { sliceText } from "../heatmap/matrix";
import { modelLink, useQuery } from "../route";
import { Card, CommandLine, Facts, type Figure, Figures, Segments } from "../ui/controls";
import { byteSize, counted, exact, grouped, jsonText, percent, shapeText, short, toNumber } from "../ui/format";
import { useAction, useTitle } from "../ui/hooks";
import { Await, Empty, Failure } from "../ui/states";
import { TensorName } from "../ui/tensor_name";
import type { ViewProps } from "../view";
import { ChannelsChart } from "./channels_chart";
import { Histogram } from "./histogram";

function figuresOf(stats: Statistics, { count }: Tensor, showsCodes: boolean): Figure[] {
  const moments = { Min: stats.min, Max: stats.max, Mean: stats.mean, Std: stats.std, RMS: stats.rms };
  return [
    ...Object.entries(moments).map(([label, value]) => ({
      label: showsCodes ? `${label}, real` : label,
      value: short(value),
      title: exact(value),
    })),
    { label: showsCodes ? "Zeros, real" : "Zeros", value: percent(stats.zeros, count), title: grouped(stats.zeros) },
    { label: "NaN", value: grouped(stats.nan), alarming: stats.nan > 0 },
    { label: "Infinite", value: grouped(stats.inf), alarming: stats.inf > 0 },
  ];
}

/** A few outliers would leave the rest pale, so the colours end at the outer quantiles where those differ from 0. */
function colourRanges({ histogram, quantiles }: Distribution) {
  const largest = (...values: number[]) => Math.max(...values.map(Math.abs)) || undefined;
  const bulk = largest(toNumber(quantiles["0.001"]), toNumber(quantiles["0.999"]));
  return [
    ...(bulk ? [{ name: "bulk", text: "clip outliers", range: bulk }] : []),
    { name: "full", text: "full range", range: largest(Number(histogram.min), Number(histogram.max)) },
    { name: "view", text: "what is in view" },
  ];
}

function Details({ id, tensor }: { id: string; tensor: Tensor }) {
  const { alias_of, derived_from, used_by, quantization, distribution } = tensor;
  const { codes, skewness = null, kurtosis = null } = distribution ?? {};
  const facts: Record<string, ComponentChildren> = {
    Role: tensor.role,
    Quantization: Object.entries(quantization ?? {})
      .map(([name, value]) => `${name} ${jsonText(value)}`)
      .join(", "),
    Codes:
      codes &&
      `${grouped(codes.used)} used, from ${exact(codes.min)} to ${exact(codes.max)}; ` +
        `${percent(codes.share_at_limits)} at the limits; ${codes.entropy_bits.toFixed(2)} bits of entropy`,
    Skewness: skewness !== null && short(skewness),
    Kurtosis: kurtosis !== null && `${short(kurtosis)} (a Gaussian has 3)`,
    "Alias of": alias_of !== undefined && <TensorName id={id} index={alias_of} />,
    "Derived from": derived_from?.map((index) => <TensorName key={index} id={id} index={index} />),
    "Used by":
      used_by?.length &&
      used_by.map(({ node, operator, port, graph, node_index }, key) => (
        <a key={key} href={modelLink(id, "/graph", { graph: graph || undefined, node: node_index })}>
          {operator} {node} ({port})
        </a>
      )),
  };
  return (
    <Card title="Details">
      <Facts facts={Object.entries(facts).filter(([, value]) => value)} />
    </Card>
  );
}

function Downloads({ url, query, tensor }: { url: string; query: Query; tensor: Tensor }) {
  const slice = sliceText(useSlice(tensor.shape));
  const { run, busy, error } = useAction();
  const files = {
    npy: withQuery(`${url}/values`, { ...query, slice, format: "npy" }),
    csv: withQuery(`${url}/values`, { ...query, slice, format: "csv" }),
    png: withQuery(`${url}/heatmap.png`, { ...query, slice }),
  };
  return (
    <Card title="Download" note={slice ? `the slice [${slice}]` : "the whole tensor"}>
      <div class="body">
        <div class="tools">
          {Object.entries(files).map(([extension, file]) => (
            <button
              key={extension}
              disabled={busy}
              onClick={() => run(() => download(file, `tensor-${tensor.index}.${extension}`))}
            >
              .{extension}
            </button>
          ))}
        </div>
        <Failure error={error} />
        <CommandLine line={curlLine(files.npy, ["-OJ"])} />
      </div>
    </Card>
  );
}

function Heading({ id, tensor, children }: { id: string; tensor: Tensor; children: ComponentChildren }) {
  useTitle(tensor.name);
  return (
    <div class="title">
      <a class="back" href={modelLink(id)} aria-label="Back to the model">
        ←
      </a>
      <h1>{tensor.name}</h1>
      <b class="badge">{tensor.dtype}</b>
      <span class="note">
        {tensor.shape.length !== 1 && `${shapeText(tensor.shape)} · `}
        {counted(tensor.count, "value")} · {byteSize(tensor.bytes)}
      </span>
      <div class="tools">{children}</div>
    </div>
  );
}

export function TensorView({ model: { id }, argument = "" }: ViewProps) {
  const [values, setValues] = useQuery("values", "real");
  const url = modelUrl(id, `/tensors/${encodeURIComponent(argument)}`);
  const query = { raw: values === "codes" || undefined };
  const outcome = useRequest<Tensor>({ url: withQuery(url, query) });
  const kinds: [string, string][] = [
    ["real", "Real values"],
    ["codes", "Stored codes"],
  ];
  return (
    <Await outcome={outcome} what="Counting the values">
      {(tensor) => {
        const { stats, distribution } = tensor;
        return (
          <>
            <Heading id={id} tensor={tensor}>
              {tensor.quantization && stats && (
                <Segments label="Values" value={values} options={kinds} onChange={setValues} />
              )}
            </Heading>
            {stats && distribution ? (
              <>
                <Figures figures={figuresOf(stats, tensor, values === "codes")} />
                <HeatmapCard
                  title="Heatmap"
                  url={url}
                  query={query}
                  shape={tensor.shape}
                  ranges={colourRanges(distribution)}
                />
                <div class="halves">
                  <Histogram distribution={distribution} />
                  {tensor.shape.length > 1 && tensor.count > 0 && (
                    <ChannelsChart url={url} query={query} tensor={tensor} />
                  )}
                </div>
              </>
            ) : (
              <Empty>{tensor.unavailable ?? "This tensor does not hold numbers."}</Empty>
            )}
            <div class="halves">
              <Details id={id} tensor={tensor} />
              {stats && <Downloads url={url} query={query} tensor={tensor} />}
            </div>
          </>
        );
      }}
    </Await>
  );
}
