// The metric registry, read from the options in metrics.proto.
import { getOption } from "@bufbuild/protobuf";
import { Better, metric, MetricsSchema, type Metrics } from "@proto/metrics";

export interface Metric {
  name: string;
  label: string;
  unit: string;
  better: Better;
  read: (metrics: Metrics | undefined) => number | undefined;
}

export const METRICS: Metric[] = MetricsSchema.fields.map((field) => {
  const { label, unit, better } = getOption(field, metric);
  const read = (metrics?: Metrics) =>
    (metrics as Record<string, number | undefined> | undefined)?.[field.localName];
  return { name: field.name, label, unit, better, read };
});

/** A name that the registry lacks stands for itself, and has no values. */
export function metricNamed(name: string): Metric {
  return (
    METRICS.find((each) => each.name === name) ?? {
      name,
      label: name,
      unit: "",
      better: Better.UNSPECIFIED,
      read: () => undefined,
    }
  );
}

/** The metrics of a URL's comma-separated list, or else `defaults`. */
export function metricsIn(list: string, defaults: string[]): Metric[] {
  const named = METRICS.filter(({ name }) => list.split(",").includes(name));
  return named.length > 0 ? named : METRICS.filter(({ name }) => defaults.includes(name));
}

export function effectOf({ better }: Metric, change: number): "better" | "worse" | undefined {
  if (better === Better.UNSPECIFIED || change === 0) return undefined;
  return change < 0 === (better === Better.LOWER) ? "better" : "worse";
}

export function describeMetric({ unit, better }: Metric): string {
  if (better === Better.UNSPECIFIED) return unit;
  return `${unit}, ${better === Better.LOWER ? "lower" : "higher"} is better`;
}
