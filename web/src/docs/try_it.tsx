// A form for an operation's request, with its curl line and the server's answer.

import { useState } from "preact/hooks";
import { curlLine, type Query, send, shellWord, withQuery } from "../api/client";
import type { ListedModel } from "../api/types";
import { CommandLine, Select } from "../ui/controls";
import { byteSize, jsonText } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Failure } from "../ui/states";
import { type Operation, type Parameter, typeText } from "./openapi";
import { Prose } from "./schema_tree";

const LONGEST_TEXT = 50_000;
const INDENTED_UP_TO = 1 << 20;

type Values = Record<string, string | undefined>;

interface Reply {
  status: number;
  headers: string;
  body: Blob;
  link: string;
  text?: string;
}

async function replyOf(response: Response): Promise<Reply> {
  const body = await response.blob();
  let text = /^text|json|xml/.test(body.type) ? await body.slice(0, INDENTED_UP_TO).text() : undefined;
  if (text && body.type.includes("json") && body.size < INDENTED_UP_TO)
    text = JSON.stringify(JSON.parse(text), null, 2);
  if (text && text.length > LONGEST_TEXT) text = `${text.slice(0, LONGEST_TEXT)}\n…`;
  const headers = [...response.headers].map((header) => header.join(": ")).join("\n");
  return { status: response.status, headers, body, text, link: URL.createObjectURL(body) };
}

function ReplyView({ reply: { status, headers, body, link, text } }: { reply: Reply }) {
  return (
    <div class="body" role="status" aria-label="Answer">
      <details>
        <summary>
          <b class={`badge ${status < 400 ? "passed" : "error"}`}>{status}</b> {body.type}{" "}
          {body.size > 0 && (
            <a href={link} download>
              Save {byteSize(body.size)}
            </a>
          )}
        </summary>
        <pre>{headers}</pre>
      </details>
      {text && <pre tabIndex={0}>{text}</pre>}
      {body.type === "image/png" && <img src={link} alt="The picture that the server sent" />}
    </div>
  );
}

const isModelId = ({ name, in: place }: Parameter) => place === "path" && (name === "id" || name === "other");

interface FieldProps {
  parameter: Parameter;
  models: ListedModel[];
  value: string;
  onChange: (value: string) => void;
}

function Field({ parameter, models, value, onChange }: FieldProps) {
  const { name, schema, required, description = schema.description } = parameter;
  const words = schema.type === "boolean" ? ["true", "false"] : schema.enum?.map(jsonText);
  const options: [string, string][] | undefined =
    isModelId(parameter) && models.length
      ? models.map((model) => [model.id, model.name])
      : words && [...(required ? [] : [""]), ...words].map((word) => [word, word]);
  const placeholder = schema.default === undefined ? typeText(schema) : jsonText(schema.default);
  return (
    <div class="field">
      <code>
        {name}
        {required && " *"}
      </code>
      {options ? (
        <Select label={name} {...{ value, options, onChange }} />
      ) : (
        <input
          aria-label={name}
          {...{ value, required, placeholder }}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      )}
      <div class="note">
        <Prose text={description} />
      </div>
    </div>
  );
}

function requestOf({ method, path, parameters }: Operation, values: Values, body: string | File | undefined) {
  const given = (place: string) => parameters.filter((parameter) => parameter.in === place && values[parameter.name]);
  const query: Query = {};
  for (const { name, schema } of given("query")) query[name] = schema.items ? values[name]?.split(" ") : values[name];
  const filled = path.replace(/{(\w+)}/g, (hole, name: string) =>
    values[name] ? encodeURIComponent(values[name]) : hole,
  );
  const url = withQuery(`.${filled}`, query);
  const headers = Object.fromEntries(given("header").map(({ name }) => [name, values[name] ?? ""]));
  const implied = body instanceof File ? "PUT" : body ? "POST" : "GET";
  const options = [
    ...(method === "HEAD" ? ["-I"] : method === implied ? [] : [`-X ${method}`]),
    ...Object.entries(headers).map((header) => `-H ${shellWord(header.join(": "))}`),
    ...(body instanceof File ? [`-T ${shellWord(body.name)}`] : body ? [`--json ${shellWord(body)}`] : []),
  ];
  return { url, init: { method, headers, body }, line: curlLine(url, options) };
}

export function TryIt({ operation, models }: { operation: Operation; models: ListedModel[] }) {
  const content = operation.requestBody?.content;
  const example = content?.["application/json"]?.example;
  const [edits, setEdits] = useState<Values>({});
  const [json, setJson] = useState(example === undefined ? undefined : JSON.stringify(example));
  const [file, setFile] = useState<File>();
  const [reply, setReply] = useState<Reply>();
  const { run, busy, error } = useAction();

  const firstValue = (parameter: Parameter) =>
    isModelId(parameter) ? models[0]?.id : parameter.required ? jsonText(parameter.example ?? "") : "";
  const values = { ...Object.fromEntries(operation.parameters.map((each) => [each.name, firstValue(each)])), ...edits };
  const { url, init, line } = requestOf(operation, values, file ?? json ?? (content && new File([], "FILE")));
  const submit = (event: Event) => {
    event.preventDefault();
    if (reply) URL.revokeObjectURL(reply.link);
    setReply(undefined);
    run(async () => setReply(await replyOf(await send(url, init))));
  };
  return (
    <form class="body" onSubmit={submit}>
      {operation.parameters.map((parameter) => (
        <Field
          key={parameter.name}
          {...{ parameter, models }}
          value={values[parameter.name] ?? ""}
          onChange={(value) => setEdits({ ...edits, [parameter.name]: value })}
        />
      ))}
      {json !== undefined && !file && (
        <textarea aria-label="JSON body" value={json} onInput={(event) => setJson(event.currentTarget.value)} />
      )}
      {content?.["application/octet-stream"] && (
        <input
          type="file"
          aria-label="File"
          required={json === undefined}
          onChange={(event) => setFile(event.currentTarget.files?.[0])}
        />
      )}
      <CommandLine line={line} />
      <div>
        <button class={operation.method === "DELETE" ? "danger" : "primary"} disabled={busy}>
          {busy ? "Waiting…" : "Send"}
        </button>
      </div>
      <Failure error={error} />
      {reply && <ReplyView reply={reply} />}
    </form>
  );
}
