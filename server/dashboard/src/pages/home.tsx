import type { ListProjectsResponse_Project as Project } from "@proto/history";
import { useCall } from "../api";
import { count } from "../format";
import { useProjects } from "../projects";
import { href } from "../route";
import { Badge } from "../ui/labels";
import { RegressionList } from "../ui/regressions";
import { RunTable } from "../ui/runs";
import { Loaded, Page, Panel } from "../ui/states";

const REFRESH_MS = 5000;
const LATEST_RUNS = 5;
// The projects after these show only their latest run, which costs no further call.
const DETAILED_PROJECTS = 8;

function FirstRun() {
  return (
    <section className="panel welcome">
      <h2>Submit a first run</h2>
      <p>
        A run is the LLVM IR of your kernels at one commit. Lanewise compiles it, explains what
        diverges, and tells you when a later commit makes it worse.
      </p>
      <pre>lanewise submit build/kernels --project my-project --server HOST:PORT</pre>
      <p className="muted">
        HOST:PORT is the address that <code>lanewise serve</code> says it is listening on. This page
        updates when the run arrives.
      </p>
      <a className="button primary" href={href("try")}>
        Or paste some IR
      </a>
    </section>
  );
}

function ProjectPanel({ project, isDetailed }: { project: Project; isDetailed: boolean }) {
  const { name, openRegressions, latestRun } = project;
  const live = { enabled: isDetailed, poll: () => REFRESH_MS };
  const runs = useCall("listRuns", { project: name, pageSize: LATEST_RUNS }, live);
  const open = useCall(
    "listRegressions",
    { project: name },
    { ...live, enabled: isDetailed && openRegressions > 0 },
  );
  return (
    <Panel
      title={
        <>
          <a href={href("runs", { project: name })}>{name}</a>
          <Badge tone={openRegressions > 0 ? "bad" : "good"}>
            {openRegressions > 0
              ? count(openRegressions, "open regression")
              : "No open regressions"}
          </Badge>
        </>
      }
      actions={
        <>
          <a href={href("runs", { project: name })}>{count(project.runs, "run")}</a>
          <a href={href("history", { project: name })}>History</a>
          <a href={href("search", { project: name })}>Search</a>
        </>
      }
    >
      {isDetailed && openRegressions > 0 && (
        <Loaded query={open} what="the regressions">
          {({ regressions }) => <RegressionList regressions={regressions} atFirst={3} />}
        </Loaded>
      )}
      <RunTable runs={runs.data?.runs ?? (latestRun ? [latestRun] : [])} />
    </Panel>
  );
}

export function HomePage() {
  return (
    <Page title="Projects">
      <Loaded query={useProjects(REFRESH_MS)} what="the projects">
        {({ projects }) =>
          projects.length === 0 ? (
            <FirstRun />
          ) : (
            projects.map((project, index) => (
              <ProjectPanel
                key={project.name}
                project={project}
                isDetailed={index < DETAILED_PROJECTS}
              />
            ))
          )
        }
      </Loaded>
    </Page>
  );
}
