import {
  Comparison_Verdict as Verdict,
  FunctionChange_Kind as Kind,
  FunctionChange_KindSchema,
  MetricChange_Effect as Effect,
  type Comparison,
  type FunctionChange,
} from "@proto/comparison";
import type { Run } from "@proto/run";
import { useCall, type Request } from "../api";
import { count, enumWords, figure, sentence } from "../format";
import { useProject } from "../projects";
import { idOf, idParams, isSameId, update, useRoute, type Route } from "../route";
import { Flyout, Select, Text } from "../ui/controls";
import { Badge } from "../ui/labels";
import { CiLink, isRunning, RunName } from "../ui/runs";
import { Loaded, Page, Panel } from "../ui/states";
import { ChangeDetails } from "./change";
import { Totals } from "./totals";

const LISTED = 100;
const SIDES = ["before", "after"] as const;

function requestOf({ get }: Route) {
  const [before, after] = SIDES.map((side) => ({
    name: get(side),
    only: {
      gpu: get("gpu"),
      toolchain: get(`${side}_toolchain`),
      globalIsel: get(`${side}_selector`) ? get(`${side}_selector`) === "global" : undefined,
    },
  }));
  return { project: get("project"), before, after } satisfies Request<"compare">;
}

function Chooser() {
  const project = useProject(useRoute().get("project"));
  return (
    <Flyout label="Choose what to compare…">
      <div className="chooser">
        {SIDES.map((side) => (
          <fieldset key={side} className="stack">
            <legend>{side === "before" ? "Before" : "After"}</legend>
            <Text
              label="Branch, commit or run"
              param={side}
              placeholder={side === "before" ? "The baseline" : project?.mainBranch}
              suggestions={project?.branches}
            />
            <Text label="Toolchain" param={`${side}_toolchain`} placeholder="All" />
            <Select
              label="Selector"
              param={`${side}_selector`}
              choices={[
                ["", "Both"],
                ["dag", "SelectionDAG"],
                ["global", "GlobalISel"],
              ]}
            />
          </fieldset>
        ))}
        <Text label="GPU" param="gpu" placeholder="All" />
      </div>
    </Flyout>
  );
}

function Side({ label, run }: { label: string; run: Run | undefined }) {
  return (
    <div className="row">
      <span className="side">{label}</span>
      {run ? <RunName run={run} /> : <span className="muted">No baseline</span>}
      {run?.branch && <span className="muted">{run.branch}</span>}
      <span className="clipped">{run?.subject}</span>
      {run && <CiLink run={run} />}
    </div>
  );
}

function Summary({ comparison }: { comparison: Comparison }) {
  const { verdict, counts, obstacles, baselineReason } = comparison;
  const [tone, title] =
    verdict === Verdict.PASS
      ? ["good", "✓ Passes the gate"]
      : verdict === Verdict.REGRESSION
        ? ["bad", `✕ Fails the gate: ${count(counts?.violations ?? 0, "violation")}`]
        : ["warn", "? Inconclusive"];
  const others = Object.entries({
    added: counts?.added,
    removed: counts?.removed,
    "newly failing": counts?.newlyFailing,
    "still failing": counts?.stillFailing,
    "no longer failing": counts?.fixed,
  }).flatMap(([words, number]) => (number ? [`, ${figure(number)} ${words}`] : []));
  return (
    <div className={`notice verdict ${tone}`}>
      <div>
        <strong>{title}</strong>
        {comparison.before && (
          <p>
            {figure(counts?.changed)} of {count(counts?.compared ?? 0, "function")} changed{others}.
          </p>
        )}
        {obstacles.map((obstacle) => (
          <p key={obstacle}>{sentence(obstacle)}</p>
        ))}
      </div>
      <div>
        <Side label="Before" run={comparison.before} />
        <Side label="After" run={comparison.after} />
        {baselineReason && <p className="muted">Baseline: {baselineReason}</p>}
      </div>
    </div>
  );
}

function Outcome({ change }: { change: FunctionChange }) {
  if (change.violations.length > 0) return <Badge tone="bad">fails</Badge>;
  if (change.kind !== Kind.CHANGED) {
    return <Badge>{enumWords(FunctionChange_KindSchema, change.kind)}</Badge>;
  }
  const has = (effect: Effect) => change.metrics.some((metric) => metric.effect === effect);
  if (has(Effect.HURT)) return <Badge tone="warn">{has(Effect.HELPED) ? "mixed" : "hurt"}</Badge>;
  return has(Effect.HELPED) ? <Badge tone="good">helped</Badge> : <Badge>changed</Badge>;
}

interface Props {
  request: ReturnType<typeof requestOf>;
  comparison: Comparison;
}

function Functions({ request, comparison }: Props) {
  const route = useRoute();
  const { functions, unlistedFunctions } = comparison;
  const wanted = idOf(route);
  const listed = functions.find(({ id }) => isSameId(id, wanted));
  const isUnlisted = !listed && wanted.module !== "" && unlistedFunctions > 0;
  const unlisted = useCall("compare", { ...request, only: wanted }, { enabled: isUnlisted });
  const selected = listed ?? (isUnlisted ? unlisted.data?.functions[0] : functions[0]);
  return (
    <div className="master-detail">
      <Panel title="Functions that changed">
        <ul className="master">
          {functions.map((change, index) => (
            <li key={index}>
              <button
                aria-current={change === selected}
                onClick={() => update(idParams(change.id))}
              >
                <span className="symbol clipped">{change.demangledName || change.id?.module}</span>
                <Outcome change={change} />
                <small className="clipped">
                  {change.id?.configuration} · {change.id?.module}
                </small>
              </button>
            </li>
          ))}
        </ul>
        {unlistedFunctions > 0 && (
          <footer>
            <button
              className="link"
              onClick={() => update({ limit: functions.length + 5 * LISTED })}
            >
              Show more ({figure(unlistedFunctions)} left)
            </button>
          </footer>
        )}
      </Panel>
      {selected && (
        <ChangeDetails
          key={JSON.stringify(idParams(selected.id))}
          request={request}
          comparison={comparison}
          change={selected}
        />
      )}
    </div>
  );
}

/** What fails the gate comes first. Otherwise the totals say more than any one function. */
function Contents({ request, comparison }: Props) {
  const { totals, functions, counts } = comparison;
  const parts = [
    totals.length > 0 && <Totals key="totals" totals={totals} compared={counts?.compared ?? 0} />,
    functions.length > 0 && <Functions key="functions" request={request} comparison={comparison} />,
  ];
  return (
    <>
      <Summary comparison={comparison} />
      {counts?.violations ? parts.reverse() : parts}
    </>
  );
}

export function ComparePage() {
  const route = useRoute();
  const request = requestOf(route);
  const limit = route.get("limit");
  const query = useCall(
    "compare",
    { ...request, maxFunctions: /^\d{1,6}$/.test(limit) ? Number(limit) : LISTED },
    { keepPrevious: true, poll: ({ before, after }) => [before, after].some(isRunning) && 1000 },
  );
  return (
    <Page title="Comparison" actions={<Chooser />}>
      <Loaded query={query} what="the comparison">
        {(comparison) => <Contents request={request} comparison={comparison} />}
      </Loaded>
    </Page>
  );
}
