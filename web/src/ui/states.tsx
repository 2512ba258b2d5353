// Waiting, failing and having nothing to show look the same everywhere.

import type { ComponentChildren, ComponentType } from "preact";
import { type Outcome, useLoad } from "../api/use_request";

export function Loading({ what, progress }: { what: string; progress?: number }) {
  return (
    <div class="state loading" role="status">
      <span>
        {what}… {progress ? `${Math.floor(100 * progress)}%` : ""}
      </span>
      {progress ? <progress key="known" value={progress} aria-label={what} /> : <progress aria-label={what} />}
    </div>
  );
}

export function Failure({ error, retry }: { error?: string; retry?: () => void }) {
  if (!error) return null;
  return (
    <div class="failure" role="alert">
      <p>{error}</p>
      {retry && <button onClick={retry}>Try again</button>}
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="state">{children}</p>;
}

interface AwaitProps<T> {
  outcome: Outcome<T>;
  what: string;
  /** Keeps the last answer in view, dimmed, until the next arrives. */
  keep?: boolean;
  children: (value: T) => ComponentChildren;
}

export function Await<T>({ outcome, what, keep, children }: AwaitProps<T>) {
  if (outcome.error) return <Failure error={outcome.error} retry={outcome.retry} />;
  const shown = outcome.value ?? (keep ? outcome.latest : undefined);
  if (shown === undefined) return <Loading what={what} progress={outcome.progress} />;
  if (!keep) return <>{children(shown)}</>;
  return (
    <div class="kept" aria-busy={outcome.value === undefined}>
      {outcome.value === undefined && <Loading what={what} progress={outcome.progress} />}
      {children(shown)}
    </div>
  );
}

/** A component whose script is fetched when it is first shown. */
export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  let Loaded: ComponentType<Props> | undefined;
  return function Lazy(props: Props) {
    const { error } = useLoad(Loaded ? undefined : "script", async () => (Loaded = await load()));
    if (error) return <Failure error={`This view could not be loaded. ${error}`} retry={() => location.reload()} />;
    return Loaded ? <Loaded {...props} /> : <Loading what="Loading" />;
  };
}
