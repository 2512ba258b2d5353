import { useMemo, useState } from "preact/hooks";
import { modelUrl } from "../api/client";
import { useRequest } from "../api/use_request";
import { setQuery, useQuery } from "../route";
import { Card, Entry, Select } from "../ui/controls";
import { counted, grouped } from "../ui/format";
import { useTitle } from "../ui/hooks";
import { Await, Empty, Failure } from "../ui/states";
import type { ViewProps } from "../view";
import { COLOURINGS, useColouring } from "./colours";
import { Diagram } from "./diagram";
import { isDrawn, layOut } from "./layout";
import { FusingPanel, NodePanel, OperatorsPanel } from "./panels";
import type { Graph, GraphAnswer, GraphNode } from "./types";

// More take seconds to lay out, and nobody can read them at once.
const OPERATORS_PER_PAGE = 250;

function Pager({ first, count }: { first: number; count: number }) {
  const end = Math.min(first + OPERATORS_PER_PAGE, count);
  const turnTo = (from: number) => setQuery({ from, node: undefined });
  return (
    <>
      <span class="note">
        {grouped(first + 1)} to {grouped(end)}
      </span>
      <div class="segments">
        <button
          aria-label="Earlier operators"
          disabled={first === 0}
          onClick={() => turnTo(first - OPERATORS_PER_PAGE)}
        >
          ←
        </button>
        <button aria-label="Later operators" disabled={end === count} onClick={() => turnTo(end)}>
          →
        </button>
      </div>
    </>
  );
}

function GraphCard({ id, graph, chosen }: { id: string; graph: Graph; chosen?: GraphNode }) {
  const [from] = useQuery("from");
  const [scheme, setScheme] = useQuery("error");
  const [missed, setMissed] = useState("");
  const nodes = useMemo(() => (graph.nodes.some(isDrawn) ? graph.nodes.filter(isDrawn) : graph.nodes), [graph]);
  const pageOf = (place: number) =>
    Math.floor(Math.max(0, Math.min(place, nodes.length - 1)) / OPERATORS_PER_PAGE) * OPERATORS_PER_PAGE;
  const first = pageOf(chosen ? nodes.indexOf(chosen) : Number(from) || 0);
  const drawing = useMemo(() => layOut(graph, nodes.slice(first, first + OPERATORS_PER_PAGE)), [graph, nodes, first]);
  const { colouring, survey } = useColouring(id, nodes, scheme);

  const choose = (node: number) =>
    setQuery({ node, from: pageOf(nodes.findIndex(({ index }) => index === node)) || undefined });
  const findNext = (text: string) => {
    const matches = nodes.filter(({ name, type }) => `${name}\n${type}`.toLowerCase().includes(text.toLowerCase()));
    const next = matches.find(({ index }) => index > (chosen?.index ?? -1)) ?? matches[0];
    setMissed(next ? "" : `No operator’s name or type holds “${text}”.`);
    if (next) choose(next.index);
  };
  const tools = (
    <>
      {nodes.length > OPERATORS_PER_PAGE && <Pager first={first} count={nodes.length} />}
      <Entry label="Find an operator" placeholder="Name or type" action="Find" value="" onChange={findNext} />
      <Select label="Colours" value={scheme} options={COLOURINGS} onChange={setScheme} />
    </>
  );
  return (
    <Card title={counted(nodes.length, "operator")} tools={tools}>
      <Failure error={missed} />
      {scheme && (
        <Await outcome={survey} what="Quantizing every weight">
          {() => null}
        </Await>
      )}
      {nodes.length ? (
        <Diagram drawing={drawing} colouring={colouring} chosen={chosen?.index} onChoose={choose} />
      ) : (
        <Empty>This graph is empty.</Empty>
      )}
    </Card>
  );
}

export function GraphView({ model: { id, name } }: ViewProps) {
  useTitle(`Graph of ${name}`);
  const [fuse] = useQuery("fuse");
  const [graphIndex] = useQuery("graph", "0");
  const [nodeIndex] = useQuery("node", "-1");
  const url = modelUrl(id, "/graph");
  const plain = useRequest<GraphAnswer>({ url, long: true });
  const fused = useRequest<GraphAnswer>(fuse ? { url, body: { fuse }, long: true } : undefined);
  const show = (unfused: GraphAnswer) => {
    const answer = fused.value ?? unfused;
    const graph = answer.graphs[Number(graphIndex)] ?? answer.graphs[0];
    if (!graph) return <Empty>{answer.note}</Empty>;
    const chosen = graph.nodes[Number(nodeIndex)];
    const graphs = answer.graphs.map((each): [string, string] => [
      String(each.index),
      `Graph ${each.index}: ${each.name}`,
    ]);
    const switchTo = (index: string) => setQuery({ graph: index, node: undefined, from: undefined });
    return (
      <div class="graph" aria-busy={Boolean(fuse) && !fused.value && !fused.error}>
        <GraphCard id={id} graph={graph} chosen={chosen} />
        <aside>
          {graphs.length > 1 && (
            <Select label="Graph" value={String(graph.index)} options={graphs} onChange={switchTo} />
          )}
          {chosen ? <NodePanel id={id} node={chosen} /> : <OperatorsPanel answer={answer} />}
          <FusingPanel text={fuse} rules={answer.rules} error={fused.error} />
        </aside>
      </div>
    );
  };
  return (
    <Await outcome={plain} what="Reading the graph">
      {show}
    </Await>
  );
}
