import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Query } from "../api/client";
import { useLoad } from "../api/use_request";
import { setQuery, useQuery } from "../route";
import { exact, short } from "../ui/format";
import { ARROW_KEYS, placeIn, useGestures, ZOOM_KEYS } from "../ui/gestures";
import { useWidth } from "../ui/hooks";
import { Failure, Loading } from "../ui/states";
import {
  cameraText,
  centredOn,
  clamp,
  panned,
  pixelOf,
  pointAt,
  READABLE_ZOOM,
  showsNumbers,
  type Stage,
  WHOLE,
  type Window,
  windowOf,
  zoomed,
} from "./camera";
import { type Cell, cellOf, positionOf } from "./matrix";
import { paint, ticksOf } from "./paint";
import { fetchNumbers, fetchTile, numberAt, pictureUrl, type Source, sourceKey, valuesUrls } from "./tiles";
import { useCamera } from "./use_camera";

const FETCH_DELAY_MS = 60;
const [SHORTEST, TALLEST, ROW_HEIGHT] = [72, 480, 30];

/** The whole matrix stays under the window's picture, so that panning never shows a hole. */
function useContent(source: Source, colouring: Query, stage: Stage, window: Window) {
  const key = sourceKey({ ...source, query: { ...source.query, ...colouring } });
  const whole = windowOf(WHOLE, stage);
  const url = pictureUrl(source, window, colouring);
  const tile = useLoad(
    stage.width ? url : undefined,
    (watcher) => fetchTile(key, url, window, watcher),
    FETCH_DELAY_MS,
  );
  const backdrop = useRef(tile.value);
  if (tile.value && url === pictureUrl(source, whole, colouring)) backdrop.current = tile.value;
  const numbers = useLoad(
    stage.width && showsNumbers(window) ? valuesUrls(source, window).join() : undefined,
    (watcher) => fetchNumbers(source, window, watcher),
    FETCH_DELAY_MS,
  );
  const failed = tile.error ? tile : numbers;
  return {
    tiles: [backdrop.current, tile.latest].flatMap((each) => (each?.key === key ? [each] : [])),
    numbers: numbers.latest?.key === sourceKey(source) ? numbers.latest : undefined,
    isBusy: !tile.value && !tile.error,
    failure: { error: failed.error, retry: failed.retry },
  };
}

/** The exact value of one cell, which at a distance shares its pixel with others. */
function Readout({ source, cell }: { source: Source; cell: Cell }) {
  const spanAt = (first: number) => ({ start: first, cellSize: 1, first, end: first + 1 });
  const window = { down: spanAt(cell.row), across: spanAt(cell.column) };
  const load = useLoad(
    valuesUrls(source, window).join(),
    (watcher) => fetchNumbers(source, window, watcher),
    FETCH_DELAY_MS,
  );
  return (
    <>
      [{positionOf(source.matrix, cell).join(", ")}] = <b>{load.value ? exact(numberAt(load.value, cell)) : "…"}</b>
    </>
  );
}

function ColourScale({ range }: { range?: number }) {
  return (
    <div class="colour-scale" role="group" aria-label="Colour scale">
      <span>≤ {short(range && -range, 3)}</span>
      <i class="ramp" />
      <span>≥ {short(range, 3)}</span>
      <i class="nan" /> NaN <i class="infinite" /> ±∞
    </div>
  );
}

function Rulers({ stage, window }: { stage: Stage; window: Window }) {
  return (
    <div class="rulers" aria-hidden="true">
      {ticksOf(window.across, stage.width - 16, 64).map(([index, left]) => (
        <span key={`column ${index}`} class="column" style={{ left }}>
          {index}
        </span>
      ))}
      {ticksOf(window.down, stage.height, 24).map(([index, top]) => (
        <span key={`row ${index}`} class="row" style={{ top }}>
          {index}
        </span>
      ))}
    </div>
  );
}

