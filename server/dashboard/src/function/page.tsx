import { Stage } from "@proto/analysis";
import type { StoredFunction } from "@proto/history";
import type { FunctionResult } from "@proto/report";
import { useMemo, type ReactNode } from "react";
import { useCall } from "../api";
import { sentence } from "../format";
import {
  functionHref,
  go,
  href,
  idOf,
  idParams,
  isSameId,
  update,
  useRoute,
  type Route,
} from "../route";
import { Segments } from "../ui/controls";
import { Place } from "../ui/labels";
import { RunName } from "../ui/runs";
import { Empty, Loaded, Page, Problem } from "../ui/states";
import { Explanation } from "./explanation";
import { FlowGraph } from "./flow_graph";
import { Listing } from "./listing";
import { KeyFigures, Overview } from "./overview";
import { IrPane, IsaPane, type Focus } from "./panes";
import { NO_SELECTION, ROW_KINDS, stageOf, STAGES } from "./selection";

const MAX_SIBLINGS = 300;

function focusOf({ get }: Route, listing: Listing): Focus {
  const kind = ROW_KINDS.find((each) => get(each) !== "");
  // A finding or a violation names a branch the way it names a value.
  const row = kind && (listing.find(kind, get(kind)) ?? listing.find("branch", get("value")));
  const line = Number(get("isa")) - 1;
  return {
    row,
    isaLine: line in listing.isa ? line : undefined,
    chain: row ? listing.chain(row) : [],
    links: listing.linksOf(row),
  };
}

function rulesByValue({ findings, listedStage }: FunctionResult) {
  const rules = new Map<string, string[]>();
  for (const { value, rule, stage } of findings) {
    if (stage === listedStage) rules.set(value, [...new Set(rules.get(value)).add(rule)]);
  }
  return rules;
}

interface WorkbenchProps {
  result: FunctionResult;
  /** Says why there is no outline, or no listing of the stage that is asked for. */
  pending: ReactNode;
  outlineProblem: string | undefined;
}

function Workbench({ result, pending, outlineProblem }: WorkbenchProps) {
  const route = useRoute();
  const listing = useMemo(() => new Listing(result), [result]);
  const rules = useMemo(() => rulesByValue(result), [result]);
  const { stage, param } = stageOf(route);
  const isMachineInput = result.stages[0]?.stage === Stage.MACHINE;
  const isListed = isMachineInput || result.listedStage === stage;
  const focus = useMemo(
    () => focusOf(isListed ? route : { ...route, get: () => "" }, listing),
    [route, listing, isListed],
  );
  const showsGraph = route.get("view") === "graph";
  const stages = (
    <Segments
      label="Stage"
      value={isMachineInput ? "machine" : param}
      choices={STAGES.slice(isMachineInput ? 2 : 0).map((each) => [each.param, each.label])}
      onChange={(next) => update({ ...NO_SELECTION, stage: next })}
    />
  );
  const views = (
    <Segments
      label="View"
      value={showsGraph ? "graph" : "isa"}
      choices={[
        ["isa", "ISA"],
        ["graph", "Control flow"],
      ]}
      onChange={(view) => update({ view })}
    />
  );
  const status = listing.linksInstructions
    ? "from the same IR instruction"
    : result.outline
      ? "from the same block: single instructions could not be traced"
      : `from the same block: ${outlineProblem ?? "tracing single instructions…"}`;
  return (
    <div className={showsGraph ? "workbench with-graph" : "workbench"}>
      {isListed ? (
        <IrPane key={stage} listing={listing} focus={focus} switcher={stages} rules={rules} />
      ) : (
        <section className="panel">
          <header>{stages}</header>
          {pending}
        </section>
      )}
      {showsGraph ? (
        <FlowGraph listing={listing} focus={focus} switcher={views} fallback={pending} />
      ) : (
        <IsaPane listing={listing} focus={focus} switcher={views} status={status} />
      )}
      <aside className="panel inspector" aria-label="Explanation">
        {focus.row ? (
          <Explanation row={focus.row} focus={focus} listing={listing} />
        ) : (
          <p className="hint">Select a value to see why it is divergent or uniform.</p>
        )}
        <Overview result={result} tab={route.get("tab")} />
      </aside>
    </div>
  );
}

/** Goes to another function of the same module. */
function Siblings({ stored: { run, id } }: { stored: StoredFunction }) {
  const query = useCall("query", {
    project: run?.project,
    run: { name: String(run?.id), only: { configuration: id?.configuration } },
    module: id?.module,
    withUnreached: !run?.project,
    pageSize: MAX_SIBLINGS,
  });
  const rows = query.data?.rows.filter((row) => row.id?.module === id?.module) ?? [];
  return (
    rows.length > 1 && (
      <select
        aria-label="Function"
        value={rows.findIndex((row) => isSameId(row.id, id))}
        onChange={({ target }) =>
          go(functionHref(run?.project ?? "", run?.id, rows[Number(target.value)]?.id))
        }
      >
        <option value={-1} hidden>
          Other functions
        </option>
        {rows.map((row, index) => (
          <option key={index} value={index}>
            {row.function?.demangledName}
          </option>
        ))}
      </select>
    )
  );
}

export function FunctionPage() {
  const route = useRoute();
  const project = route.get("project");
  const request = { project, run: { name: route.get("run") }, id: idOf(route) };
  const stored = useCall("getFunction", request);
  const outlined = useCall(
    "getFunction",
    { ...request, stage: stageOf(route).stage, withOutline: true },
    { enabled: stored.isSuccess },
  );
  const { run, id, module } = stored.data ?? {};
  const result = outlined.data?.module?.functions[0] ?? module?.functions[0];
  const title = result?.demangledName || request.id.function || "Function";
  const pending = (
    <Loaded query={outlined} what="this view, which is compiled on request">
      {() => <Empty title="The function did not get as far as this stage" />}
    </Loaded>
  );
  return (
    <Page
      fills
      title={title}
      heading={<span className="symbol">{title}</span>}
      details={
        run && (
          <>
            <RunName run={run} />
            <span>{id?.module}</span>
            <span>{id?.configuration}</span>
            {module?.target && <span>wave{module.target.waveSize}</span>}
            <Place location={result?.location} />
          </>
        )
      }
      actions={
        stored.data && (
          <>
            <Siblings stored={stored.data} />
            {project && (
              <a
                className="button"
                href={href("history", {
                  project,
                  branch: run?.branch,
                  ...idParams(id),
                  configuration: "",
                })}
              >
                History
              </a>
            )}
          </>
        )
      }
    >
      <Loaded query={stored} what="the function">
        {() =>
          result && (
            <>
              {result.error && (
                <Problem title="It does not compile" message={result.error.message} />
              )}
              {[...(module?.notes ?? []), ...result.notes]
                .slice(0, 3)
                .map(({ message, notWhatShips }) => (
                  <p
                    key={message}
                    className={notWhatShips ? "notice slim warn" : "notice slim info"}
                  >
                    {sentence(message)}
                  </p>
                ))}
              <KeyFigures result={result} />
              <Workbench
                key={JSON.stringify(request)}
                result={result}
                pending={pending}
                outlineProblem={outlined.error?.message}
              />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
