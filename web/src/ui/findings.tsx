import { useState } from "preact/hooks";
import type { Finding, Verdict } from "../api/types";
import { counted, grouped } from "./format";

const SEVERITIES = ["error", "warning", "note"] as const;
const SHOWN_AT_FIRST = 4;
const SHOWN_PER_STEP = 100;

export function VerdictNote({ verdict: { passed, findings } }: { verdict: Verdict }) {
  const counts = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count ? [counted(count, severity)] : [];
  });
  return (
    <>
      <strong class={`badge ${passed ? "passed" : "error"}`}>{passed ? "Passed" : "Failed"}</strong>
      {counts.join(" · ") || "Nothing found"}
    </>
  );
}

interface FindingsProps {
  findings: Finding[];
  linkTo: (finding: Finding) => string | undefined;
}

/** The gravest first. */
export function Findings({ findings, linkTo }: FindingsProps) {
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  const ordered = SEVERITIES.flatMap((severity) => findings.filter((finding) => finding.severity === severity));
  if (!ordered.length) return null;
  return (
    <ul class="findings">
      {ordered.slice(0, shown).map((finding, key) => (
        <li key={key}>
          <span class={`severity ${finding.severity}`}>{finding.severity}</span>
          <p>
            {finding.tensor !== null && (
              <a href={linkTo(finding)}>
                {finding.tensor}
                {finding.position?.length ? ` [${finding.position.join(", ")}]` : ""}
              </a>
            )}
            {finding.message}
          </p>
          <code>{finding.rule}</code>
        </li>
      ))}
      {ordered.length > shown && (
        <li>
          <button class="link" onClick={() => setShown(shown + SHOWN_PER_STEP)}>
            Show more ({grouped(ordered.length - shown)} left)
          </button>
        </li>
      )}
    </ul>
  );
}
