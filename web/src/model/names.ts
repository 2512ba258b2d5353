// What the names of tensors say about layers.

/** "model.layers.3" of "model.layers.3.mlp.up.weight"; without a number, all but the last part. */
export function layerOf(name: string): string {
  return /^(.*?\d+)[./]/.exec(name)?.[1] ?? name.replace(/[./][^./]*$/, "");
}

/** The same tensor of every layer: "model.layers.*.mlp.up.weight". */
export const familyOf = (name: string) => name.replace(/\d+(?=[./])/, "*");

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
