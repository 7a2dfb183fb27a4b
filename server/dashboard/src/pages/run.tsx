import type { RunDetails, RunDetails_Failure } from "@proto/history";
import type { Run } from "@proto/run";
import { useCall } from "../api";
import { count, figure } from "../format";
import { href, useRoute } from "../route";
import { Check, Select, Text } from "../ui/controls";
import { FunctionTable } from "../ui/function_table";
import { When } from "../ui/labels";
import { CiLink, Commit, isRunning, RunState } from "../ui/runs";
import { Loaded, Page } from "../ui/states";

function Progress({ run }: { run: Run }) {
  const words = `${figure(run.finishedModules)} of ${count(run.modules, "module")} finished`;
  return (
    <div className="notice info">
      <progress aria-label="Progress" value={run.finishedModules} max={run.modules} />
      <span role="status">{run.waitingFor ? `${words}: ${run.waitingFor}` : words}</span>
    </div>
  );
}

function Failures({ failures, total }: { failures: RunDetails_Failure[]; total: number }) {
  return (
    <details className="panel failures" open={failures.length <= 3}>
      <summary>
        {count(total, "module")} failed
        {failures.length < total && `, of which ${failures.length} are listed`}
      </summary>
      <ul className="entries" tabIndex={0}>
        {failures.map(({ module, error }, index) => (
          <li key={index}>
            <div className="grows">
              <span className="symbol">{module?.module}</span>{" "}
              <span className="muted">{module?.configuration}</span>
              <p className="verbatim">{error?.message}</p>
            </div>
          </li>
        ))}
      </ul>
    </details>
  );
}

function Contents({ run, details }: { run: Run; details: RunDetails }) {
  const configurations = details.totals.map((totals) => totals.configuration);
  return (
    <>
      {isRunning(run) && <Progress run={run} />}
      {details.failures.length > 0 && (
        <Failures failures={details.failures} total={run.failedModules} />
      )}
      <div className="filters">
        <Text label="Function" param="name" placeholder="attn_*" />
        <Text label="Module" param="module" placeholder="kernels/*" />
        <Text label="Conditions" param="where" placeholder="vgprs>=64 occupancy<8" />
        <Select
          label="Configuration"
          param="configuration"
          choices={[["", "All"], ...configurations]}
        />
        <Check label="Only failed" param="failed" />
        <Check label="Also not reached" param="unreached" />
      </div>
      <FunctionTable run={String(run.id)} version={`${run.finishedModules} ${run.state}`} />
    </>
  );
}

export function RunPage() {
  const { get } = useRoute();
  const project = get("project");
  const query = useCall(
    "getRun",
    { project, run: { name: get("run") } },
    { poll: ({ run }) => (isRunning(run) ? 500 : run?.complete ? false : 5000) },
  );
  const run = query.data?.run;
  return (
    <Page
      fills
      title={run ? `Run ${String(run.id)}${run.subject && `: ${run.subject}`}` : "Run"}
      details={
        run && (
          <>
            <RunState run={run} />
            <Commit id={run.commit} />
            {run.branch && <span>{run.branch}</span>}
            <When seconds={run.createdAt} />
            <span>{count(run.modules, "module")}</span>
            <span>
              {count(run.work?.compiledFunctions ?? 0, "function")} compiled,{" "}
              {figure(run.work?.reusedFunctions ?? 0)} reused
            </span>
            <CiLink run={run} />
          </>
        )
      }
      actions={
        run &&
        project && (
          <a className="button" href={href("compare", { project, after: run.id })}>
            Compare with baseline
          </a>
        )
      }
    >
      <Loaded query={query} what="the run">
        {(details) => details.run && <Contents run={details.run} details={details} />}
      </Loaded>
    </Page>
  );
}
