import { useEffect, useState } from "preact/hooks";
import { setQuery, useQuery } from "../route";
import { type Camera, cameraText, centredOn, parseCamera, READABLE_ZOOM, WHOLE } from "./camera";
import type { Cell } from "./matrix";

const SETTLE_MS = 250; // Browsers limit how often the address may change.

/** The camera follows the address, and the address follows the camera once it rests. */
export function useCamera(chosen: Cell | undefined) {
  const [view] = useQuery("view");
  const [moving, setMoving] = useState<Camera>();
  // A link that names a cell and no view is a link to that cell.
  const resting = view ? parseCamera(view) : chosen ? centredOn(chosen, READABLE_ZOOM) : WHOLE;
  useEffect(() => {
    if (!moving) return undefined;
    const timer = setTimeout(() => {
      setQuery({ view: cameraText(moving) });
      setMoving(undefined);
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [moving]);
  const move = (change: (camera: Camera) => Camera) => setMoving((current) => change(current ?? resting));
  return [moving ?? resting, move] as const;
}
