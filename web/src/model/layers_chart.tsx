import { useMemo } from "preact/hooks";
import type { Statistics, Tensor, TensorList } from "../api/types";
import type { Outcome } from "../api/use_request";
import { go, tensorLink, useQuery } from "../route";
import { Card, Select } from "../ui/controls";

import { RangeChart, type Ranges } from "../ui/range_chart";
import { Await, Empty } from "../ui/states";
import { familyOf, groupBy } from "./names";

const MOST_FAMILIES = 100;

type Weight = Tensor & { stats: Statistics };

/** Sets of weights that are worth comparing, by name. Gains and biases would dwarf the matrices. */
function familiesOf(tensors: Tensor[]): Map<string, Weight[]> {
  const weights = tensors.filter((tensor): tensor is Weight => tensor.role === "weight" && tensor.stats !== null);
  const repeated = [...groupBy(weights, ({ name }) => familyOf(name))].filter(([, members]) => members.length > 1);
  const families: [string, Weight[]][] = [
    ["Matrices and kernels", weights.filter(({ shape }) => shape.length > 1)],
    ["Vectors", weights.filter(({ shape }) => shape.length <= 1)],
    ...repeated.slice(0, MOST_FAMILIES),
  ];
  return new Map(families.filter(([, members]) => members.length));
}

function Family({ id, weights }: { id: string; weights: Weight[] }) {
  const ranges = useMemo((): Ranges => {
    const at = (place: number) => weights[place] as Weight;
    return {
      count: weights.length,
      statsAt: (place) => at(place).stats,
      nameAt: (place) => at(place).name,
      onPick: (place) => go(tensorLink(id, at(place).index)),
    };
  }, [id, weights]);
  return <RangeChart ranges={ranges} label="The range and spread of each weight, in order of name" />;
}

export function LayersChart({ id, all }: { id: string; all: Outcome<TensorList> }) {
  const families = useMemo(() => familiesOf(all.value?.tensors ?? []), [all.value]);
  const names = [...families.keys()];
  const [family, setFamily] = useQuery("layers", names[0]);
  const weights = families.get(family);
  const options = names.map((name): [string, string] => [name, name]);
  return (
    <Card
      title="Range across layers"
      tools={
        names.length > 1 && <Select label="Weights to chart" value={family} options={options} onChange={setFamily} />
      }
    >
      <Await outcome={all} what="Listing the tensors">
        {() => (weights ? <Family id={id} weights={weights} /> : <Empty>There are no such weights.</Empty>)}
      </Await>
    </Card>
  );
}
