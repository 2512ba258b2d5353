import { useState } from "preact/hooks";
import { checked, fetchJson, modelUrl, send } from "../api/client";
import type { ListedModel } from "../api/types";
import { forgetAnswers, useLoad } from "../api/use_request";
import { Card } from "../ui/controls";
import { byteSize, counted } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Await, Empty, Failure } from "../ui/states";

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function DeleteButton({ name, onConfirm }: { name: string; onConfirm: () => void }) {
  const [isAsking, setIsAsking] = useState(false);
  return (
    <button
      class={isAsking ? "danger" : "plain"}
      aria-label={`${isAsking ? "Really delete" : "Delete"} ${name}`}
      onClick={isAsking ? onConfirm : () => setIsAsking(true)}
      onBlur={() => setIsAsking(false)}
    >
      {isAsking ? "Really?" : "Delete"}
    </button>
  );
}

function Row({ model, href, onDelete }: { model: ListedModel; href: string; onDelete?: () => void }) {
  const name = model.name || model.id;
  return (
    <li>
      <a href={href} title={name}>
        {name}
      </a>
      <span>{model.damaged ? <b class="badge error">damaged</b> : <b class="badge">{model.format}</b>}</span>
      <span class="numeric" title={counted(model.files, "file")}>
        {byteSize(model.bytes)}
      </span>
      <span class="numeric note when">
        {model.stored_at ? dates.format(new Date(model.stored_at)) : model.in_place && "served in place"}
      </span>
      {onDelete && !model.in_place && <DeleteButton name={name} onConfirm={onDelete} />}
    </li>
  );
}

interface ModelListProps {
  title: string;
  linkTo: (id: string) => string;
  /** Makes it a list to choose from, of all models but this one. */
  except?: string;
}

export function ModelList({ title, linkTo, except }: ModelListProps) {
  const list = useLoad("models", (watcher) => fetchJson<{ models: ListedModel[] }>({ url: "v1/models" }, watcher));
  const deletion = useAction();
  const remove = (id: string) =>
    deletion.run(async () => {
      await checked(await send(modelUrl(id), { method: "DELETE" }));
      forgetAnswers();
      list.retry();
    });
  return (
    <Card title={title}>
      <Failure error={deletion.error} />
      <Await outcome={list} what="Listing the models" keep>
        {({ models }) => {
          const shown = models.filter(({ id }) => id !== except);
          if (!shown.length) return <Empty>No {except && "other "}models yet. What you upload is listed here.</Empty>;
          return (
            <ul class="models">
              {shown.map((model) => (
                <Row
                  key={model.id}
                  model={model}
                  href={linkTo(model.id)}
                  onDelete={except ? undefined : () => remove(model.id)}
                />
              ))}
            </ul>
          );
        }}
      </Await>
    </Card>
  );
}
