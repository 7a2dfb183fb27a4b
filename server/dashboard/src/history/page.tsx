import type { History } from "@proto/history";
import type { Run } from "@proto/run";
import { useMemo } from "react";
import { useCall } from "../api";
import { count, figure, shortCommit } from "../format";
import { metricsIn } from "../metrics";
import { axesOf, useProject } from "../projects";
import { idOf, useRoute } from "../route";
import { MetricPicker, Select, Text } from "../ui/controls";
import { Change, When } from "../ui/labels";
import { LongTable } from "../ui/long_table";
import { Empty, Loaded, Page, Panel } from "../ui/states";
import { linesOf, stepHref, type Line } from "./changes";
import { Chart } from "./chart";

const DEFAULT_METRICS = ["vgprs", "occupancy", "instructions", "divergent_branches"];

function Changes({ runs, lines }: { runs: Run[]; lines: Line[] }) {
  const rows = useMemo(
    () =>
      lines
        .flatMap((line) => [...line.steps].map(([index, step]) => ({ line, index, step })))
        .sort((a, b) => b.index - a.index),
    [lines],
  );
  const head = (
    <>
      <th>Commit</th>
      <th>Submitted</th>
      <th>Configuration</th>
      <th>Metric</th>
      <th className="number">Before</th>
      <th className="number">After</th>
      <th>Change</th>
    </>
  );
  return (
    <Panel title={`${count(rows.length, "change")} in ${count(runs.length, "run")}`}>
      {rows.length === 0 ? (
        <Empty title="These metrics have not moved" />
      ) : (
        <LongTable label="Changes" className="changes" head={head} rows={rows} rowHeight={34}>
          {({ line, index, step }) => {
            const { commit = "", subject, id, createdAt = 0n } = runs[index] ?? {};
            return (
              <>
                <td className="grows" title={subject}>
                  <a href={stepHref(runs, index, [line])}>
                    <code>{shortCommit(commit) || `run ${String(id)}`}</code> {subject}
                  </a>
                </td>
                <td className="muted">
                  <When seconds={createdAt} />
                </td>
                <td className="muted">{line.label}</td>
                <td>{line.metric.label}</td>
                <td className="number">{figure(step.before)}</td>
                <td className="number">{figure(step.after)}</td>
                <td>
                  <Change metric={line.metric} {...step} />
                </td>
              </>
            );
          }}
        </LongTable>
      )}
    </Panel>
  );
}

function Charts({ history, names }: { history: History; names: string }) {
  const { charts, lines } = useMemo(() => {
    const charts = metricsIn(names, DEFAULT_METRICS).map((metric) => ({
      metric,
      lines: linesOf(history, metric),
    }));
    return { charts, lines: charts.flatMap((chart) => chart.lines) };
  }, [history, names]);
  if (history.series.length === 0) {
    return (
      <Empty title="There is no history to show">
        No complete run on this branch matches. A function goes by its whole name.
      </Empty>
    );
  }
  return (
    <>
      <div className="charts">
        {charts.map((chart) => (
          <Chart key={chart.metric.name} runs={history.runs} {...chart} />
        ))}
      </div>
      <Changes runs={history.runs} lines={lines} />
    </>
  );
}

export function HistoryPage() {
  const route = useRoute();
  const { get } = route;
  const project = get("project");
  const id = idOf(route);
  const { branches = [], mainBranch = "Main branch" } = useProject(project) ?? {};
  const metrics = metricsIn(get("metrics"), DEFAULT_METRICS);
  const name = get("branch");
  const query = useCall(
    "getHistory",
    {
      project,
      run: { name, only: { gpu: get("gpu"), toolchain: get("toolchain") } },
      id,
      metrics: metrics.map((metric) => metric.name),
      maxRuns: /^\d{1,6}$/.test(get("runs")) ? Number(get("runs")) : 0,
    },
    { keepPrevious: true },
  );
  const latest = useCall("getRun", { project, run: { name } }).data;
  const { gpus, toolchains } = axesOf(latest?.totals.map((each) => each.configuration) ?? []);
  const matches = useCall(
    "query",
    { project, run: { name }, name: id.function, pageSize: 20 },
    { enabled: id.function !== "", keepPrevious: true },
  );
  const suggestions = [...new Set(matches.data?.rows.map((row) => row.id?.function ?? ""))];
  return (
    <Page
      title={id.function ? `History of ${id.function}` : "History of the project's totals"}
      details="A dot marks a change. Click it to see that commit's comparison."
    >
      <div className="filters">
        <Select
          label="Branch"
          param="branch"
          choices={[["", mainBranch], ...branches.filter((each) => each !== mainBranch)]}
        />
        <Text
          label="Function"
          param="function"
          placeholder="All, summed"
          suggestions={suggestions}
        />
        {(id.function || id.module) && <Text label="Module" param="module" placeholder="Any" />}
        <Select label="GPU" param="gpu" choices={[["", "All"], ...gpus]} />
        <Select label="Toolchain" param="toolchain" choices={[["", "All"], ...toolchains]} />
        <Select
          label="Runs"
          param="runs"
          choices={[
            ["30", "Last 30"],
            ["100", "Last 100"],
            ["", "Last 1,000"],
          ]}
        />
        <span className="spacer" />
        <MetricPicker shown={metrics} />
      </div>
      <Loaded query={query} what="the history">
        {(history) => <Charts history={history} names={get("metrics")} />}
      </Loaded>
    </Page>
  );
}
