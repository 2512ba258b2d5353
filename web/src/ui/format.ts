import type { Json, Numeric } from "../api/types";

const ABSENT = "–";
const SPECIAL: Record<string, string> = { NaN: "NaN", Infinity: "∞", "-Infinity": "−∞" };
const grouping = new Intl.NumberFormat("en");

const withMinus = (text: string) => text.replaceAll("-", "−");

export const grouped = (count: number) => grouping.format(count);
export const counted = (count: number, noun: string) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
export const shapeText = (shape: number[]) => (shape.length ? shape.join(" × ") : "scalar");
export const jsonText = (value: Json) => (typeof value === "string" ? value : JSON.stringify(value));

/** NaN for a value that is absent. */
export const toNumber = (value: Numeric | null | undefined) => Number(value ?? NaN);

/** Rounded to significant digits, for tables and axes. */
export function short(value: Numeric | null | undefined, digits = 4): string {
  if (value === null || value === undefined) return ABSENT;
  const number = Number(value);
  const size = Math.abs(number);
  if (!Number.isFinite(number)) return SPECIAL[String(number)] ?? ABSENT;
  if (size < 1e6 && (Number.isInteger(number) || size >= 10 ** digits)) return withMinus(number.toFixed());
  if (size >= 1e-3 && size < 10 ** digits - 0.5) return withMinus(number.toPrecision(digits));
  return withMinus(number.toExponential(digits - 2).replace("e+", "e"));
}

/** For an axis, whose ticks are round numbers but for the error of adding them up. */
export function tickText(value: number): string {
  const round = Number(value.toPrecision(12));
  const size = Math.abs(round);
  return withMinus(size && (size < 1e-4 || size >= 1e7) ? round.toExponential().replace("e+", "e") : String(round));
}

/** With every digit that the server sent. */
export const exact = (value: Numeric | null | undefined) =>
  value === null || value === undefined ? ABSENT : (SPECIAL[value] ?? withMinus(String(value)));

function inUnits(amount: number, step: number, units: string[]): string {
  let unit = 0;
  for (; amount >= 999.5 && unit < units.length - 1; unit++) amount /= step;
  return `${unit ? amount.toPrecision(3) : amount}${units[unit] ?? ""}`;
}

export const byteSize = (bytes: number) => inUnits(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
export const compact = (count: number) => inUnits(count, 1000, ["", "k", "M", "B", "T"]);

/** Never rounds some to none, or most to all. */
export function percent(part: number, whole = 1): string {
  if (!part || !whole) return "0%";
  const share = (100 * part) / whole;
  if (share < 0.01) return "<0.01%";
  if (share > 99.9 && share < 100) return ">99.9%";
  return `${share.toFixed(share < 1 ? 2 : share === 100 ? 0 : 1)}%`;
}

export function decibels(value: Numeric | null | undefined): string {
  const number = toNumber(value);
  return number === Infinity ? "exact" : Number.isFinite(number) ? `${withMinus(number.toFixed(1))} dB` : short(value);
}

const collator = new Intl.Collator("en", { numeric: true });
export const naturalOrder = (a: string, b: string) => collator.compare(a, b);