export function Heatmap({ source, colouring }: { source: Source; colouring: Query }) {
  const { matrix } = source;
  const [frame, width] = useWidth<HTMLDivElement>();
  const canvas = useRef<HTMLCanvasElement>(null);
  const stage = { ...matrix, width, height: clamp(matrix.rows * ROW_HEIGHT, SHORTEST, TALLEST) };
  const [at] = useQuery("at");
  const chosen = at ? cellOf(matrix, at.split(",").map(Number)) : undefined;
  const [camera, move] = useCamera(chosen);
  const [pointer, setPointer] = useState<[number, number]>();
  const window = windowOf(camera, { ...stage, width: width || 1 });
  const { tiles, numbers, isBusy, failure } = useContent(source, colouring, stage, window);
  useLayoutEffect(() => {
    if (canvas.current && width) paint(canvas.current, { stage, window, tiles, numbers, chosen });
  });

  const inside = ({ row, column }: Cell): Cell => ({
    row: clamp(Math.floor(row), 0, matrix.rows - 1),
    column: clamp(Math.floor(column), 0, matrix.columns - 1),
  });
  const middle = inside(pointAt(window, width / 2, stage.height / 2));
  const choose = (cell: Cell) => setQuery({ at: positionOf(matrix, cell).join(","), view: cameraText(camera) });
  const zoomBy = (factor: number, x = width / 2, y = stage.height / 2) =>
    move((now) => zoomed(now, stage, factor, x, y));
  useGestures(canvas, {
    pan: (dx, dy) => move((now) => panned(now, stage, dx, dy)),
    zoom: zoomBy,
    takesWheel: ({ deltaY }) => deltaY < 0 || camera.zoom > 0,
    pick: (x, y) => choose(inside(pointAt(window, x, y))),
  });

  // An arrow moves the chosen cell: by one, or at a distance by a stride that can be seen.
  const step = (right: number, down: number) => {
    const from = chosen ?? middle;
    const cell = inside({
      row: from.row + down * Math.ceil(12 / window.down.cellSize),
      column: from.column + right * Math.ceil(12 / window.across.cellSize),
    });
    const [x, y] = [pixelOf(window.across, cell.column + 0.5), pixelOf(window.down, cell.row + 0.5)];
    setPointer(undefined);
    choose(cell);
    if (x < 0 || x > width || y < 0 || y > stage.height) move(({ zoom }) => centredOn(cell, zoom));
  };
  const showNumbers = () => move(() => centredOn(chosen ?? middle, READABLE_ZOOM));
  const onKeyDown = (event: KeyboardEvent) => {
    const [arrow, factor] = [ARROW_KEYS[event.key], ZOOM_KEYS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (arrow) step(...arrow);
    else if (factor) zoomBy(factor);
    else if (event.key === "Enter") showNumbers();
    else if (event.key === "0") move(() => WHOLE);
    else return;
    event.preventDefault();
  };

  const read = pointer ? inside(pointAt(window, ...pointer)) : chosen;
  return (
    <>
      <Failure {...failure} />
      <div class="heatmap" ref={frame} aria-busy={isBusy} style={{ height: stage.height }}>
        <canvas
          ref={canvas}
          tabIndex={0}
          role="application"
          aria-label="Heatmap. Arrow keys choose a cell, plus and minus zoom, Enter shows the numbers, 0 shows all."
          onKeyDown={onKeyDown}
          onPointerMove={(event) => setPointer(placeIn(event.currentTarget, event))}
          onPointerLeave={() => setPointer(undefined)}
        />
        <Rulers stage={stage} window={window} />
        {isBusy && <Loading what="Drawing" />}
      </div>
      <footer>
        <ColourScale range={tiles.at(-1)?.range} />
        <output class="readout" aria-label="Value">
          {read ? <Readout source={source} cell={read} /> : <span class="note">Scroll to zoom, drag to pan</span>}
        </output>
        <div class="segments">
          <button aria-label="Zoom out" onClick={() => zoomBy(0.5)}>
            −
          </button>
          <button aria-label="Zoom in" onClick={() => zoomBy(2)}>
            +
          </button>
          <button onClick={showNumbers}>Numbers</button>
          <button onClick={() => move(() => WHOLE)}>Fit</button>
        </div>
      </footer>
    </>
  );
}
