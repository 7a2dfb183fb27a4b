// How runs are named and listed, wherever they appear.
import { Run_State, type Run } from "@proto/run";
import { count, figure, shortCommit } from "../format";
import { href } from "../route";
import { Badge, When } from "./labels";

export function isRunning(run: Run | undefined) {
  return run?.state === Run_State.RUNNING;
}

export function RunState({ run }: { run: Run }) {
  if (isRunning(run)) {
    return (
      <Badge tone="info">
        Running {figure(run.finishedModules)}/{figure(run.modules)}
      </Badge>
    );
  }
  if (run.state === Run_State.CANCELLED) return <Badge>Cancelled</Badge>;
  if (run.receivedShards < run.shards) {
    return (
      <Badge tone="warn">
        {run.receivedShards} of {run.shards} shards
      </Badge>
    );
  }
  if (run.failedModules > 0) {
    return <Badge tone="bad">{count(run.failedModules, "module")} failed</Badge>;
  }
  return <Badge tone="good">Done</Badge>;
}

export function Commit({ id }: { id: string }) {
  return (
    id && (
      <code className="commit-id" title={id}>
        {shortCommit(id)}
      </code>
    )
  );
}

function RunLink({ run }: { run: Run }) {
  return <a href={href("run", { project: run.project, run: run.id })}>Run {String(run.id)}</a>;
}

export function RunName({ run }: { run: Run }) {
  return (
    <span className="run-name">
      <RunLink run={run} />
      <Commit id={run.commit} />
    </span>
  );
}

export function CiLink({ run }: { run: Run }) {
  return (
    /^https?:\/\//.test(run.ciUrl) && (
      <a href={run.ciUrl} rel="noreferrer">
        CI job
      </a>
    )
  );
}

export function RunTable({ runs }: { runs: Run[] }) {
  return (
    <div className="scrolls">
      <table>
        <thead>
          <tr>
            <th>Run</th>
            <th>Commit</th>
            <th>Branch</th>
            <th>State</th>
            <th className="number">Modules</th>
            <th>Submitted</th>
            <th>
              <span className="unseen">Comparison</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {runs.map((run) => (
            <tr key={run.id}>
              <td>
                <RunLink run={run} />
              </td>
              <td className="grows" title={run.subject}>
                <Commit id={run.commit} /> {run.subject}
              </td>
              <td>{run.branch}</td>
              <td>
                <RunState run={run} />
              </td>
              <td className="number">{figure(run.modules)}</td>
              <td className="muted">
                <When seconds={run.createdAt} />
              </td>
              <td>
                <a href={href("compare", { project: run.project, after: run.id })}>Compare</a>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
