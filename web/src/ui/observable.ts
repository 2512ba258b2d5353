import { useLayoutEffect, useReducer } from "preact/hooks";

export interface Observable<T> {
  value: T;
  listeners: Set<() => void>;
  set: (value: T) => void;
}

/** A value that lives outside the components that show it. */
export function observable<T>(value: T): Observable<T> {
  const self: Observable<T> = {
    value,
    listeners: new Set(),
    set: (next) => {
      self.value = next;
      for (const listener of self.listeners) listener();
    },
  };
  return self;
}

export function useObserved<T>(source: Observable<T>): T {
  const [, redraw] = useReducer<number, null>((count) => count + 1, 0);
  useLayoutEffect(() => {
    const listener = () => redraw(null);
    source.listeners.add(listener);
    return () => source.listeners.delete(listener);
  }, [source]);
  return source.value;
}
