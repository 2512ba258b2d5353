import { Fragment, render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { fetchJson } from "../api/client";
import { authorization } from "../api/token";
import type { ListedModel } from "../api/types";
import { useLoad } from "../api/use_request";
import { Shell } from "../ui/shell";
import { Await } from "../ui/states";
import { type Content, type Operation, operationsOf, type Reference, resolveReferences } from "./openapi";
import { Prose, SchemaTree } from "./schema_tree";
import { TryIt } from "./try_it";

async function loadReference(): Promise<Reference> {
  const reference = await fetchJson<Reference>({ url: "openapi.json" });
  resolveReferences(reference);
  return reference;
}

/** Only a convenience, so a server that wants a token is not a reason to ask for one. */
async function loadModels(): Promise<ListedModel[]> {
  const response = await fetch("v1/models", { headers: authorization() });
  return response.ok ? ((await response.json()) as { models: ListedModel[] }).models : [];
}

const Members = ({ content }: { content?: Content }) => <SchemaTree schema={content?.["application/json"]?.schema} />;

function Contract({ operation: { requestBody, responses } }: { operation: Operation }) {
  return (
    <div class="body">
      {requestBody && (
        <div>
          <h3>Body</h3>
          <span class="note">{Object.keys(requestBody.content).join(", ")}</span>
          <Members content={requestBody.content} />
        </div>
      )}
      {Object.entries(responses).map(([status, { description, content }]) => (
        <div key={status}>
          <h3>{status === "default" ? "Otherwise" : status}</h3>
          <span class="note">{Object.keys(content ?? {}).join(", ")}</span>
          <Prose text={description} />
          {status === "200" && <Members content={content} />}
        </div>
      ))}
    </div>
  );
}

function Opened({ operation }: { operation: Operation }) {
  const models = useLoad("models", loadModels).value ?? [];
  return (
    <>
      <div class="body">
        <Prose text={operation.description} />
      </div>
      <div class="halves">
        <TryIt operation={operation} models={models} />
        <Contract operation={operation} />
      </div>
    </>
  );
}

function Route({ operation }: { operation: Operation }) {
  const { operationId, method, path, summary } = operation;
  const [isOpen, setIsOpen] = useState(location.hash === `#${operationId}`);
  const element = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    if (element.current?.open) element.current.scrollIntoView();
  }, []);
  const toggle = () => {
    setIsOpen(element.current?.open ?? false);
    if (element.current?.open) history.replaceState(null, "", `#${operationId}`);
  };
  return (
    <details class="route" id={operationId} ref={element} open={isOpen} onToggle={toggle}>
      <summary>
        <b class={`badge ${method.toLowerCase()}`}>{method}</b>
        <code>{path}</code>
        <span class="note">{summary}</span>
      </summary>
      {isOpen && <Opened operation={operation} />}
    </details>
  );
}

function Contents({ reference }: { reference: Reference }) {
  const operations = operationsOf(reference);
  return (
    <>
      <div class="title">
        <h1>API reference</h1>
        <span class="note">version {reference.info.version}</span>
        <a href="openapi.json">openapi.json</a>
      </div>
      <Prose text={reference.info.description} />
      {reference.tags.map(({ name }) => (
        <Fragment key={name}>
          <h2 class="tag">{name}</h2>
          <div class="card">
            {operations
              .filter(({ tags }) => tags.includes(name))
              .map((operation) => (
                <Route key={operation.operationId} operation={operation} />
              ))}
          </div>
        </Fragment>
      ))}
    </>
  );
}

function Docs() {
  const outcome = useLoad("reference", loadReference);
  return (
    <Shell home="./">
      <Await outcome={outcome} what="Loading the reference">
        {(reference) => <Contents reference={reference} />}
      </Await>
    </Shell>
  );
}

render(<Docs />, document.body);
