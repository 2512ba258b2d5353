// Panning and zooming by drag, wheel, pinch and double click, for the heatmap and the graph.

import type { RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";

const CLICK_SLACK = 4;

export interface Gestures {
  pan: (dx: number, dy: number) => void;
  zoom: (factor: number, x: number, y: number) => void;
  /** Whether this turn of the wheel zooms. Otherwise it is left to the browser. */
  takesWheel: (event: WheelEvent) => boolean;
  pick?: (x: number, y: number) => void;
}

export function placeIn(element: Element, { clientX, clientY }: MouseEvent): [number, number] {
  const { left, top } = element.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

function listen(element: HTMLElement, gestures: () => Gestures, options: AddEventListenerOptions): void {
  const pointers = new Map<number, [number, number]>();
  let travelled = 0;

  const press = (event: PointerEvent) => {
    if (event.button !== 0) return;
    travelled = 0;
    pointers.set(event.pointerId, placeIn(element, event));
  };
  const move = (event: PointerEvent) => {
    const from = pointers.get(event.pointerId);
    if (!from) return;
    const [x, y] = placeIn(element, event);
    const other = [...pointers.values()].find((pointer) => pointer !== from);
    pointers.set(event.pointerId, [x, y]);
    travelled += Math.hypot(x - from[0], y - from[1]);
    // Only now, because a captured pointer clicks nothing inside.
    if (travelled > CLICK_SLACK) element.setPointerCapture(event.pointerId);
    if (other) {
      const spread = (a: number, b: number) => Math.max(1, Math.hypot(a - other[0], b - other[1]));
      gestures().zoom(spread(x, y) / spread(...from), ...other);
    } else {
      gestures().pan(x - from[0], y - from[1]);
    }
  };
  const wheel = (event: WheelEvent) => {
    if (!gestures().takesWheel(event)) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 40);
    gestures().zoom(2 ** (-Math.max(-200, Math.min(pixels, 200)) / 150), ...placeIn(element, event));
  };
  const click = (event: MouseEvent) => {
    if (travelled <= CLICK_SLACK) gestures().pick?.(...placeIn(element, event));
  };

  element.addEventListener("pointerdown", press, options);
  element.addEventListener("pointermove", move, options);
  for (const type of ["pointerup", "pointercancel"] as const) {
    addEventListener(type, (event) => pointers.delete(event.pointerId), options);
  }
  element.addEventListener("wheel", wheel, { ...options, passive: false });
  element.addEventListener("click", click, options);
  element.addEventListener("dblclick", (event) => gestures().zoom(4, ...placeIn(element, event)), options);
}

export function useGestures(target: RefObject<HTMLElement>, gestures: Gestures): void {
  const latest = useRef(gestures);
  latest.current = gestures;
  useEffect(() => {
    const listening = new AbortController();
    if (target.current) listen(target.current, () => latest.current, { signal: listening.signal });
    return () => listening.abort();
  }, [target]);
}

export const ARROW_KEYS: Record<string, [right: number, down: number] | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export const ZOOM_KEYS: Record<string, number | undefined> = { "+": 2, "=": 2, "-": 0.5 };
