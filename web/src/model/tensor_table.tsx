// The server filters, sorts and pages, so the table costs the same for ten tensors as for a million.

import { useCallback, useEffect, useMemo, useState } from "preact/hooks";
import { modelUrl, type Query } from "../api/client";
import type { Distribution, Tensor, TensorList } from "../api/types";
import { remembered, useLoad } from "../api/use_request";
import { tensorLink, useQuery } from "../route";
import { Card, Name, Search } from "../ui/controls";
import { byteSize, exact, grouped, percent, shapeText, short } from "../ui/format";
import { Empty, Failure, Loading } from "../ui/states";
import { type Column, Table } from "../ui/table";
import { globFor } from "./names";

const ROWS_PER_PAGE = 200;
const ROWS_AHEAD = 100;
const HISTOGRAMS_PER_PAGE = 13; // Each is a pass over its tensor, so few are made that nobody sees.
const SPARKLINE_BARS = 32;

/** The pages that hold rows `first` to `end`. While others load, those of the same list stay. */
function usePages(id: string, query: Query | undefined, size: number, [first, end]: [number, number], delay: number) {
  const list = JSON.stringify(query);
  const offsets = [];
  for (let offset = first - (first % size); offset < Math.max(end, 1); offset += size) offsets.push(offset);
  const urls = offsets.map((offset) => modelUrl(id, "/tensors", { ...query, offset, limit: size }));
  const { latest, error, retry } = useLoad(
    query && urls.join(),
    async (watcher) => {
      const pages = await Promise.all(urls.map((url) => remembered<TensorList>({ url }, watcher)));
      return {
        list,
        start: first - (first % size),
        total: pages[0]?.total ?? 0,
        rows: pages.flatMap((page) => page.tensors),
      };
    },
    delay,
  );
  return { latest, isCurrent: latest?.list === list, error, retry };
}

function Sparkline({ distribution }: { distribution?: Distribution | null }) {
  const counts = distribution?.histogram.counts ?? [];
  const bars = new Array<number>(SPARKLINE_BARS).fill(0);
  counts.forEach((count, bin) => {
    const bar = Math.floor((bin * SPARKLINE_BARS) / counts.length);
    bars[bar] = (bars[bar] ?? 0) + count;
  });
  const tallest = Math.max(...bars);
  if (!tallest) return null;
  // Square roots, so that the tails can be seen beside the peak.
  const path = bars.map((count, bar) => (count ? `M${3 * bar + 1} 18v-${1 + 17 * Math.sqrt(count / tallest)}` : ""));
  return (
    <svg class="sparkline" width={3 * SPARKLINE_BARS} height="18" role="img" aria-label="Histogram">
      <path d={path.join("")} />
    </svg>
  );
}

function Flags({ tensor: { stats, unavailable, role, derived_from } }: { tensor: Tensor }) {
  return (
    <>
      {stats?.nan ? <b class="badge error">{grouped(stats.nan)} NaN</b> : null}
      {stats?.inf ? <b class="badge error">{grouped(stats.inf)} ∞</b> : null}
      {unavailable && (
        <b class="badge warning" title={unavailable}>
          unavailable
        </b>
      )}
      {(derived_from ?? role !== "weight") && <b class="badge">{derived_from ? "derived" : role}</b>}
    </>
  );
}

function columnsFor(id: string): Column<Tensor>[] {
  const statistic = (key: "min" | "max" | "mean" | "std", title: string): Column<Tensor> => ({
    title,
    key,
    width: 86,
    numeric: true,
    cell: ({ stats }) => <span title={exact(stats?.[key])}>{short(stats?.[key])}</span>,
  });
  const name = (tensor: Tensor) => (
    <>
      <Name text={tensor.name} href={tensorLink(id, tensor.index)} />
      <Flags tensor={tensor} />
    </>
  );
  const zeros = ({ stats, count }: Tensor) => (stats ? percent(stats.zeros, count) : "–");
  return [
    { title: "#", key: "index", width: 66, cell: ({ index }) => <span class="note">{index}</span> },
    { title: "Name", key: "name", width: 260, grows: true, cell: name },
    { title: "Type", key: "dtype", width: 96, cell: ({ dtype }) => <Name text={dtype} /> },
    { title: "Shape", key: "count", width: 140, numeric: true, cell: ({ shape }) => <Name text={shapeText(shape)} /> },
    { title: "Size", key: "bytes", width: 82, numeric: true, cell: ({ bytes }) => byteSize(bytes) },
    statistic("min", "Min"),
    statistic("max", "Max"),
    statistic("mean", "Mean"),
    statistic("std", "Std"),
    { title: "Zeros", key: "zeros", width: 70, numeric: true, cell: zeros },
    { title: "Histogram", width: 124, cell: ({ distribution }) => <Sparkline distribution={distribution} /> },
  ];
}

export function TensorTable({ id, onShown }: { id: string; onShown: (isShown: boolean) => void }) {
  const [search, setSearch] = useQuery("search");
  const [sort, setSort] = useQuery("sort", "name");
  const [view, setView] = useState<[number, number]>([0, 0]);
  const query = { match: globFor(search), sort };
  const nearby: [number, number] = [Math.max(0, view[0] - ROWS_AHEAD), view[1] + ROWS_AHEAD];
  const { latest: page, isCurrent, error, retry } = usePages(id, query, ROWS_PER_PAGE, nearby, 30);
  const histograms = usePages(
    id,
    isCurrent ? { ...query, distribution: true } : undefined,
    HISTOGRAMS_PER_PAGE,
    view,
    120,
  );
  const columns = useMemo(() => columnsFor(id), [id]);
  const onView = useCallback((first: number, end: number) => setView([first, end]), []);
  useEffect(() => onShown(Boolean(page ?? error)), [onShown, page, error]);

  const rowAt = (place: number) => {
    const row = page?.rows[place - page.start];
    return histograms.latest?.rows.find(({ index }) => index === row?.index) ?? row;
  };
  return (
    <Card
      title="Tensors"
      note={page && `${grouped(page.total)}${search && " matching"}`}
      tools={<Search label="Search names, or a * glob" value={search} onChange={setSearch} />}
    >
      <Failure error={error ?? histograms.error} retry={error ? retry : histograms.retry} />
      {!page && !error && <Loading what="Listing the tensors" />}
      {page?.total === 0 && <Empty>{search ? "No tensor has such a name." : "This model has no tensors."}</Empty>}
      {page && page.total > 0 && (
        <Table
          label="Tensors"
          list={page.list}
          count={page.total}
          {...{ columns, rowAt, onView, sort }}
          onSort={setSort}
        />
      )}
    </Card>
  );
}
