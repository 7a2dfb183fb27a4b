// Small pieces of text with a meaning. None of them says anything by colour alone.
import type { Finding, Location } from "@proto/analysis";
import type { ReactNode } from "react";
import { age, fileAndLine, figure } from "../format";
import { effectOf, type Metric } from "../metrics";
import { IR_TOKEN } from "./code";

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Place({ location }: { location: Location | undefined }) {
  const place = fileAndLine(location);
  return (
    place && (
      <span className="place" title={place}>
        {place}
      </span>
    )
  );
}

export function When({ seconds }: { seconds: bigint }) {
  const date = new Date(Number(seconds) * 1000);
  return (
    <time dateTime={date.toISOString()} title={date.toString()}>
      {age((Date.now() - date.getTime()) / 1000)}
    </time>
  );
}

interface ChangeProps {
  metric: Metric;
  before: number | undefined;
  after: number | undefined;
}

/** "+12 (3.1%) worse". */
export function Change({ metric, before, after }: ChangeProps) {
  if (before === undefined || after === undefined) {
    return <span className="muted">{after === undefined ? "now unknown" : "was unknown"}</span>;
  }
  if (before === after) return <span className="muted">same</span>;
  const size = Math.abs(after - before);
  const percent = (100 * size) / before;
  const effect = effectOf(metric, after - before);
  return (
    <span className={`change ${effect ?? ""}`}>
      {after > before ? "+" : "−"}
      {figure(size)}
      {before > 0 && ` (${percent < 0.1 ? "<0.1" : percent.toFixed(percent < 10 ? 1 : 0)}%)`}
      {effect && <small> {effect}</small>}
    </span>
  );
}

/** A finding's message, with `link` in place of its value, or before it if it names none. */
export function FindingText({ finding, link }: { finding: Finding; link: ReactNode }) {
  const { message, value, location } = finding;
  const parts = message.split(IR_TOKEN);
  const at = link ? parts.indexOf(value) : -1;
  return (
    <>
      {at < 0 ? (
        <>
          {link} {message}
        </>
      ) : (
        <>
          {parts.slice(0, at).join("")}
          {link}
          {parts.slice(at + 1).join("")}
        </>
      )}{" "}
      <Place location={location} />
    </>
  );
}

export function groupByRule(findings: Finding[]): [string, Finding[]][] {
  const groups = new Map<string, Finding[]>();
  for (const finding of findings) {
    const group = groups.get(finding.rule);
    if (group) group.push(finding);
    else groups.set(finding.rule, [finding]);
  }
  return [...groups];
}

export function Stat(props: { label: string; value: ReactNode; note?: ReactNode; hint?: string }) {
  return (
    <div className="stat" title={props.hint}>
      <dt>{props.label}</dt>
      <dd>
        {props.value}
        {props.note && <small> {props.note}</small>}
      </dd>
    </div>
  );
}
