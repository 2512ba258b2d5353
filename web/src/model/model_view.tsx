import { useState } from "preact/hooks";
import { modelUrl } from "../api/client";
import type { Model, TensorList, Verdict } from "../api/types";
import { useRequest } from "../api/use_request";
import { tensorLink } from "../route";
import { Card, Facts, Figures } from "../ui/controls";
import { Findings, VerdictNote } from "../ui/findings";
import { byteSize, compact, counted, grouped, jsonText, percent } from "../ui/format";
import { useTitle } from "../ui/hooks";
import { Await } from "../ui/states";
import type { ViewProps } from "../view";
import { LayersChart } from "./layers_chart";
import { TensorTable } from "./tensor_table";
import { Treemap } from "./treemap";

const LONGEST_METADATA_TEXT = 2000;

function Totals({ model: { totals } }: { model: Model }) {
  const bits = totals.parameters ? ((8 * totals.bytes) / totals.parameters).toFixed(2) : "–";
  return (
    <Figures
      figures={[
        { label: "Parameters", value: compact(totals.parameters), title: grouped(totals.parameters) },
        { label: "Tensors", value: grouped(totals.tensors) },
        { label: "Tensor bytes", value: byteSize(totals.bytes), title: counted(totals.bytes, "byte") },
        { label: "Bits per parameter", value: bits },
        { label: "Zeros", value: percent(totals.zeros, totals.values), title: grouped(totals.zeros) },
        { label: "NaN", value: grouped(totals.nan), alarming: totals.nan > 0 },
        { label: "Infinite", value: grouped(totals.inf), alarming: totals.inf > 0 },
      ]}
    />
  );
}

function Caveats({ model: { complete, totals, missing, warnings } }: { model: Model }) {
  const caveats = [
    ...(complete ? [] : [`This model is incomplete: ${counted(totals.unavailable, "tensor")} could not be read.`]),
    ...(missing.length ? [`Missing: ${missing.join(", ")}`] : []),
    ...warnings,
  ];
  return caveats.length ? <p class="caveat">{caveats.join("\n")}</p> : null;
}

function Health({ id }: { id: string }) {
  const check = useRequest<Verdict>({ url: modelUrl(id, "/check"), body: {}, long: true });
  return (
    <Card title="Health check" note={check.value && <VerdictNote verdict={check.value} />}>
      <Await outcome={check} what="Checking every tensor">
        {({ findings }) => (
          <Findings
            findings={findings}
            linkTo={({ index, position }) => (index === null ? undefined : tensorLink(id, index, position))}
          />
        )}
      </Await>
    </Card>
  );
}

function Metadata({ model: { id, metadata } }: { model: Model }) {
  const clipped = (text: string) =>
    text.length > LONGEST_METADATA_TEXT ? `${text.slice(0, LONGEST_METADATA_TEXT)}… (the API has the rest)` : text;
  const entries = Object.entries(metadata).map(([name, value]): [string, string] => [name, clipped(jsonText(value))]);
  return (
    <details class="card">
      <summary>Metadata</summary>
      <Facts facts={[["Model id", id], ...entries]} />
    </details>
  );
}

export function ModelView({ model }: ViewProps) {
  useTitle(model.name);
  // The charts need every tensor, which can be tens of megabytes. The table's first rows go ahead of that.
  const [hasTable, setHasTable] = useState(false);
  const all = useRequest<TensorList>(hasTable ? { url: modelUrl(model.id, "/tensors", { sort: "name" }) } : undefined);
  const origin = [model.version && `version ${model.version}`, model.producer, byteSize(model.bytes)];
  return (
    <>
      <div class="title">
        <h1>{model.name}</h1>
        <b class="badge">{model.format}</b>
        <span class="note">{origin.filter(Boolean).join(" · ")}</span>
      </div>
      <Totals model={model} />
      <Caveats model={model} />
      <Health id={model.id} />
      {model.totals.tensors > 0 && (
        <div class="halves">
          <Treemap model={model} all={all} />
          <LayersChart id={model.id} all={all} />
        </div>
      )}
      <TensorTable id={model.id} onShown={setHasTable} />
      <Metadata model={model} />
    </>
  );
}
