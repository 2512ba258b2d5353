import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../api/client";

/** The inner width of the element that is given the reference; 0 until it is laid out. */
export function useWidth<T extends HTMLElement>(): [RefObject<T>, number] {
  const element = useRef<T>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setWidth(element.current?.clientWidth ?? 0);
    const observer = new ResizeObserver(measure);
    if (element.current) observer.observe(element.current);
    measure();
    return () => observer.disconnect();
  }, []);
  return [element, width];
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = title ? `${title} · Weighbridge` : "Weighbridge";
  }, [title]);
}

/** For what a button starts: runs it, and keeps its failure to show beside the button. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  const run = (action: () => Promise<unknown>) => {
    setState({ busy: true });
    action().then(
      () => setState({}),
      (error: unknown) => setState({ error: messageOf(error) }),
    );
  };
  return { ...state, run };
}
