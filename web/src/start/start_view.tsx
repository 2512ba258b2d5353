import { curlLine, perform } from "../api/client";
import type { NamedFile } from "../api/upload";
import { go, modelLink } from "../route";
import { CommandLine } from "../ui/controls";
import { useTitle } from "../ui/hooks";
import { challenge } from "../api/token";
import { useObserved } from "../ui/observable";
import { DropZone } from "./drop_zone";
import { ModelList } from "./model_list";

async function sample(): Promise<NamedFile[]> {
  const path = "sample.tflite";
  return [{ path, file: new File([await (await perform({ url: `assets/${path}` })).blob()], path) }];
}

export function StartView() {
  useTitle("");
  useObserved(challenge); // The curl line gains a header once a token is known.
  return (
    <div class="narrow">
      <div class="intro">
        <h1>See what is in a model’s weights</h1>
        <p>Exact statistics, health checks, quantization error and diffs, down to a single value.</p>
      </div>
      <DropZone title="Drop a model’s file, folder or archive" onStored={({ id }) => go(modelLink(id))}>
        {(start) => <button onClick={() => start(sample())}>Try a sample</button>}
      </DropZone>
      <CommandLine line={curlLine("v1/upload/", ["-T model.safetensors"])} />
      <ModelList title="Models on this server" linkTo={modelLink} />
    </div>
  );
}
