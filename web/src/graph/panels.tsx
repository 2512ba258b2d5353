import type { ComponentChildren } from "preact";
import type { Json } from "../api/types";
import { setQuery } from "../route";
import { Card, Entry, Facts } from "../ui/controls";
import { counted, grouped, jsonText } from "../ui/format";
import { Failure } from "../ui/states";
import { TensorName } from "../ui/tensor_name";
import { sizesText } from "./layout";
import type { GraphAnswer, GraphNode, Port, RuleResult } from "./types";

const MOST_LISTED = 50;

type Fact = [name: string, value: ComponentChildren];

const factsOf = (values: Record<string, Json>) =>
  Object.entries(values).map(([name, value]): Fact => [name, jsonText(value)]);

const portFacts = (ports: Port[]) =>
  ports.map(({ name, values }): Fact => [
    name,
    values.slice(0, MOST_LISTED).map((value, key) => (
      <p key={key}>
        {value.name} <span class="note">{`${value.dtype ?? ""} ${sizesText(value)}`}</span>
      </p>
    )),
  ]);

function Section({ title, facts }: { title: string; facts: Fact[] }) {
  if (!facts.length) return null;
  return (
    <>
      <h3>{title}</h3>
      <Facts facts={facts} />
    </>
  );
}

export function NodePanel({ id, node }: { id: string; node: GraphNode }) {
  const weights = node.weights.slice(0, MOST_LISTED).map((index) => <TensorName key={index} id={id} index={index} />);
  const branches = node.branches.map(({ name, graph }): Fact => [
    name,
    <button class="link" onClick={() => setQuery({ graph, node: undefined, from: undefined })}>
      Graph {graph}
    </button>,
  ]);
  const close = (
    <button class="plain" aria-label="Close" onClick={() => setQuery({ node: undefined })}>
      ×
    </button>
  );
  return (
    <Card title={node.type} note={node.category} tools={close}>
      <Failure error={node.problems.join("\n")} />
      <Facts facts={[["Name", node.name], ...(weights.length ? [["Weights", weights] as Fact] : []), ...branches]} />
      <Section title="Attributes" facts={factsOf({ ...node.attributes, ...node.details })} />
      <Section title="Inputs" facts={portFacts(node.inputs)} />
      <Section title="Outputs" facts={portFacts(node.outputs)} />
    </Card>
  );
}

export function OperatorsPanel({ answer: { ops, ops_after, details } }: { answer: GraphAnswer }) {
  const [before, after] = [new Map(Object.entries(ops)), new Map(Object.entries(ops_after ?? ops))];
  const counts = [...new Set([...before.keys(), ...after.keys()])].map((type): Fact => {
    const [was = 0, is = 0] = [before.get(type), after.get(type)];
    return [type, was === is ? grouped(is) : `${grouped(was)} → ${grouped(is)}`];
  });
  return (
    <Card title="Operators" note="choose one in the diagram">
      <div class="counts">
        <Facts facts={counts} />
      </div>
      <Section title="Details" facts={factsOf(details)} />
    </Card>
  );
}

function RuleOutcome({ rule: { rule, result, fusions, line = 0, column = 0, message = "" } }: { rule: RuleResult }) {
  if (result === "Failure") return <Failure error={`Line ${line}, column ${column}: ${message}`} />;
  return (
    <p class="tools">
      <b class={`badge ${fusions ? "passed" : ""}`}>
        {result === "Success" ? counted(fusions, "fusion") : "out of scope"}
      </b>
      <code>{rule}</code>
    </p>
  );
}

export function FusingPanel({ text, rules, error }: { text: string; rules?: RuleResult[]; error?: string }) {
  return (
    <Card title="Fusing rules">
      <div class="body">
        <Entry
          label="Fusing rules"
          placeholder={"Relu{Conv}\nAdd{MatMul}"}
          action="Fuse"
          lines={3}
          value={text}
          onChange={(fuse) => setQuery({ fuse, node: undefined, from: undefined })}
        />
        <Failure error={error} />
        {rules?.map((rule, key) => (
          <RuleOutcome key={key} rule={rule} />
        ))}
      </div>
    </Card>
  );
}
