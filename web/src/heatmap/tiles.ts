// Fetches what a window shows, and no more: a picture of at most its pixels, and its numbers once they fit.

import { fetchJson, perform, type Query, type Watcher, withQuery } from "../api/client";
import type { Numeric } from "../api/types";
import type { Span, Window } from "./camera";
import { type Cell, type Matrix, sliceText } from "./matrix";

export interface Source {
  /** Has heatmap.png and values below it. */
  url: string;
  /** For both of those. */
  query: Query;
  matrix: Matrix;
}

export interface Tile {
  key: string;
  window: Window;
  picture: ImageBitmap;
  /** The magnitude of the darkest colours. */
  range: number;
}

export interface Numbers {
  key: string;
  window: Window;
  values: Numeric[];
}

const lengthOf = ({ first, end }: Span) => end - first;
const rangeOf = ({ first, end }: Span) => `${first}:${end}`;
// Never more pixels than it is drawn on: shrinking it would drop some, and with them an outlier.
const pixelsOf = (span: Span) => Math.max(1, Math.floor(lengthOf(span) * Math.min(1, span.cellSize)));

export const sourceKey = ({ url, query, matrix }: Source) =>
  withQuery(url, { ...query, slice: sliceText(matrix.slice) });

export function pictureUrl({ url, query, matrix }: Source, { down, across }: Window, colouring: Query): string {
  const part = { slice: sliceText(matrix.slice), fold: matrix.fold, rows: rangeOf(down), columns: rangeOf(across) };
  return withQuery(`${url}/heatmap.png`, {
    ...query,
    ...colouring,
    ...part,
    width: pixelsOf(across),
    height: pixelsOf(down),
  });
}

export async function fetchTile(key: string, url: string, window: Window, watcher: Watcher): Promise<Tile> {
  const response = await perform({ url }, watcher);
  const picture = await createImageBitmap(await response.blob());
  return { key, window, picture, range: Number(response.headers.get("Heatmap-Max")) };
}

/** A window is one slice of up to two axes. With more axes folded together, each of its rows is a run of values. */
export function valuesUrls({ url, query, matrix }: Source, { down, across }: Window): string[] {
  const values = (part: Query) => withQuery(`${url}/values`, { ...query, ...part });
  if (matrix.shown.length <= 2) {
    const ranges = [down, across].slice(2 - matrix.shown.length).map(rangeOf);
    return [values({ slice: matrix.slice.map((index) => index ?? ranges.shift()).join(",") })];
  }
  return Array.from({ length: lengthOf(down) }, (_, row) =>
    values({
      slice: sliceText(matrix.slice),
      offset: (down.first + row) * matrix.columns + across.first,
      limit: lengthOf(across),
    }),
  );
}

export async function fetchNumbers(source: Source, window: Window, watcher: Watcher): Promise<Numbers> {
  const runs = valuesUrls(source, window).map((url) => fetchJson<{ values: Numeric[] }>({ url }, watcher));
  return { key: sourceKey(source), window, values: (await Promise.all(runs)).flatMap(({ values }) => values) };
}

export function numberAt({ window: { down, across }, values }: Numbers, { row, column }: Cell): Numeric | undefined {
  if (row < down.first || column < across.first || column >= across.end) return undefined;
  return values[(row - down.first) * lengthOf(across) + column - across.first];
}
