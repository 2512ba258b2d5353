import { useEffect, useRef, useState } from "preact/hooks";
import { type Call, messageOf, perform, type Watcher } from "./client";

const REMEMBERED_CHARACTERS = 64_000_000;

export interface Outcome<T> {
  value?: T;
  error?: string;
  progress?: number;
  /** The last value of any key, to show while the next is on its way. */
  latest?: T;
  retry: () => void;
}

/** Runs `load` once for each `key`, after `delay` ms, and abandons it when the key changes. */
export function useLoad<T>(key: string | undefined, load: (watcher: Watcher) => Promise<T>, delay = 0): Outcome<T> {
  const [attempt, setAttempt] = useState(0);
  const [state, setState] = useState<Omit<Outcome<T>, "retry"> & { key?: string }>({});
  const loader = useRef(load);
  loader.current = load;

  useEffect(() => {
    if (key === undefined) return undefined;
    const controller = new AbortController();
    const { signal } = controller;
    const report = (news: Partial<Outcome<T>>) => {
      if (!signal.aborted) setState(({ latest }) => ({ key, latest, ...news }));
    };
    const timer = setTimeout(() => {
      loader.current({ signal, onProgress: (progress) => report({ progress }) }).then(
        (value) => report({ value, latest: value }),
        (error: unknown) => report({ error: messageOf(error) }),
      );
    }, delay);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [key, attempt, delay]);

  const retry = () => {
    setState(({ latest }) => ({ latest }));
    setAttempt(attempt + 1);
  };
  return state.key === key ? { ...state, retry } : { latest: state.latest, retry };
}

// A model never changes, so going back to a view computes nothing again.
const answers = new Map<string, { value: unknown; length: number }>();

export async function remembered<T>(call: Call, watcher: Watcher): Promise<T> {
  const key = JSON.stringify(call);
  let answer = answers.get(key);
  if (!answer) {
    const text = await (await perform(call, watcher)).text();
    answer = { value: JSON.parse(text), length: text.length };
  }
  answers.delete(key);
  answers.set(key, answer);
  let kept = 0;
  for (const [newer, { length }] of [...answers].reverse()) {
    if ((kept += length) > REMEMBERED_CHARACTERS) answers.delete(newer);
  }
  return answer.value as T;
}

export const forgetAnswers = () => answers.clear();

/** The JSON answer to a question about a model. */
export function useRequest<T>(call: Call | undefined, delay = 0): Outcome<T> {
  return useLoad(call && JSON.stringify(call), (watcher) => remembered<T>(call as Call, watcher), delay);
}
