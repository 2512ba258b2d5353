import { readFileSync } from "node:fs";
import { join } from "node:path";

export const SAMPLE = readFileSync(join(__dirname, "../../samples/sample.tflite"));
export const HOSTILE_NAME = "<img src=x onerror=alert(1)>";

export interface Tensor {
  shape: number[];
  values: Float32Array;
}

/** A float32 tensor whose value at each row-major offset is given. By default they are spread over -1 to 1. */
export function tensor(
  shape: number[],
  valueAt = (offset: number) => Math.sin(offset * offset + shape.length),
): Tensor {
  const length = shape.reduce((product, size) => product * size, 1);
  return { shape, values: new Float32Array(length).map((_, offset) => valueAt(offset)) };
}

export function changed({ shape, values }: Tensor, offset: number, value: number): Tensor {
  return tensor(shape, (each) => (each === offset ? value : (values[each] ?? 0)));
}

export function safetensors(tensors: Record<string, Tensor>, metadata: Record<string, string> = {}): Buffer {
  let end = 0;
  const entries = Object.entries(tensors).map(
    ([name, { shape, values }]) =>
      [name, { dtype: "F32", shape, data_offsets: [end, (end += values.byteLength)] }] as const,
  );
  const header = Buffer.from(JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) }));
  const parts = [
    BigUint64Array.of(BigInt(header.length)),
    header,
    ...Object.values(tensors).map(({ values }) => values),
  ];
  return Buffer.concat(parts.map(({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength)));
}
