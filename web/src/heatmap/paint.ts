import { short } from "../ui/format";
import { themed } from "../ui/theme";
import { roundTicks } from "../ui/ticks";
import { pixelOf, showsNumbers, type Span, type Stage, type Window } from "./camera";
import type { Cell } from "./matrix";
import { numberAt, type Numbers, type Tile } from "./tiles";

export interface Scene {
  stage: Stage;
  window: Window;
  /** From the coarsest to the finest. */
  tiles: Tile[];
  numbers?: Numbers;
  chosen?: Cell;
}

type Context = CanvasRenderingContext2D;

function paintTile(context: Context, { down, across }: Window, { window, picture }: Tile) {
  const [left, top] = [pixelOf(across, window.across.first), pixelOf(down, window.down.first)];
  context.drawImage(
    picture,
    left,
    top,
    pixelOf(across, window.across.end) - left,
    pixelOf(down, window.down.end) - top,
  );
}

function paintNumbers(context: Context, { down, across }: Window, numbers: Numbers, range: number) {
  context.font = `11px ${themed("sans")}`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.strokeStyle = "#0001";
  const digits = across.cellSize < 70 ? 3 : across.cellSize < 110 ? 4 : 7;
  for (let row = down.first; row < down.end; row++) {
    for (let column = across.first; column < across.end; column++) {
      const value = numberAt(numbers, { row, column });
      if (value === undefined) continue;
      const isOnDark = value === "NaN" || (Number.isFinite(Number(value)) && Math.abs(Number(value)) > 0.55 * range);
      context.fillStyle = isOnDark ? "#fff" : "#15191e";
      context.fillText(short(value, digits), pixelOf(across, column + 0.5), pixelOf(down, row + 0.5));
      context.strokeRect(pixelOf(across, column), pixelOf(down, row), across.cellSize, down.cellSize);
    }
  }
}

function paintChoice(context: Context, { down, across }: Window, { row, column }: Cell) {
  const [width, height] = [Math.max(across.cellSize, 10), Math.max(down.cellSize, 10)];
  const [left, top] = [pixelOf(across, column + 0.5) - width / 2, pixelOf(down, row + 0.5) - height / 2];
  // Two colours, of which one shows on any shade.
  for (const [colour, lineWidth] of [["#fff", 6] as const, ["#00a36c", 3] as const]) {
    Object.assign(context, { strokeStyle: colour, lineWidth });
    context.strokeRect(left, top, width, height);
  }
}

export function paint(canvas: HTMLCanvasElement, { stage, window, tiles, numbers, chosen }: Scene): void {
  canvas.width = Math.round(stage.width * devicePixelRatio);
  canvas.height = Math.round(stage.height * devicePixelRatio);
  const context = canvas.getContext("2d");
  if (!context) return;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.imageSmoothingEnabled = false;
  for (const tile of tiles) paintTile(context, window, tile);
  const finest = tiles.at(-1);
  if (finest && numbers && showsNumbers(window)) paintNumbers(context, window, numbers, finest.range);
  if (chosen) paintChoice(context, window, chosen);
}

/** Round indices at least `gap` pixels apart, each with its place. */
export function ticksOf(span: Span, pixels: number, gap: number): [index: number, pixel: number][] {
  const indices = roundTicks(span.first, span.end - 1, Math.max(1, gap / span.cellSize));
  const ticks = indices.map((index): [number, number] => [index, pixelOf(span, index + 0.5)]);
  return ticks.filter(([, pixel]) => pixel >= 0 && pixel <= pixels);
}
