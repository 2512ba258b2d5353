import { modelUrl } from "../api/client";
import { type Outcome, useRequest } from "../api/use_request";
import { globFor } from "../model/names";
import { setQuery, useQuery } from "../route";
import { Card, Entry } from "../ui/controls";
import { SQNR_COLUMN } from "../ui/error_columns";
import { byteSize, compact, counted } from "../ui/format";
import { useTitle } from "../ui/hooks";
import { Await, Empty } from "../ui/states";
import { type ListColumn, ListTable } from "../ui/table";
import type { ViewProps } from "../view";
import { PlanCard } from "./plan_card";
import { TradeoffChart } from "./tradeoff_chart";
import type { Plan, SchemeCost, Survey } from "./types";
import { WeightsTable } from "./weights_table";

// Unlike a size, this is within reach of nearly any model.
const FIRST_BUDGET = { min_sqnr_db: 25 };
const PLAN_DELAY_MS = 80;
const SUGGESTIONS = [
  ...["bfloat16", "float16", "float8_e4m3fn", "float8_e5m2", "int8", "int8:axis=0", "uint8", "q8_0", "int6:group=32"],
  ...["int4:group=32", "uint4:group=128", "q4_0", "nf4", "mxfp4", "uint3:group=32", "xint8:fix_point=auto"],
];

const SCHEME_COLUMNS: ListColumn<SchemeCost>[] = [
  {
    title: "Scheme",
    key: "scheme",
    width: 140,
    grows: true,
    rank: ({ scheme }) => scheme,
    cell: ({ scheme }) => (
      <button class="link" onClick={() => setQuery({ scheme })}>
        {scheme}
      </button>
    ),
  },
  { ...SQNR_COLUMN, width: 160 },
  {
    title: "Size",
    key: "bytes",
    width: 90,
    numeric: true,
    rank: ({ bytes }) => bytes,
    cell: ({ bytes }) => byteSize(bytes),
  },
  { title: "Bits", width: 76, numeric: true, cell: (cost) => cost.bits_per_value.toFixed(2) },
];

function SchemePicker({ schemes, onChange }: { schemes: string[]; onChange: (schemes: string[]) => void }) {
  const add = (text: string) => onChange([...new Set([...schemes, ...text.split(" ").filter(Boolean)])]);
  return (
    <div class="tools" role="group" aria-label="Schemes to try">
      {schemes.map((scheme) => (
        <button
          key={scheme}
          class="chip"
          aria-label={`Remove ${scheme}`}
          onClick={() => onChange(schemes.filter((other) => other !== scheme))}
        >
          {scheme}
        </button>
      ))}
      <Entry
        label="Another scheme"
        placeholder="int4:group=64"
        action="Add"
        value=""
        suggestions={SUGGESTIONS}
        onChange={add}
      />
    </div>
  );
}

function Results({ id, survey: { results }, plan }: { id: string; survey: Survey; plan: Outcome<Plan> }) {
  const [scheme] = useQuery("scheme");
  const [sort, onSort] = useQuery("scheme_sort", "-sqnr");
  const chosen = results.find((cost) => cost.scheme === scheme) ?? results.at(-1);
  return (
    <>
      <div class="halves">
        <Card title="Size against error">
          <TradeoffChart results={results} plan={plan.latest} chosen={chosen?.scheme} />
        </Card>
        <Card title="Schemes" note="choose one for its worst weights, below">
          <ListTable
            label="Schemes"
            rows={results}
            columns={SCHEME_COLUMNS}
            rowsInView={10}
            isChosen={(cost) => cost === chosen}
            {...{ sort, onSort }}
          />
        </Card>
      </div>
      <PlanCard id={id} outcome={plan} />
      {chosen && (
        <Card title="Worst weights" note={`under ${chosen.scheme}`}>
          <WeightsTable id={id} weights={chosen.tensors} />
        </Card>
      )}
    </>
  );
}

export function QuantizeView({ model: { id, name } }: ViewProps) {
  useTitle(`Quantize ${name}`);
  const [listed, setListed] = useQuery("schemes");
  const [search, setSearch] = useQuery("search");
  const [bits] = useQuery("bits");
  const schemes = listed ? listed.split(" ") : undefined;
  const body = { schemes, match: globFor(search) || undefined };
  const survey = useRequest<Survey>({ url: modelUrl(id, "/quantize"), body, long: true });
  const budget = bits ? { bits_per_value: bits } : FIRST_BUDGET;
  const planCall = { url: modelUrl(id, "/plan"), body: { ...body, ...budget }, long: true };
  const plan = useRequest<Plan>(survey.value?.values ? planCall : undefined, PLAN_DELAY_MS);
  const known = survey.latest;
  return (
    <>
      <div class="title">
        <h1>Quantize</h1>
        <span class="note">
          {known &&
            `${counted(known.weights, "weight")} · ${compact(known.values)} values · ${byteSize(known.stored_bytes)} as stored`}
        </span>
        <div class="tools">
          <Entry
            label="Only weights named"
            placeholder="Only weights named…"
            action="Filter"
            value={search}
            onChange={setSearch}
          />
        </div>
      </div>
      <SchemePicker
        schemes={schemes ?? known?.results.map(({ scheme }) => scheme) ?? []}
        onChange={(next) => setListed(next.join(" "))}
      />
      {known?.complete === false && <p class="caveat">Some tensors could not be read. No figure here covers them.</p>}
      <Await outcome={survey} what="Quantizing every weight" keep>
        {(value) =>
          value.values ? (
            <>
              <Results id={id} survey={value} plan={plan} />
              <p class="note">Weight error is not accuracy: evaluate the quantized model before you ship it.</p>
            </>
          ) : (
            <Empty>This model has no weights to quantize.</Empty>
          )
        }
      </Await>
    </>
  );
}
