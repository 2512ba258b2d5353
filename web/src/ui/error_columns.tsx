// The columns of every table that lists a measured error.

import type { MeasuredError } from "../api/types";
import { compact, decibels, exact, short, toNumber } from "./format";
import type { ListColumn } from "./table";

const FULL_METER_DB = 60;

/** A value that became NaN or infinite is worse than any SQNR. */
export const qualityOf = (error: MeasuredError) => (error.nonfinite_changed ? -Infinity : toNumber(error.sqnr_db));

export function cosineText({ cosine }: MeasuredError): string {
  return typeof cosine === "number" ? cosine.toFixed(6).replace("-", "−") : short(cosine);
}

function Sqnr({ error }: { error: MeasuredError }) {
  const share = Math.max(0, Math.min(toNumber(error.sqnr_db) / FULL_METER_DB, 1)) || 0;
  if (error.nonfinite_changed)
    return (
      <b class="badge error" title={`Over the other values: ${decibels(error.sqnr_db)}`}>
        {compact(error.nonfinite_changed)} non-finite
      </b>
    );
  return (
    <>
      <span class="meter" style={{ "--share": `${100 * share}%` }} />
      <span class="decibels">{decibels(error.sqnr_db)}</span>
    </>
  );
}

export const SQNR_COLUMN: ListColumn<MeasuredError> = {
  title: "SQNR",
  key: "sqnr",
  width: 170,
  numeric: true,
  rank: qualityOf,
  cell: (error) => <Sqnr error={error} />,
};

const measure = (key: "rmse" | "max_error", title: string): ListColumn<MeasuredError> => ({
  title,
  key,
  width: 96,
  numeric: true,
  rank: (error) => toNumber(error[key]),
  cell: (error) => <span title={exact(error[key])}>{short(error[key])}</span>,
});

export const ERROR_COLUMNS: ListColumn<MeasuredError>[] = [
  SQNR_COLUMN,
  measure("rmse", "RMSE"),
  measure("max_error", "Max error"),
  {
    title: "Cosine",
    key: "cosine",
    width: 100,
    numeric: true,
    rank: ({ cosine }) => toNumber(cosine),
    cell: cosineText,
  },
];
