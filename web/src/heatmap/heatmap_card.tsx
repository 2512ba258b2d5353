import type { ComponentChildren } from "preact";
import type { Query } from "../api/client";
import { setQuery, useQuery } from "../route";
import { Card, Select } from "../ui/controls";
import { grouped } from "../ui/format";
import { Empty } from "../ui/states";
import { Heatmap } from "./heatmap";
import { matrixOf, parseSlice, type Slice, sliceText } from "./matrix";

export const useSlice = (shape: number[]) => parseSlice(useQuery("slice")[0], shape);

function SlicePicker({ shape, slice }: { shape: number[]; slice: Slice }) {
  const fix = (axis: number, input: HTMLInputElement) => {
    if (!input.reportValidity()) return;
    const index = input.value === "" ? null : input.valueAsNumber;
    setQuery({
      slice: sliceText(slice.map((old, each) => (each === axis ? index : old))),
      view: undefined,
      at: undefined,
    });
  };
  return (
    <div class="slice" role="group" aria-label="Slice">
      <span class="note">Slice</span>
      {shape.map((size, axis) => (
        <input
          key={axis}
          type="number"
          min={0}
          max={size - 1}
          placeholder="all"
          aria-label={`Index on axis ${axis}`}
          title={`Axis ${axis}: an index from 0 to ${size - 1}, or empty for all`}
          value={slice[axis] ?? ""}
          onInput={(event) => fix(axis, event.currentTarget)}
        />
      ))}
    </div>
  );
}

interface HeatmapCardProps {
  title: string;
  url: string;
  query?: Query;
  shape: number[];
  /** Magnitudes that the darkest colours may stand for, the default first. Without one it is the largest in view. */
  ranges: { name: string; text: string; range?: number }[];
  tools?: ComponentChildren;
  children?: ComponentChildren;
}

export function HeatmapCard({ title, url, query = {}, shape, ranges, tools, children }: HeatmapCardProps) {
  const slice = useSlice(shape);
  const matrix = matrixOf(shape, slice);
  const [reduce, setReduce] = useQuery("reduce", "absmax");
  const [colours, setColours] = useQuery("colours", ranges[0]?.name);
  const { name: shown = "", range } = ranges.find(({ name }) => name === colours) ?? ranges[0] ?? {};
  const reductions: [string, string][] = [
    ["absmax", "Pixel: largest value"],
    ["mean", "Pixel: mean"],
  ];
  return (
    <Card
      title={title}
      note={`${grouped(matrix.rows)} × ${grouped(matrix.columns)}`}
      tools={
        <>
          {shape.length > 1 && <SlicePicker shape={shape} slice={slice} />}
          <Select label="What a pixel shows" value={reduce} options={reductions} onChange={setReduce} />
          <Select
            label="Colour range"
            value={shown}
            options={ranges.map(({ name, text }) => [name, `Colours: ${text}`])}
            onChange={setColours}
          />
          {tools}
        </>
      }
    >
      {children}
      {matrix.rows * matrix.columns > 0 ? (
        <Heatmap source={{ url, query, matrix }} colouring={{ reduce, range }} />
      ) : (
        <Empty>There are no values to draw.</Empty>
      )}
    </Card>
  );
}
