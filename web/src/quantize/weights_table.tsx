import { useMemo } from "preact/hooks";
import { tensorLink, useQuery } from "../route";
import { Name } from "../ui/controls";
import { ERROR_COLUMNS } from "../ui/error_columns";
import { byteSize, percent } from "../ui/format";
import { type ListColumn, ListTable } from "../ui/table";
import type { WeightCost } from "./types";

const SCHEME: ListColumn<WeightCost> = {
  title: "Scheme",
  key: "scheme",
  width: 230,
  rank: ({ scheme = "" }) => scheme,
  cell: ({ scheme }) => scheme,
};

const loss = (key: "clipped" | "zeroed", title: string): ListColumn<WeightCost> => ({
  title,
  key,
  width: 92,
  numeric: true,
  rank: (weight) => weight[key] / weight.count,
  cell: (weight) => percent(weight[key], weight.count),
});

function columnsFor(id: string, isPlan: boolean): ListColumn<WeightCost>[] {
  const name = (weight: WeightCost) => <Name text={weight.name} href={tensorLink(id, weight.index)} />;
  return [
    { title: "Name", key: "name", width: 240, grows: true, rank: (weight) => weight.name, cell: name },
    ...(isPlan ? [SCHEME] : []),
    {
      title: "Size",
      key: "bytes",
      width: 100,
      numeric: true,
      rank: ({ bytes }) => bytes,
      cell: ({ bytes }) => byteSize(bytes),
    },
    ...ERROR_COLUMNS,
    loss("clipped", "Clipped"),
    loss("zeroed", "Zeroed"),
  ];
}

export function WeightsTable({ id, weights, isPlan = false }: { id: string; weights: WeightCost[]; isPlan?: boolean }) {
  const [sort, onSort] = useQuery(isPlan ? "plan_sort" : "sort", "sqnr");
  const columns = useMemo(() => columnsFor(id, isPlan), [id, isPlan]);
  const label = isPlan ? "Planned weights" : "Weights";
  return <ListTable label={label} rows={weights} rowsInView={isPlan ? 6 : 10} {...{ columns, sort, onSort }} />;
}
