import { useState } from "preact/hooks";
import { save } from "../api/client";
import type { Outcome } from "../api/use_request";
import { useQuery } from "../route";
import { Card, Legend } from "../ui/controls";
import { byteSize, counted, decibels, percent } from "../ui/format";
import { Await } from "../ui/states";
import { seriesColour } from "../ui/theme";
import type { Plan } from "./types";
import { WeightsTable } from "./weights_table";

const STEPS_PER_BIT = 20;
const [FEWEST_BITS, MOST_BITS] = [2, 16];

function BudgetSlider({ plan }: { plan?: Plan }) {
  const [bits, setBits] = useQuery("bits");
  const [dragged, setDragged] = useState<number>();
  const stepUp = (value: number) => Math.ceil(value * STEPS_PER_BIT) / STEPS_PER_BIT;
  const min = stepUp(plan?.frontier[0]?.bits_per_value ?? FEWEST_BITS);
  const max = stepUp(plan?.frontier.at(-1)?.bits_per_value ?? MOST_BITS);
  const value = dragged ?? (bits ? Number(bits) : stepUp(plan?.bits_per_value ?? min));
  return (
    <label class="budget">
      Budget
      <input
        type="range"
        {...{ min, max, value }}
        step={1 / STEPS_PER_BIT}
        onInput={(event) => setDragged(event.currentTarget.valueAsNumber)}
        onChange={(event) => {
          setBits(event.currentTarget.value);
          setDragged(undefined);
        }}
      />
      <b>{value.toFixed(2)} bits per value</b>
    </label>
  );
}

function Mix({ plan }: { plan: Plan }) {
  const used = plan.schemes.filter(({ weights }) => weights > 0).sort((a, b) => b.bytes - a.bytes);
  const single = plan.best_single;
  return (
    <div class="body">
      <p>
        <b>{byteSize(plan.bytes)}</b> ({percent(plan.bytes, plan.stored_bytes)} of the stored size) at{" "}
        <b>{decibels(plan.sqnr_db)}</b>.{" "}
        <span class="note">
          {single
            ? `The best single scheme is ${single.scheme}: ${byteSize(single.bytes)} at ${decibels(single.sqnr_db)}.`
            : "No single scheme meets this budget."}
        </span>
      </p>
      <div class="mix">
        {used.map(({ scheme, bytes }, rank) => (
          <i
            key={scheme}
            title={`${scheme}: ${byteSize(bytes)}`}
            style={{ flexGrow: bytes, background: seriesColour(rank) }}
          />
        ))}
      </div>
      <Legend
        items={used.map(({ scheme, weights }, rank) => [
          `${scheme} (${counted(weights, "weight")})`,
          seriesColour(rank),
        ])}
      />
    </div>
  );
}

export function PlanCard({ id, outcome }: { id: string; outcome: Outcome<Plan> }) {
  const savePlan = () => save(URL.createObjectURL(new Blob([JSON.stringify(outcome.value)])), "plan.json");
  return (
    <Card
      title="Plan"
      note="a scheme for each weight"
      tools={
        <>
          <BudgetSlider plan={outcome.latest} />
          <button disabled={!outcome.value} onClick={savePlan}>
            Download
          </button>
        </>
      }
    >
      <Await outcome={outcome} what="Trying every candidate on every weight" keep>
        {(plan) => (
          <>
            <Mix plan={plan} />
            <WeightsTable id={id} weights={plan.tensors} isPlan />
          </>
        )}
      </Await>
    </Card>
  );
}
