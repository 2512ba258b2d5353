import { useMemo, useState } from "preact/hooks";
import type { Query } from "../api/client";
import { HeatmapCard } from "../heatmap/heatmap_card";
import { setQuery, tensorLink, useQuery } from "../route";
import { Card, Name, Search, Segments } from "../ui/controls";
import { ERROR_COLUMNS } from "../ui/error_columns";
import { decibels, grouped, toNumber } from "../ui/format";
import { Empty } from "../ui/states";
import { type ListColumn, ListTable } from "../ui/table";
import type { Pair } from "./types";

const SIDES: [string, string][] = [
  ["difference", "A − B"],
  ["a", "A"],
  ["b", "B"],
];

const withPart = (name: string, part: string | null) => (part ? `${name} [${part}]` : name);

/** What the address says of a pair. Its heatmap starts afresh. */
export const pairQuery = (pair: Pair, at?: number[]): Query => ({
  pair: pair.index,
  at: at?.join(","),
  view: undefined,
  slice: undefined,
});

const text = (key: "matched_by" | "transform", title: string, width: number): ListColumn<Pair> => ({
  title,
  key,
  width,
  rank: (pair) => pair[key] ?? "",
  cell: (pair) => (
    <span class="clipped note" title={pair[key] ?? undefined}>
      {pair[key] ?? "–"}
    </span>
  ),
});

const COLUMNS: ListColumn<Pair>[] = [
  {
    title: "A",
    key: "a",
    width: 220,
    grows: true,
    rank: ({ a }) => a,
    cell: (pair) => (
      <>
        <button class="link" onClick={() => setQuery(pairQuery(pair))}>
          <Name text={withPart(pair.a, pair.a_part)} />
        </button>
        {!pair.passed && <b class="badge error">failed</b>}
      </>
    ),
  },
  {
    title: "B",
    key: "b",
    width: 160,
    grows: true,
    rank: ({ b }) => b,
    cell: (pair) => <Name text={withPart(pair.b, pair.b_part)} />,
  },
  text("matched_by", "Matched by", 104),
  text("transform", "Transform", 170),
  ...ERROR_COLUMNS,
];

export function PairTable({ pairs, chosen }: { pairs: Pair[]; chosen?: Pair }) {
  const [sort, onSort] = useQuery("sort");
  const [search, setSearch] = useState("");
  const rows = useMemo(
    () => pairs.filter(({ a, b }) => `${a}\n${b}`.toLowerCase().includes(search.toLowerCase())),
    [pairs, search],
  );
  return (
    <Card
      title="Pairs"
      note={`${grouped(rows.length)}${sort ? "" : ", the worst first"}`}
      tools={<Search label="Search names" value={search} onChange={setSearch} />}
    >
      {rows.length ? (
        <ListTable
          label="Pairs"
          columns={COLUMNS}
          rowsInView={8}
          isChosen={(pair) => pair === chosen}
          {...{ rows, sort, onSort }}
        />
      ) : (
        <Empty>{search ? "No pair has such a name." : "No tensor of A could be paired with one of B."}</Empty>
      )}
    </Card>
  );
}

interface PairHeatmapProps {
  ids: [a: string, b: string];
  url: string;
  /** What decided the pairing, and so what a pair's index means. */
  query: Query;
  pair: Pair;
}

export function PairHeatmap({ ids: [a, b], url, query, pair }: PairHeatmapProps) {
  const [side, setSide] = useQuery("side", "difference");
  const { shape, max_error_at, explained_sqnr_db } = pair;
  if (!shape || pair.rmse === null) return <Empty>These two tensors cannot be compared value by value.</Empty>;
  const full = { name: "full", text: "full range", range: toNumber(pair.max_error) };
  const ranges = [
    ...(side === "difference" && Number.isFinite(full.range) ? [full] : []),
    { name: "view", text: "what is in view" },
  ];
  const tools = <Segments label="Side" value={side} options={SIDES} onChange={setSide} />;
  return (
    <HeatmapCard
      title="Difference"
      url={`${url}/pairs/${pair.index}`}
      query={{ ...query, side }}
      {...{ shape, ranges, tools }}
    >
      <p class="tools caption">
        <a href={tensorLink(a, pair.a_index)}>{withPart(pair.a, pair.a_part)}</a>
        <b class="badge">{pair.a_dtype}</b>
        <span class="note">against</span>
        <a href={tensorLink(b, pair.b_index)}>{withPart(pair.b, pair.b_part)}</a>
        <b class="badge">{pair.b_dtype}</b>
        <span class="note">
          {pair.identical ? "identical" : decibels(pair.sqnr_db)}
          {typeof explained_sqnr_db === "number" && `; the types explain ${decibels(explained_sqnr_db)} or more`}
        </span>
        {max_error_at && !pair.identical && (
          <button class="link" onClick={() => setQuery(pairQuery(pair, max_error_at))}>
            Go to the largest error
          </button>
        )}
      </p>
    </HeatmapCard>
  );
}
