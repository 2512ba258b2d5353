// How a tensor becomes a matrix: some axes are fixed at an index, and the rest are folded into rows and columns.

/** For each axis, the index that it is fixed at, or null where all of it is shown. */
export type Slice = (number | null)[];

export interface Cell {
  row: number;
  column: number;
}

export interface Matrix {
  slice: Slice;
  /** The sizes of the axes that are shown. The first `fold` of them make the rows. */
  shown: number[];
  fold: number;
  rows: number;
  columns: number;
}

const product = (sizes: number[]) => sizes.reduce((result, size) => result * size, 1);

/** Reads "3,:,:". Whatever is not an index of its axis stands for all of it. */
export function parseSlice(text: string, shape: number[]): Slice {
  const items = text.split(",");
  return shape.map((size, axis) => {
    const item = items[axis] ?? "";
    return /^\d+$/.test(item) && Number(item) < size ? Number(item) : null;
  });
}

export const sliceText = (slice: Slice) =>
  slice.every((index) => index === null) ? "" : slice.map((index) => index ?? ":").join(",");

/** Folded as nearly square as it can be. */
export function matrixOf(shape: number[], slice: Slice): Matrix {
  const shown = shape.filter((_, axis) => slice[axis] === null);
  const foldedAt = (fold: number) => ({
    fold,
    rows: product(shown.slice(0, fold)),
    columns: product(shown.slice(fold)),
  });
  let best = foldedAt(shown.length < 2 ? 0 : 1);
  for (let fold = 2; fold < shown.length; fold++) {
    const next = foldedAt(fold);
    if (Math.max(next.rows, next.columns) < Math.max(best.rows, best.columns)) best = next;
  }
  return { slice, shown, ...best };
}

/** The cell's position in the whole tensor. */
export function positionOf({ slice, shown, columns }: Matrix, { row, column }: Cell): number[] {
  const offset = row * columns + column;
  const free = shown.map((size, axis) => Math.floor(offset / product(shown.slice(axis + 1))) % size);
  return slice.map((index) => index ?? free.shift() ?? 0);
}

/** Undefined for a position that the matrix does not show. */
export function cellOf({ slice, shown, columns }: Matrix, position: number[]): Cell | undefined {
  if (position.length !== slice.length || slice.some((index, axis) => index !== null && index !== position[axis])) {
    return undefined;
  }
  const free = position.filter((_, axis) => slice[axis] === null);
  if (!free.every((index, axis) => Number.isInteger(index) && index >= 0 && index < (shown[axis] ?? 0)))
    return undefined;
  const offset = free.reduce((result, index, axis) => result * (shown[axis] ?? 0) + index, 0);
  return { row: Math.floor(offset / columns), column: offset % columns };
}
