import { observable } from "./observable";

const KEY = "weighbridge-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export const theme = observable("");

function apply(): void {
  const name = localStorage.getItem(KEY) ?? systemTheme();
  document.documentElement.dataset.theme = name;
  theme.set(name);
}
systemIsDark.addEventListener("change", apply);
apply();

/** Switching to the system's theme means following the system again. */
export function toggleTheme(): void {
  const next = theme.value === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, next);
  apply();
}

/** A variable of the style sheet, for drawing on a canvas. */
export const themed = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

const SERIES_COLOURS = 8;
/** The colour of the nth of several kinds, in order of importance. */
export const seriesColour = (rank: number) =>
  rank >= 0 && rank < SERIES_COLOURS ? `var(--series-${rank})` : "var(--series-other)";
