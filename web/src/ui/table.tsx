// A table of any length, of which only the rows in view exist.

import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { naturalOrder } from "./format";

const ROW_HEIGHT = 30;
const SPARE_ROWS = 4;
const TALLEST_ELEMENT = 15_000_000; // Firefox lays out nothing much taller.

export interface Column<Row> {
  title: string;
  /** In pixels. Columns that grow share what is left over. */
  width: number;
  grows?: boolean;
  numeric?: boolean;
  /** The column's key in `sort`, where a minus sign in front descends. */
  key?: string;
  cell: (row: Row) => ComponentChildren;
}

interface Sorting {
  sort: string;
  onSort: (sort: string) => void;
}

interface TableProps<Row> extends Sorting {
  label: string;
  columns: Column<Row>[];
  count: number;
  /** When this changes, the rows are others, and the table goes back to its top. */
  list: unknown;
  rowsInView?: number;
  /** Undefined for a row that is on its way. */
  rowAt: (index: number) => Row | undefined;
  onView?: (first: number, end: number) => void;
  isChosen?: (row: Row) => boolean;
}

function Heading<Row>({ column: { title, key, numeric }, sort, onSort }: Sorting & { column: Column<Row> }) {
  const order = sort === key ? "ascending" : key && sort === `-${key}` ? "descending" : undefined;
  const descends = order ? order === "ascending" : numeric;
  return (
    <div role="columnheader" class={numeric ? "numeric" : undefined} aria-sort={order}>
      {key ? <button onClick={() => onSort(descends ? `-${key}` : key)}>{title}</button> : title}
    </div>
  );
}

export function Table<Row>(props: TableProps<Row>) {
  const { label, columns, count, list, rowsInView = 18, rowAt, onView, isChosen, sort, onSort } = props;
  const [scrolled, setScrolled] = useState(0);
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    frame.current?.scrollTo({ top: 0 });
  }, [list]);
  const viewHeight = Math.min(count, rowsInView) * ROW_HEIGHT;
  const height = Math.min(count * ROW_HEIGHT, TALLEST_ELEMENT);
  const top = Math.min(scrolled, height - viewHeight);
  const skipped = top && (top * (count * ROW_HEIGHT - viewHeight)) / (height - viewHeight);
  const first = Math.max(0, Math.floor(skipped / ROW_HEIGHT) - SPARE_ROWS);
  const end = Math.min(count, first + rowsInView + 2 * SPARE_ROWS);
  useEffect(() => onView?.(first, end), [onView, first, end]);

  const drawRow = (index: number) => {
    const row = rowAt(index);
    return (
      <div key={index} role="row" aria-rowindex={index + 2} class={row && isChosen?.(row) ? "chosen" : undefined}>
        {columns.map(({ title, numeric, cell }) => (
          <div key={title} role="cell" class={numeric ? "numeric" : undefined}>
            {row === undefined ? <span class="pending" /> : cell(row)}
          </div>
        ))}
      </div>
    );
  };
  const tracks = columns.map(({ width, grows }) => (grows ? `minmax(${width}px, 1fr)` : `${width}px`));
  const minWidth = columns.reduce((sum, { width }) => sum + width, 0);
  return (
    <div
      class="table"
      ref={frame}
      role="table"
      aria-label={label}
      aria-rowcount={count + 1}
      tabIndex={0}
      style={{ "--tracks": tracks.join(" "), maxHeight: (rowsInView + 1) * ROW_HEIGHT }}
      onScroll={(event) => setScrolled(Math.max(0, event.currentTarget.scrollTop))}
    >
      <div role="row" class="headings" style={{ minWidth }}>
        {columns.map((column) => (
          <Heading key={column.title} column={column} sort={sort} onSort={onSort} />
        ))}
      </div>
      <div role="rowgroup" style={{ minWidth, height }}>
        <div style={{ transform: `translateY(${top - skipped + first * ROW_HEIGHT}px)` }}>
          {Array.from({ length: end - first }, (_, offset) => drawRow(first + offset))}
        </div>
      </div>
    </div>
  );
}

export interface ListColumn<Row> extends Column<Row> {
  rank?: (row: Row) => number | string;
}

function compare(a: number | string, b: number | string, sign: number): number {
  if (typeof a === "string" || typeof b === "string") return sign * naturalOrder(String(a), String(b));
  return Number(Number.isNaN(a)) - Number(Number.isNaN(b)) || sign * (a - b) || 0; // Absent values come last.
}

type ListProps<Row> = Omit<TableProps<Row>, "count" | "list" | "rowAt" | "columns"> & {
  rows: Row[];
  columns: ListColumn<Row>[];
};

/** A table of rows that the page has, and sorts itself. */
export function ListTable<Row>({ rows, ...table }: ListProps<Row>) {
  const sign = table.sort.startsWith("-") ? -1 : 1;
  const rank = table.columns.find(({ key }) => key === table.sort.replace(/^-/, ""))?.rank;
  const sorted = useMemo(
    () => (rank ? [...rows].sort((a, b) => compare(rank(a), rank(b), sign)) : rows),
    [rows, rank, sign],
  );
  return <Table {...table} list={sorted} count={sorted.length} rowAt={(index) => sorted[index]} />;
}
