// The functions that a query finds. The server sorts and filters, and pages come as they are needed.
import type { QueryResponse_Row } from "@proto/history";
import { keepPreviousData, useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { useMemo } from "react";
import { call, queryKey, type Request } from "../api";
import { downloadCsv } from "../csv";
import { count, figure, shortCommit } from "../format";
import { describeMetric, METRICS, metricsIn, type Metric } from "../metrics";
import { functionHref, update, useRoute, type Route } from "../route";
import { MetricPicker } from "./controls";
import { Badge, groupByRule } from "./labels";
import { LongTable } from "./long_table";
import { Empty, Loaded, Panel, Problem } from "./states";

const PAGE_ROWS = 100;
const EXPORT_PAGE_ROWS = 10_000;
const DEFAULT_METRICS = [
  "sgprs",
  "vgprs",
  "scratch_bytes",
  "occupancy",
  "instructions",
  "divergent_branches",
];

function requestOf({ get }: Route, run: string) {
  const conditions = get("where").replace(/\s*([<>=!]+)\s*/g, "$1");
  const list = (text: string) => text.split(/[\s,]+/).filter(Boolean);
  return {
    project: get("project"),
    run: {
      name: run,
      only: { gpu: get("gpu"), toolchain: get("toolchain"), configuration: get("configuration") },
    },
    earlierRuns: /^\d{1,9}$/.test(get("earlier")) ? Number(get("earlier")) : 0,
    conditions: list(conditions),
    findings: list(get("finding")),
    name: get("name"),
    module: get("module"),
    opcode: get("opcode"),
    onlyFailed: get("failed") !== "",
    withUnreached: get("unreached") !== "",
    orderBy: get("sort"),
    descending: get("descending") !== "",
  } satisfies Request<"query">;
}

async function exportAll(request: ReturnType<typeof requestOf>) {
  const rows: QueryResponse_Row[] = [];
  let pageToken = "";
  do {
    const page = await call("query", { ...request, pageSize: EXPORT_PAGE_ROWS, pageToken });
    rows.push(...page.rows);
    pageToken = page.nextPageToken;
  } while (pageToken);
  const heading = ["run", "commit", "module", "function", "configuration", "error", "findings"];
  downloadCsv("functions.csv", [
    [...heading, ...METRICS.map(({ name }) => name)],
    ...rows.map(({ run, commit, id, function: result }) => [
      run,
      commit,
      id?.module,
      id?.function,
      id?.configuration,
      result?.error?.message,
      groupByRule(result?.findings ?? [])
        .map(([rule]) => rule)
        .join(" "),
      ...METRICS.map((metric) => metric.read(result?.metrics)),
    ]),
  ]);
}

function Sorter({ by, label, metric }: { by: string; label: string; metric?: Metric }) {
  const { get } = useRoute();
  const isActive = (get("sort") || "module") === by;
  const descending = get("descending") !== "";
  return (
    <th
      className={metric ? "number" : by}
      aria-sort={isActive ? (descending ? "descending" : "ascending") : undefined}
    >
      <button
        title={metric && describeMetric(metric)}
        onClick={() => update({ sort: by, descending: isActive ? !descending : !!metric })}
      >
        {label}
      </button>
    </th>
  );
}

function Remarks({ row: { function: result } }: { row: QueryResponse_Row }) {
  const groups = groupByRule(result?.findings ?? []);
  const words = groups.map(([rule, { length }]) => (length > 1 ? `${rule} ×${length}` : rule));
  return (
    <td className="remarks" title={result?.error?.message ?? words.join(", ")}>
      {result?.error && <Badge tone="bad">failed</Badge>}
      {words.map((text) => (
        <Badge key={text} tone="warn">
          {text}
        </Badge>
      ))}
    </td>
  );
}

/** The filters are the URL's. A new `version` says that the run has changed. */
export function FunctionTable({ run, version }: { run: string; version?: string }) {
  const route = useRoute();
  const request = requestOf(route, run);
  const query = useInfiniteQuery({
    queryKey: [...queryKey("query", request), version],
    queryFn: ({ pageParam, signal }) =>
      call("query", { ...request, pageSize: PAGE_ROWS, pageToken: pageParam }, signal),
    initialPageParam: "",
    getNextPageParam: (page) => page.nextPageToken || undefined,
    placeholderData: keepPreviousData,
    structuralSharing: false,
  });
  const rows = useMemo(() => query.data?.pages.flatMap((page) => page.rows) ?? [], [query.data]);
  const csv = useMutation({ mutationFn: () => exportAll(request) });
  const metrics = metricsIn(route.get("metrics"), DEFAULT_METRICS);
  const total = query.error ? undefined : query.data?.pages[0]?.totalRows;
  const spansRuns = request.earlierRuns > 0;

  const head = (
    <>
      <Sorter by="name" label="Function" />
      <Sorter by="module" label="Module" />
      <th className="configuration">Configuration</th>
      {spansRuns && <th className="commit">Last in</th>}
      {metrics.map((metric) => (
        <Sorter key={metric.name} by={metric.name} label={metric.label} metric={metric} />
      ))}
      <th className="remarks">Findings</th>
    </>
  );
  const cells = (row: QueryResponse_Row) => (
    <>
      <td title={row.function?.demangledName}>
        <a className="symbol" href={functionHref(request.project, row.run, row.id)}>
          {row.function?.demangledName || row.id?.function}
        </a>
      </td>
      <td title={row.id?.module}>{row.id?.module}</td>
      <td className="muted" title={row.id?.configuration}>
        {row.id?.configuration}
      </td>
      {spansRuns && (
        <td>
          <code>{shortCommit(row.commit) || `run ${String(row.run)}`}</code>
        </td>
      )}
      {metrics.map((metric) => {
        const value = metric.read(row.function?.metrics);
        return (
          <td key={metric.name} className={value ? "number" : "number muted"}>
            {figure(value)}
          </td>
        );
      })}
      <Remarks row={row} />
    </>
  );
  const loadMore = () => {
    if (query.hasNextPage && !query.isFetching) void query.fetchNextPage();
  };
  return (
    <Panel
      title={
        <span role="status">{total === undefined ? "Functions" : count(total, "function")}</span>
      }
      actions={
        <>
          <MetricPicker shown={metrics} />
          <button disabled={!total || csv.isPending} onClick={() => csv.mutate()}>
            {csv.isPending ? "Exporting…" : "Export CSV"}
          </button>
        </>
      }
    >
      {csv.error && <Problem title="The export failed" message={csv.error.message} />}
      <Loaded query={query} what="the functions">
        {() =>
          rows.length === 0 ? (
            <Empty title="No function matches">
              Loosen a filter, or include those not reached.
            </Empty>
          ) : (
            <LongTable
              key={JSON.stringify(request)}
              label="Functions"
              className="functions"
              head={head}
              rows={rows}
              rowHeight={34}
              onNearEnd={loadMore}
            >
              {cells}
            </LongTable>
          )
        }
      </Loaded>
    </Panel>
  );
}
