import { useState } from "preact/hooks";
import { modelUrl } from "../api/client";
import type { Finding, Model } from "../api/types";
import { useRequest } from "../api/use_request";
import { go, modelLink, tensorLink, useQuery, useRoute } from "../route";
import { DropZone } from "../start/drop_zone";
import { ModelList } from "../start/model_list";
import { Card, Entry, Facts, Figures, Name } from "../ui/controls";
import { cosineText } from "../ui/error_columns";
import { Findings, VerdictNote } from "../ui/findings";
import { decibels, exact, grouped, jsonText, short } from "../ui/format";
import { useTitle } from "../ui/hooks";
import { Await } from "../ui/states";
import { ListTable } from "../ui/table";
import type { ViewProps } from "../view";
import { PairHeatmap, pairQuery, PairTable } from "./pairs";
import type { Diff } from "./types";

function Totals({ diff: { totals, only_a, only_b } }: { diff: Diff }) {
  return (
    <Figures
      figures={[
        { label: "Pairs", value: grouped(totals.pairs) },
        { label: "Identical", value: grouped(totals.identical) },
        { label: "Failed", value: grouped(totals.failed), alarming: totals.failed > 0 },
        { label: "Unpaired", value: grouped(only_a.length + only_b.length) },
        { label: "SQNR", value: decibels(totals.sqnr_db) },
        { label: "Max error", value: short(totals.max_error), title: exact(totals.max_error) },
        { label: "Cosine", value: cosineText(totals) },
      ]}
    />
  );
}

function Unpaired({ title, id, names, indices }: { title: string; id: string; names: string[]; indices: number[] }) {
  const [rows] = useState(() => names.map((text, place) => ({ text, href: tensorLink(id, indices[place] ?? 0) })));
  const columns = [{ title: "Name", width: 200, grows: true, cell: Name }];
  return (
    <Card title={title} note={grouped(names.length)}>
      <ListTable label={title} rows={rows} columns={columns} rowsInView={6} sort="" onSort={() => undefined} />
    </Card>
  );
}

function OtherChanges({ diff: { metadata, operators } }: { diff: Diff }) {
  const changes = [...operators.map(({ type, a, b }) => ({ key: `${type} operators`, a, b })), ...metadata];
  if (!changes.length) return null;
  return (
    <details class="card">
      <summary>Changes to metadata and operators ({grouped(changes.length)})</summary>
      <Facts facts={changes.map(({ key, a, b }) => [key, `${jsonText(a ?? "–")} → ${jsonText(b ?? "–")}`])} />
    </details>
  );
}

function Comparison({ model: { id, name }, other }: { model: Model; other: string }) {
  const { query } = useRoute();
  const [rules, setRules] = useQuery("rules");
  const [least, setLeast] = useQuery("min_sqnr");
  const url = modelUrl(id, `/diff/${encodeURIComponent(other)}`);
  const pairing = {
    rules: rules
      .split("\n")
      .map((rule) => rule.trim())
      .filter(Boolean),
  };
  const outcome = useRequest<Diff>({ url, body: { ...pairing, min_sqnr: least || undefined }, long: true });

  const show = (diff: Diff) => {
    const chosen = diff.pairs.find(({ index }) => String(index) === query.get("pair")) ?? diff.pairs[0];
    const linkTo = ({ tensor, position }: Finding) => {
      const pair = diff.pairs.find(({ a }) => a === tensor);
      return pair && modelLink(id, `/diff/${other}`, { ...Object.fromEntries(query), ...pairQuery(pair, position) });
    };
    return (
      <>
        <Totals diff={diff} />
        <Card title="Verdict" note={<VerdictNote verdict={diff} />}>
          <p class="body">{diff.summary}</p>
          <Findings findings={diff.findings} linkTo={linkTo} />
        </Card>
        <PairTable pairs={diff.pairs} chosen={chosen} />
        {chosen && <PairHeatmap ids={[id, other]} url={url} query={pairing} pair={chosen} />}
        {diff.only_a.length + diff.only_b.length > 0 && (
          <div class="halves" key={diff}>
            {diff.only_a.length > 0 && (
              <Unpaired title="Only in A" id={id} names={diff.only_a} indices={diff.only_a_indices} />
            )}
            {diff.only_b.length > 0 && (
              <Unpaired title="Only in B" id={other} names={diff.only_b} indices={diff.only_b_indices} />
            )}
          </div>
        )}
        <OtherChanges diff={diff} />
      </>
    );
  };
  return (
    <>
      <div class="title">
        <b class="badge">A</b>
        <h1>{name}</h1>
        <b class="badge">B</b>
        <h1>{outcome.latest?.b.name ?? "…"}</h1>
        <div class="tools">
          <button onClick={() => go(modelLink(other, `/diff/${id}`))}>Swap</button>
          <button onClick={() => go(modelLink(id, "/diff"))}>Choose another</button>
          <Entry
            label="Least SQNR that passes"
            placeholder="Least SQNR, in dB"
            action="Set"
            value={least}
            onChange={setLeast}
          />
        </div>
      </div>
      <Await outcome={outcome} what="Comparing every value">
        {show}
      </Await>
      <Card title="Pairing rules" note="one a line, for names that were not matched">
        <div class="body">
          <Entry
            label="Pairing rules"
            placeholder="encoder.*.weight=enc.*.kernel"
            action="Apply"
            lines={2}
            value={rules}
            onChange={setRules}
          />
        </div>
      </Card>
    </>
  );
}

export function DiffView({ model, argument }: ViewProps) {
  useTitle(`Diff ${model.name}`);
  if (argument) return <Comparison model={model} other={argument} />;
  const linkTo = (other: string) => modelLink(model.id, `/diff/${other}`);
  return (
    <div class="narrow">
      <div class="intro">
        <h1>Compare {model.name} with…</h1>
        <p>Tensors are paired across formats, names and layouts, and every value is compared.</p>
      </div>
      <ModelList title="A model on this server" linkTo={linkTo} except={model.id} />
      <DropZone title="Or drop another" onStored={({ id }) => go(linkTo(id))} />
    </div>
  );
}
