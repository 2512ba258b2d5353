import { checked, resultOf, send, UNREACHABLE, withQuery } from "./client";
import { authorization } from "./token";
import type { Model } from "./types";

export interface NamedFile {
  /** With the folders that it was dropped in. */
  path: string;
  file: File;
}

export interface UploadProgress {
  stage: "Uploading" | "Measuring";
  share: number;
}

// Unlike fetch, XMLHttpRequest tells how much has been sent.
function post(url: string, body: File | FormData, signal: AbortSignal, onSent: (share: number) => void) {
  return new Promise<Response>((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", url);
    const headers = { ...authorization(), Prefer: "respond-async" };
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => onSent(total ? loaded / total : 0);
    request.onload = () => resolve(new Response(request.responseText, { status: request.status }));
    request.onerror = request.onabort = () => reject(new Error(UNREACHABLE));
    signal.throwIfAborted();
    signal.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

/** `model` chooses among several that the files hold. */
export async function upload(
  files: NamedFile[],
  model: string | undefined,
  signal: AbortSignal,
  onProgress: (now: UploadProgress) => void,
) {
  await checked(await send("v1/models", { signal })); // Settles the token before gigabytes are sent.
  const form = new FormData();
  for (const { path, file } of files) form.append("file", file, path);
  // A lone file goes as it is, which lets the server measure it while it arrives.
  const lone = files.length === 1 ? files[0] : undefined;
  const url = withQuery("v1/models", { name: lone?.path, model, limit: 0 });
  const accepted = await post(url, lone?.file ?? form, signal, (share) => onProgress({ stage: "Uploading", share }));
  const report = await resultOf(accepted, { signal, onProgress: (share) => onProgress({ stage: "Measuring", share }) });
  return (await report.json()) as Model;
}
