// What a history says of each run, arranged for the charts and for the list of changes.
import type { History } from "@proto/history";
import type { Run } from "@proto/run";
import type { Metric } from "../metrics";
import { href, idParams, type Id } from "../route";

export interface Step {
  before: number;
  after: number;
  /** The index of the run that had `before`. */
  from: number;
}

/** One metric of one series. */
export interface Line {
  label: string;
  id: Id | undefined;
  metric: Metric;
  /** For each run. */
  values: (number | null)[];
  /** By the index of the run in which the value changed. */
  steps: Map<number, Step>;
}

export function linesOf({ runs, series }: History, metric: Metric): Line[] {
  const spansModules = new Set(series.map(({ id }) => id?.module)).size > 1;
  return series.map(({ id, points }) => {
    const values = new Array<number | null>(runs.length).fill(null);
    const steps = new Map<number, Step>();
    let last: Omit<Step, "after"> | undefined;
    for (const { run, metrics } of points) {
      const value = metric.read(metrics);
      if (value === undefined) continue;
      values[run] = value;
      if (last && last.before !== value) steps.set(run, { ...last, after: value });
      last = { before: value, from: run };
    }
    const label = [spansModules && id?.module, id?.configuration].filter(Boolean).join(" ");
    return { label, id, metric, values, steps };
  });
}

/** The comparison that explains `lines` at a run. The first run has none, and opens itself. */
export function stepHref(runs: Run[], index: number, lines: Line[]): string {
  const line = lines.find(({ steps }) => steps.has(index));
  const before = runs[line?.steps.get(index)?.from ?? index - 1];
  const { project, id: after } = runs[index] ?? {};
  if (!before) return href("run", { project, run: after });
  const only = line?.id?.function ? idParams(line.id) : {};
  return href("compare", { project, before: before.id, after, ...only });
}
