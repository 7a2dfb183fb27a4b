// All that a comparison says of one function.
import { Uniformity, type Finding } from "@proto/analysis";
import {
  FunctionChange_Kind as Kind,
  type Comparison,
  type FunctionChange,
} from "@proto/comparison";
import type { Run } from "@proto/run";
import { useState, type ReactNode } from "react";
import { useCall, type Request } from "../api";
import { figure } from "../format";
import { placeParams } from "../function/selection";
import { metricNamed } from "../metrics";
import { functionHref, href, idParams, isSameId, useRoute, type Id, type Params } from "../route";
import { Check } from "../ui/controls";
import { Badge, Change, FindingText, Place } from "../ui/labels";
import { RegressionList } from "../ui/regressions";
import { Empty, Loaded, Panel, Problem } from "../ui/states";
import { IsaDiff } from "./isa_diff";

const AT_FIRST = 4;
const WHOLE_FUNCTION_LINES = 10_000_000;

function Entries({ title, children }: { title: string; children: ReactNode[] }) {
  const [isOpen, setOpen] = useState(false);
  if (children.length === 0) return null;
  const folds = !isOpen && children.length > AT_FIRST + 1;
  return (
    <section>
      <h3>{title}</h3>
      <ul className="plain">{folds ? children.slice(0, AT_FIRST) : children}</ul>
      {folds && (
        <button className="link" onClick={() => setOpen(true)}>
          Show all {figure(children.length)}
        </button>
      )}
    </section>
  );
}

function Metrics({ change }: { change: FunctionChange }) {
  return (
    <section>
      <h3>Metrics that moved</h3>
      <ul className="plain moved">
        {change.metrics.map(({ metric: name, before, after }) => (
          <li key={name}>
            <span>{metricNamed(name).label}</span>
            <span className="number">
              {figure(before)} → {figure(after)}
            </span>
            <Change metric={metricNamed(name)} before={before} after={after} />
          </li>
        ))}
      </ul>
    </section>
  );
}

function Recorded({ run, id }: { run: Run; id: Id | undefined }) {
  const request = { project: run.project, badRun: run.id, withClosed: true };
  const all = useCall("listRegressions", request).data?.regressions ?? [];
  const regressions = all.filter((regression) => isSameId(regression.function, id));
  return (
    regressions.length > 0 && (
      <section>
        <h3>Recorded on the main branch</h3>
        <RegressionList regressions={regressions} atFirst={AT_FIRST} isBrief />
      </section>
    )
  );
}

interface Props {
  request: Request<"compare">;
  comparison: Comparison;
  change: FunctionChange;
}

export function ChangeDetails({ request, comparison, change }: Props) {
  const { get } = useRoute();
  const project = get("project");
  const ignoreRegisters = get("exact") === "";
  const detailed = useCall("compare", {
    ...request,
    only: change.id,
    withFlips: true,
    withIsaDiff: true,
    ignoreRegisters,
    contextLines: get("whole") ? WHOLE_FUNCTION_LINES : undefined,
  });
  const detailsIn = (all?: Comparison) => all?.functions.find(({ id }) => isSameId(id, change.id));
  const flips = (detailsIn(detailed.data) ?? change).flips;
  const isFunction = !!change.id?.function;
  const hasAfter = isFunction && change.kind !== Kind.REMOVED;
  const after = (more?: Params) => functionHref(project, comparison.after?.id, change.id, more);
  const before = (more?: Params) => functionHref(project, change.runBefore, change.idBefore, more);
  const finding = (side: typeof after) => (each: Finding, index: number) => (
    <li key={index}>
      <Badge tone={side === after ? "warn" : "good"}>{each.rule}</Badge>{" "}
      <FindingText
        finding={each}
        link={
          <a className="symbol" href={side(placeParams(each.value, each.stage))}>
            {each.value}
          </a>
        }
      />
    </li>
  );

  return (
    <div className="stack">
      <Panel
        title={<span className="symbol clipped">{change.demangledName || change.id?.module}</span>}
        actions={
          <>
            {isFunction && change.idBefore && <a href={before()}>Before</a>}
            {hasAfter && <a href={after()}>After</a>}
            {isFunction && project && (
              <a
                href={href("history", {
                  project,
                  ...idParams(change.id),
                  configuration: "",
                  branch: comparison.after?.branch,
                })}
              >
                History
              </a>
            )}
          </>
        }
      >
        <div className="sections">
          {change.error && <Problem title="It does not compile" message={change.error.message} />}
          <Entries title="Why it fails the gate">
            {change.violations.map(({ message, cause, value, location }, index) => (
              <li className="violation" key={index}>
                <div>
                  <strong>{message}</strong>
                  {cause && `, because ${cause}`}{" "}
                  {!cause.includes(`:${location?.line ?? 0}`) && <Place location={location} />}
                </div>
                {value && hasAfter && (
                  <a className="button" href={after(placeParams(value))}>
                    Explain <code>{value}</code>
                  </a>
                )}
              </li>
            ))}
          </Entries>
          {comparison.after?.project && <Recorded run={comparison.after} id={change.id} />}
          {change.metrics.length > 0 && <Metrics change={change} />}
          <Entries title="New findings">{change.newFindings.map(finding(after))}</Entries>
          <Entries title="Fixed findings">{change.fixedFindings.map(finding(before))}</Entries>
          <Entries title="Verdicts that flipped">
            {flips.map(({ value, isBranch, now, onlyLlvms, source, location }, index) => (
              <li key={index}>
                {isBranch && "The branch of "}
                <a className="symbol" href={after(isBranch ? { branch: value } : { value })}>
                  {value}
                </a>{" "}
                {now === Uniformity.DIVERGENT ? "is now divergent" : "is now uniform"}
                {onlyLlvms && " to LLVM"}
                {source?.description &&
                  `${now === Uniformity.DIVERGENT ? ", from" : ", and no longer depends on"} ${source.description}`}{" "}
                <Place location={location} />
              </li>
            ))}
          </Entries>
          <div className="details">
            <span>{change.id?.module}</span>
            <span>{change.id?.configuration}</span>
            <Place location={change.location} />
          </div>
        </div>
      </Panel>
      {change.isaChanged && (
        <Panel
          title="ISA"
          actions={
            <>
              <Check label="Mark renumbered registers" param="exact" />
              <Check label="Whole function" param="whole" />
            </>
          }
        >
          <Loaded query={detailed} what="the ISA">
            {(all) => {
              const hunks = detailsIn(all)?.isaDiff ?? [];
              return hunks.length > 0 ? (
                <IsaDiff hunks={hunks} />
              ) : (
                <Empty title="Only the numbers of registers and labels differ" />
              );
            }}
          </Loaded>
        </Panel>
      )}
    </div>
  );
}
