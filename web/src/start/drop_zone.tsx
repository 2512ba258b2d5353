import type { ComponentChildren, TargetedEvent } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../api/client";
import type { Model } from "../api/types";
import { type NamedFile, upload, type UploadProgress } from "../api/upload";
import { Entry } from "../ui/controls";
import { byteSize, counted } from "../ui/format";
import { Failure, Loading } from "../ui/states";
import { chosenFiles, droppedFiles } from "./dropped_files";

type Start = (files: NamedFile[] | Promise<NamedFile[]>, choice?: string) => void;

function describe(files: NamedFile[]): string {
  const bytes = files.reduce((sum, { file }) => sum + file.size, 0);
  return `${files.length === 1 ? (files[0]?.path ?? "") : counted(files.length, "file")} (${byteSize(bytes)})`;
}

function useUpload(onStored: (model: Model) => void) {
  const [state, setState] = useState<{
    running?: UploadProgress & { what: string };
    error?: string;
    retryWith?: (choice: string) => void;
  }>({});
  const controller = useRef<AbortController>();
  useEffect(() => () => controller.current?.abort(), []);

  const cancel = () => {
    controller.current?.abort();
    setState({});
  };
  const run = async (files: NamedFile[], choice: string | undefined, signal: AbortSignal) => {
    if (!files.length) throw new Error("That holds no files. Drop a model's file or its folder.");
    const show = (now: UploadProgress) => signal.aborted || setState({ running: { ...now, what: describe(files) } });
    show({ stage: "Uploading", share: 0 });
    const model = await upload(files, choice, signal, show);
    signal.throwIfAborted();
    setState({});
    onStored(model);
  };
  const start: Start = (files, choice) => {
    cancel();
    const { signal } = (controller.current = new AbortController());
    Promise.resolve(files)
      .then((found) => run(found, choice, signal))
      .catch((thrown: unknown) => {
        const error = messageOf(thrown);
        const isAmbiguous = choice !== undefined || error.includes("?model=");
        if (!signal.aborted) setState({ error, retryWith: isAmbiguous ? (name) => start(files, name) : undefined });
      });
  };
  return { ...state, start, cancel };
}

/** Takes files dropped anywhere in the window, and says whether some are over it. */
function useWindowDrop(start: Start): boolean {
  const [isOver, setIsOver] = useState(false);
  useEffect(() => {
    const handle = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setIsOver(event.type === "dragover");
      if (event.type === "drop") start(droppedFiles(event.dataTransfer));
    };
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, handle, listening);
    return () => listening.abort();
  }, [start]);
  return isOver;
}

interface DropZoneProps {
  title: string;
  onStored: (model: Model) => void;
  /** More ways to begin. */
  children?: (start: Start) => ComponentChildren;
}

export function DropZone({ title, onStored, children }: DropZoneProps) {
  const { running, error, retryWith, start, cancel } = useUpload(onStored);
  const isOver = useWindowDrop(start);
  const fileInput = useRef<HTMLInputElement>(null);
  const folderInput = useRef<HTMLInputElement>(null);
  const choose = ({ currentTarget: input }: TargetedEvent<HTMLInputElement>) => {
    start(chosenFiles(input.files ?? []));
    input.value = ""; // So that the same file can be chosen again.
  };
  return (
    <section class={`drop ${isOver ? "over" : ""}`} aria-label="Upload">
      {running ? (
        <>
          <Loading what={`${running.stage} ${running.what}`} progress={running.share} />
          <button onClick={cancel}>Cancel</button>
        </>
      ) : (
        <>
          <h2>{title}</h2>
          <p class="note">safetensors, GGUF, ONNX, PyTorch, TFLite, Circle, TOSA, xmodel, NvNeural or NumPy</p>
          <div class="tools">
            <button class="primary" onClick={() => fileInput.current?.click()}>
              Choose files
            </button>
            <button onClick={() => folderInput.current?.click()}>Choose a folder</button>
            {children?.(start)}
          </div>
        </>
      )}
      <Failure error={error} />
      {retryWith && (
        <Entry label="The model to read" placeholder="The model to read" action="Open" value="" onChange={retryWith} />
      )}
      <input ref={fileInput} type="file" multiple hidden onChange={choose} />
      <input ref={folderInput} type="file" hidden onChange={choose} {...{ webkitdirectory: true }} />
    </section>
  );
}
