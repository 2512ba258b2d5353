import { askForToken, authorization } from "./token";

const FIRST_POLL_MS = 10;
const SLOWEST_POLL_MS = 400;

export type Query = Record<string, string | string[] | number | boolean | undefined>;

export interface Call {
  url: string;
  /** Makes it a POST. */
  body?: object;
  /** It may read a whole model, so it runs as a job that reports progress and can be cancelled. */
  long?: boolean;
}

export interface Watcher {
  signal?: AbortSignal;
  onProgress?: (share: number) => void;
}

export const UNREACHABLE = "The server did not answer. Check that it is still running.";

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value] as const))
    .filter(([, value]) => value !== undefined && value !== "");
  // Colons and commas are left as they are, so that a slice can be read in the address bar.
  const encode = (value: unknown) => encodeURIComponent(String(value)).replace(/%3A|%2C/g, decodeURIComponent);
  return given.length ? `${path}?${given.map(([name, value]) => `${name}=${encode(value)}`).join("&")}` : path;
}

// Addresses are relative, so the page also works below a proxy's prefix.
export const modelUrl = (id: string, rest = "", query?: Query) =>
  withQuery(`v1/models/${encodeURIComponent(id)}${rest}`, query);

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

async function detailOf(response: Response): Promise<string> {
  const problem = (await response.json().catch(() => ({}))) as { detail?: string };
  return problem.detail ?? `The server answered ${response.status} ${response.statusText}`;
}

/** Throws the server's own message for anything but success. */
export async function checked(response: Response): Promise<Response> {
  if (!response.ok) throw new Error(await detailOf(response));
  return response;
}

/** Sends a request, asking for a token for as long as the server wants one. */
export async function send(
  url: string,
  init: Omit<RequestInit, "headers"> & { headers?: Record<string, string> } = {},
) {
  for (;;) {
    const credentials = authorization();
    const response = await fetch(url, { ...init, headers: { ...init.headers, ...credentials } }).catch(() => {
      init.signal?.throwIfAborted();
      throw new Error(UNREACHABLE);
    });
    if (response.status !== 401) return response;
    if (credentials.Authorization === authorization().Authorization) {
      await askForToken(credentials.Authorization ? await detailOf(response) : "");
    }
  }
}

/** Follows a 202 to its job's result, and cancels the job when nobody wants that any more. */
export async function resultOf(response: Response, { signal, onProgress }: Watcher): Promise<Response> {
  for (let wait = FIRST_POLL_MS; response.status === 202; wait = Math.min(1.5 * wait, SLOWEST_POLL_MS)) {
    const job = (await response.json()) as { id: string; progress: number };
    onProgress?.(job.progress);
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (signal?.aborted) await send(`v1/jobs/${job.id}`, { method: "DELETE" });
    signal?.throwIfAborted();
    response = await send(`v1/jobs/${job.id}`);
  }
  return checked(response);
}

export async function perform({ url, body, long }: Call, watcher: Watcher = {}): Promise<Response> {
  const response = await send(url, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { ...(body && { "Content-Type": "application/json" }), ...(long && { Prefer: "respond-async" }) },
    signal: long ? undefined : watcher.signal, // Cancelling a job needs its id, which is in the answer.
  });
  return resultOf(response, watcher);
}

export async function fetchJson<T>(call: Call, watcher?: Watcher): Promise<T> {
  return (await (await perform(call, watcher)).json()) as T;
}

/** A link cannot carry a token, so with one the file passes through the page's memory. */
export async function download(url: string, name: string): Promise<void> {
  const href = authorization().Authorization ? URL.createObjectURL(await (await perform({ url })).blob()) : url;
  save(href, name);
}

export function save(href: string, name: string): void {
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** The same request for a shell. */
export function curlLine(url: string, options: string[] = []): string {
  const token = authorization().Authorization ? ['-H "Authorization: Bearer $TOKEN"'] : [];
  return ["curl", ...token, ...options, shellWord(new URL(url, location.href).href)].join(" ");
}

export const shellWord = (word: string) => (/^[\w./:@=,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
