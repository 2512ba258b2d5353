/** Multiples of 1, 2 or 5 times a power of ten, from `from` to `to` and at least `leastStep` apart. */
export function roundTicks(from: number, to: number, leastStep: number): number[] {
  const power = 10 ** Math.floor(Math.log10(leastStep));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= leastStep) ?? 10);
  const first = Math.ceil(from / step);
  const length = Math.floor(to / step) - first + 1;
  return Number.isFinite(length) ? Array.from({ length }, (_, place) => (first + place) * step) : [];
}
