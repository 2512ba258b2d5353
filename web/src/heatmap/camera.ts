// Which part of a matrix is on the canvas.
//
// Each direction is stretched to fill the canvas until zooming makes its cells larger than that, so a matrix of
// 50,000 x 500 starts whole and ends in cells that have room for a number.

import type { Cell } from "./matrix";

const CELL_ASPECT = 2.8;
export const READABLE_ZOOM = 26;
const DEEPEST_ZOOM = 48;

/** The point at the middle of the canvas, and the least height of a cell in pixels. */
export interface Camera extends Cell {
  zoom: number;
}

export interface Stage {
  rows: number;
  columns: number;
  width: number;
  height: number;
}

/** One direction of what is in view. Cells `first` up to `end` are at least partly on the canvas. */
export interface Span {
  start: number;
  cellSize: number;
  first: number;
  end: number;
}

export interface Window {
  down: Span;
  across: Span;
}

export const WHOLE: Camera = { row: 0, column: 0, zoom: 0 };

export const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(value, high));

function spanOf(middle: number, leastCellSize: number, cells: number, pixels: number): Span {
  const cellSize = Math.max(leastCellSize, pixels / cells);
  const visible = Math.min(cells, pixels / cellSize);
  const start = clamp(middle - visible / 2, 0, cells - visible);
  return { start, cellSize, first: Math.floor(start), end: Math.min(cells, Math.ceil(start + visible)) };
}

export const windowOf = (camera: Camera, stage: Stage): Window => ({
  down: spanOf(camera.row, camera.zoom, stage.rows, stage.height),
  across: spanOf(camera.column, camera.zoom * CELL_ASPECT, stage.columns, stage.width),
});

export const pixelOf = (span: Span, cell: number) => (cell - span.start) * span.cellSize;

/** The point of the matrix under a point of the canvas, with its fraction. */
export const pointAt = ({ down, across }: Window, x: number, y: number): Cell => ({
  row: down.start + y / down.cellSize,
  column: across.start + x / across.cellSize,
});

export const showsNumbers = ({ down, across }: Window) => down.cellSize >= 14 && across.cellSize >= 52;

export function panned(camera: Camera, stage: Stage, dx: number, dy: number): Camera {
  return { ...pointAt(windowOf(camera, stage), stage.width / 2 - dx, stage.height / 2 - dy), zoom: camera.zoom };
}

/** Keeps the point under (x, y) where it is. */
export function zoomed(camera: Camera, stage: Stage, factor: number, x: number, y: number): Camera {
  const widest = Math.min(stage.height / stage.rows, stage.width / stage.columns / CELL_ASPECT);
  const zoom = Math.min(Math.max(camera.zoom, widest) * factor, DEEPEST_ZOOM);
  if (zoom <= widest) return WHOLE;
  const fixed = pointAt(windowOf(camera, stage), x, y);
  const { down, across } = windowOf({ ...camera, zoom }, stage);
  return {
    row: fixed.row + (stage.height / 2 - y) / down.cellSize,
    column: fixed.column + (stage.width / 2 - x) / across.cellSize,
    zoom,
  };
}

export const centredOn = ({ row, column }: Cell, zoom: number): Camera => ({
  row: row + 0.5,
  column: column + 0.5,
  zoom,
});

export const cameraText = ({ row, column, zoom }: Camera) =>
  zoom ? `${row.toFixed(2)},${column.toFixed(2)},${zoom.toPrecision(4)}` : "all";

export function parseCamera(text: string): Camera {
  const [row = NaN, column = NaN, zoom = NaN] = text.split(",").map(Number);
  return Number.isFinite(row + column + zoom) ? { row, column, zoom: clamp(zoom, 0, DEEPEST_ZOOM) } : WHOLE;
}
