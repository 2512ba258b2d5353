import { useMemo } from "preact/hooks";
import { type Query, withQuery } from "../api/client";
import type { Channels, Tensor } from "../api/types";
import { useRequest } from "../api/use_request";
import { useQuery } from "../route";
import { Card, Select } from "../ui/controls";
import { grouped } from "../ui/format";
import { RangeChart, type Ranges } from "../ui/range_chart";
import { Await } from "../ui/states";

function rangesOf({ channels, min, max, mean, std, nan, inf }: Channels): Ranges {
  return {
    count: channels,
    nameAt: (at) => `Channel ${at}`,
    statsAt: (at) => ({
      min: min[at] ?? null,
      max: max[at] ?? null,
      mean: mean[at] ?? null,
      std: std[at] ?? null,
      nan: nan[at] ?? 0,
      inf: inf[at] ?? 0,
    }),
  };
}

export function ChannelsChart({ url, query, tensor }: { url: string; query: Query; tensor: Tensor }) {
  const scaledAxis = tensor.quantization?.axis;
  const [axis, setAxis] = useQuery("axis", String(typeof scaledAxis === "number" ? scaledAxis : 0));
  const channels = useRequest<Channels>({ url: withQuery(`${url}/channels`, { ...query, axis }) });
  const ranges = useMemo(() => channels.value && rangesOf(channels.value), [channels.value]);
  const axes = tensor.shape.map((size, each): [string, string] => [String(each), `Axis ${each} (${grouped(size)})`]);
  return (
    <Card
      title="Range by channel"
      tools={<Select label="Channel axis" value={axis} options={axes} onChange={setAxis} />}
    >
      <Await outcome={channels} what="Measuring the channels">
        {() => ranges && <RangeChart ranges={ranges} label="The range and spread of each channel" height={200} />}
      </Await>
    </Card>
  );
}
