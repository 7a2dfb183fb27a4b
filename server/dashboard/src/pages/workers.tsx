import type { Status } from "@proto/admin";
import { useCall } from "../api";
import { figure } from "../format";
import { Badge, Stat, When } from "../ui/labels";
import { Empty, Loaded, Page, Panel, Problem } from "../ui/states";

const REFRESH_MS = 1000;

function Workers({ workers }: Pick<Status, "workers">) {
  if (workers.length === 0) {
    return (
      <Empty title="No worker is connected">
        Start one with <code>lanewise worker</code>. Runs wait until then.
      </Empty>
    );
  }
  return (
    <div className="scrolls">
      <table>
        <thead>
          <tr>
            <th>Worker</th>
            <th>State</th>
            <th>Toolchains</th>
            <th className="number">Busy engines</th>
            <th className="number">Tasks done</th>
            <th>Started</th>
          </tr>
        </thead>
        <tbody>
          {workers.map((worker, index) => (
            <tr key={index}>
              <td>{worker.name}</td>
              <td>
                {worker.draining ? (
                  <Badge tone="warn">Draining</Badge>
                ) : worker.problem ? (
                  <Badge tone="warn">Stuck</Badge>
                ) : worker.runningTasks > 0 ? (
                  <Badge tone="info">Working</Badge>
                ) : (
                  <Badge>Idle</Badge>
                )}
              </td>
              <td className="grows">
                {worker.toolchains.join(", ")}
                {worker.problem && <div className="muted">{worker.problem}</div>}
              </td>
              <td className="number">
                {figure(worker.runningTasks)} of {figure(worker.engines)}
              </td>
              <td className="number">{figure(worker.completedTasks)}</td>
              <td className="muted">
                <When seconds={worker.startedAt} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function WorkersPage() {
  const query = useCall("getStatus", {}, { poll: () => REFRESH_MS });
  return (
    <Page title="Workers and queue" details={query.data && `Lanewise ${query.data.version}`}>
      <Loaded query={query} what="the status">
        {(status) => (
          <>
            {status.queueProblem && (
              <Problem title="The queue has a problem" message={status.queueProblem} />
            )}
            {status.missingToolchains.length > 0 && (
              <Problem
                title="Some tasks cannot start"
                message={`No worker has ${status.missingToolchains.join(" or ")}.`}
              />
            )}
            <dl className="stats">
              <Stat label="Queue" value={status.queue} />
              <Stat
                label="Unfinished modules"
                value={figure(status.queuedModules)}
                note={`of at most ${figure(status.maxQueuedModules)}`}
              />
              <Stat label="Running tasks" value={figure(status.runningTasks)} />
              <Stat
                label="Interactive tasks waiting"
                value={figure(status.waitingInteractiveTasks)}
              />
              <Stat label="Batch tasks waiting" value={figure(status.waitingBatchTasks)} />
            </dl>
            <Panel title="Workers">
              <Workers workers={status.workers} />
            </Panel>
          </>
        )}
      </Loaded>
    </Page>
  );
}
