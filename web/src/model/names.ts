// What the names of tensors say about layers.

// The number of "layers.3." or "block3/", and not of "MobilenetV2/".
const LAYER_NUMBER = /(?<![A-Z\d])\d+(?=[./])/;

/** "model.layers.3" of "model.layers.3.mlp.up.weight"; without a number, all but the last part. */
export function layerOf(name: string): string {
  const number = LAYER_NUMBER.exec(name);
  return number ? name.slice(0, number.index + number[0].length) : name.replace(/[./][^./]*$/, "");
}

/** The same tensor of every layer: "model.layers.*.mlp.up.weight". */
export const familyOf = (name: string) => name.replace(LAYER_NUMBER, "*");

/** What the user types is a glob if it has a wildcard, and else any part of a name, in either case. */
export function globFor(search: string): string {
  if (!search || /[*?]/.test(search)) return search;
  const letters = search
    .replace(/[[\]\\]/g, "\\$&")
    .replace(/[a-z]/gi, (x) => `[${x.toLowerCase()}${x.toUpperCase()}]`);
  return `*${letters}*`;
}

export function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
