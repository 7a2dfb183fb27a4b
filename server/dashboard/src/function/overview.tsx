// What is said of the function as a whole: its figures, findings and sources of divergence.
import type { Finding, Stage } from "@proto/analysis";
import { OccupancyLimit, type FunctionResult } from "@proto/report";
import * as Tabs from "@radix-ui/react-tabs";
import { memo, useState } from "react";
import { count, figure } from "../format";
import { describeMetric, metricNamed, METRICS } from "../metrics";
import { update } from "../route";
import { Badge, FindingText, groupByRule, Place, Stat } from "../ui/labels";
import { Empty } from "../ui/states";
import { NO_SELECTION, placeParams } from "./selection";

const FINDINGS_AT_FIRST = 5;

const LIMITS: Record<OccupancyLimit, string> = {
  [OccupancyLimit.UNSPECIFIED]: "",
  [OccupancyLimit.HARDWARE]: "the most that this GPU runs",
  [OccupancyLimit.VGPRS]: "limited by VGPRs",
  [OccupancyLimit.SGPRS]: "limited by SGPRs",
  [OccupancyLimit.LDS]: "limited by LDS",
  [OccupancyLimit.WORKGROUP_SIZE]: "limited by the workgroup's size",
  [OccupancyLimit.WAVES_PER_EU]: "limited by amdgpu-waves-per-eu",
};

export function KeyFigures({ result }: { result: FunctionResult }) {
  const { metrics, usesDynamicLds, usesDynamicStack } = result;
  const knowsLds = metrics?.occupancyWithDynamicLds !== undefined;
  const lacksLds = usesDynamicLds && !knowsLds;
  const outOf = (whole?: number) => `of ${figure(whole)}`;
  const notes = {
    [knowsLds ? "occupancy_with_dynamic_lds" : "occupancy"]: lacksLds
      ? "at most: its dynamic LDS is not known"
      : LIMITS[result.occupancyLimit],
    vgprs: metrics?.spilledVgprs ? `and ${figure(metrics.spilledVgprs)} spilled` : "",
    agprs: "",
    sgprs: metrics?.spilledSgprs ? `and ${figure(metrics.spilledSgprs)} spilled` : "",
    [knowsLds ? "lds_bytes_with_dynamic" : "lds_bytes"]: lacksLds ? "bytes and dynamic" : "bytes",
    scratch_bytes: usesDynamicStack ? "bytes or more" : "bytes",
    instructions: "",
    divergent_values: outOf(metrics?.values),
    divergent_branches: outOf(metrics?.branches),
  };
  return (
    <dl className="stats">
      {Object.entries(notes).map(([name, note]) => {
        const metric = metricNamed(name);
        const value = metric.read(metrics);
        return (
          value !== undefined && (
            <Stat
              key={name}
              label={metric.label}
              value={figure(value)}
              note={note}
              hint={describeMetric(metric)}
            />
          )
        );
      })}
    </dl>
  );
}

export function ValueLink({ name, stage }: { name: string; stage: Stage }) {
  const place = placeParams(name, stage);
  return place.value ? (
    <button className="link symbol" onClick={() => update({ ...NO_SELECTION, ...place })}>
      {name}
    </button>
  ) : null;
}

export function FindingEntry({ finding, withRule }: { finding: Finding; withRule?: boolean }) {
  const { rule, value, stage, loopDepth } = finding;
  const link = !withRule && !value.startsWith("@") && <ValueLink name={value} stage={stage} />;
  return (
    <li>
      {withRule && <Badge tone="warn">{rule}</Badge>} <FindingText finding={finding} link={link} />{" "}
      {loopDepth > 0 && <Badge>loop depth {loopDepth}</Badge>}
    </li>
  );
}

function FindingGroup({ rule, findings }: { rule: string; findings: Finding[] }) {
  const [shown, setShown] = useState(FINDINGS_AT_FIRST);
  return (
    <section>
      <h3>
        {rule} {findings.length > 1 && `×${figure(findings.length)}`}
      </h3>
      <ul className="plain">
        {findings.slice(0, shown).map((finding, index) => (
          <FindingEntry key={index} finding={finding} />
        ))}
      </ul>
      {findings.length > shown && (
        <button className="link" onClick={() => setShown(shown + 100)}>
          Show more
        </button>
      )}
    </section>
  );
}

function Sources({ result }: { result: FunctionResult }) {
  if (result.rootCauses.length === 0) return <Empty title="Nothing diverges" />;
  return (
    <ul className="plain">
      {result.rootCauses.map(({ source, values, branches, loads }, index) => (
        <li key={index}>
          {source && <ValueLink name={source.name} stage={source.stage} />}{" "}
          <Place location={source?.location} />
          <p>{source?.description}</p>
          <p className="muted">
            Makes {count(values, "value")}, {count(branches, "branch", "branches")} and{" "}
            {count(loads, "load")} divergent
          </p>
        </li>
      ))}
    </ul>
  );
}

export const Overview = memo(function Overview({
  result,
  tab,
}: {
  result: FunctionResult;
  tab: string;
}) {
  const { findings, metrics } = result;
  return (
    <Tabs.Root
      className="tabs"
      value={tab || (findings.length > 0 ? "findings" : "sources")}
      onValueChange={(next) => update({ tab: next })}
    >
      <Tabs.List aria-label="About the function">
        <Tabs.Trigger value="findings">Findings ({figure(findings.length)})</Tabs.Trigger>
        <Tabs.Trigger value="sources">Sources</Tabs.Trigger>
        <Tabs.Trigger value="metrics">Metrics</Tabs.Trigger>
      </Tabs.List>
      <Tabs.Content value="findings" className="sections">
        {findings.length === 0 && <Empty title="No findings" />}
        {groupByRule(findings).map(([rule, group]) => (
          <FindingGroup key={rule} rule={rule} findings={group} />
        ))}
      </Tabs.Content>
      <Tabs.Content value="sources" className="sections">
        <Sources result={result} />
      </Tabs.Content>
      <Tabs.Content value="metrics">
        <table>
          <tbody>
            {METRICS.filter((metric) => metric.read(metrics) !== undefined).map((metric) => (
              <tr key={metric.name} title={describeMetric(metric)}>
                <td>{metric.label}</td>
                <td className="number">{figure(metric.read(metrics))}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Tabs.Content>
    </Tabs.Root>
  );
});
