import { hierarchy, type HierarchyRectangularNode, treemap } from "d3-hierarchy";
import { useMemo } from "preact/hooks";
import type { Model, Tensor, TensorList } from "../api/types";
import type { Outcome } from "../api/use_request";
import { tensorLink } from "../route";
import { Card, Legend } from "../ui/controls";
import { byteSize, counted, percent } from "../ui/format";
import { useWidth } from "../ui/hooks";
import { Await } from "../ui/states";
import { seriesColour } from "../ui/theme";
import { groupBy, layerOf } from "./names";

const HEIGHT = 240;
// Smaller shares of the model's bytes would be specks, so they are drawn together.
const SMALLEST_LAYER = 1 / 400;
const SMALLEST_TENSOR = 1 / 2000;

interface Box {
  name: string;
  bytes: number;
  dtype?: string;
  index?: number;
  children?: Box[];
}

const bytesOf = (tensors: Tensor[]) => tensors.reduce((sum, { bytes }) => sum + bytes, 0);

function layerBox(name: string, tensors: Tensor[], total: number): Box {
  const isLarge = ({ bytes }: Tensor) => bytes >= total * SMALLEST_TENSOR;
  const small = groupBy(
    tensors.filter((tensor) => !isLarge(tensor)),
    ({ dtype }) => dtype,
  );
  const pooled = [...small].map(([dtype, pool]) => ({
    name: `${counted(pool.length, "small tensor")} of ${name}`,
    bytes: bytesOf(pool),
    dtype,
  }));
  return { name, bytes: 0, children: [...tensors.filter(isLarge), ...pooled] };
}

function layersOf(tensors: Tensor[]): Box[] {
  const stored = tensors.filter(({ bytes, role, derived_from }) => bytes > 0 && role !== "alias" && !derived_from);
  const total = bytesOf(stored);
  const layers = [...groupBy(stored, ({ name }) => layerOf(name))];
  const isLarge = ([, members]: [string, Tensor[]]) => bytesOf(members) >= total * SMALLEST_LAYER;
  const rest = layers.filter((layer) => !isLarge(layer)).flatMap(([, members]) => members);
  const boxes = layers.filter(isLarge).map(([name, members]) => layerBox(name, members, total));
  return rest.length ? [...boxes, layerBox("other layers", rest, total)] : boxes;
}

function layOut(layers: Box[], width: number) {
  const root = hierarchy<Box>({ name: "", bytes: 0, children: layers })
    .sum(({ bytes }) => bytes)
    .sort((a, b) => (b.value ?? 0) - (a.value ?? 0));
  return treemap<Box>()
    .size([width, HEIGHT])
    .paddingInner(({ depth }) => (depth ? 1 : 3))
    .round(true)(root);
}

const place = ({ x0, x1, y0, y1 }: HierarchyRectangularNode<Box>) => ({
  left: x0,
  top: y0,
  width: x1 - x0,
  height: y1 - y0,
});

/** As much of the end of a name as is likely to fit. */
function labelFor(name: string, width: number): string {
  const parts = name.split(/(?<=[./_])/);
  while (parts.length > 1 && parts.join("").length * 6 > width - 8) parts.shift();
  return parts.join("");
}

function Boxes({ id, tensors, dtypes }: { id: string; tensors: Tensor[]; dtypes: string[] }) {
  const [frame, width] = useWidth<HTMLDivElement>();
  const layers = useMemo(() => layersOf(tensors), [tensors]);
  const root = useMemo(() => layOut(layers, width), [layers, width]);
  return (
    <div class="treemap" ref={frame} style={{ height: HEIGHT }}>
      {layers.length > 0 &&
        root.leaves().map((leaf, key) => {
          const { name, bytes, dtype = "", index } = leaf.data;
          return (
            <a
              key={key}
              tabIndex={-1} // The table has the same links, in an order that makes sense.
              href={index === undefined ? undefined : tensorLink(id, index)}
              title={`${name}\n${dtype}, ${byteSize(bytes)}, ${percent(bytes, root.value)}`}
              style={{ ...place(leaf), "--colour": seriesColour(dtypes.indexOf(dtype)) }}
            />
          );
        })}
      {root.children?.map((layer, key) => {
        const box = place(layer);
        return (
          box.width > 20 &&
          box.height > 20 && (
            <span key={key} style={box}>
              {labelFor(layer.data.name, box.width)}
              {box.width > 80 && box.height > 40 && <small>{byteSize(layer.value ?? 0)}</small>}
            </span>
          )
        );
      })}
    </div>
  );
}

export function Treemap({ model: { id, totals }, all }: { model: Model; all: Outcome<TensorList> }) {
  const types = Object.entries(totals.by_dtype).sort(([, a], [, b]) => b.bytes - a.bytes);
  return (
    <Card title="Bytes by layer and type">
      <div class="plot">
        <Await outcome={all} what="Listing the tensors">
          {({ tensors }) => <Boxes id={id} tensors={tensors} dtypes={types.map(([dtype]) => dtype)} />}
        </Await>
      </div>
      <footer>
        <Legend items={types.map(([dtype, { bytes }], rank) => [`${dtype} ${byteSize(bytes)}`, seriesColour(rank)])} />
      </footer>
    </Card>
  );
}
