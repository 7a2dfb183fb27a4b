import { useCall } from "../api";
import { useProject } from "../projects";
import { href, useRoute } from "../route";
import { Check, Select } from "../ui/controls";
import { RegressionList } from "../ui/regressions";
import { isRunning, RunTable } from "../ui/runs";
import { Empty, Loaded, Page, Panel } from "../ui/states";

export function RunsPage() {
  const { get, params } = useRoute();
  const project = get("project");
  const branch = get("branch");
  // A page token belongs to the branch that it was given for.
  const pageToken = get("page_of") === branch ? get("page") : "";
  const branches = useProject(project)?.branches ?? [];
  const runs = useCall(
    "listRuns",
    { project, branch, pageToken },
    { keepPrevious: true, poll: (page) => (page.runs.some(isRunning) ? 1000 : 10_000) },
  );
  const withClosed = get("closed") !== "";
  const recorded = useCall("listRegressions", { project, withClosed }, { keepPrevious: true });
  const pageHref = (page: string) => href("runs", { ...params, page, page_of: page && branch });
  return (
    <Page title={project || "Scratch runs"}>
      <Panel title="Regressions" actions={<Check label="Also accepted and fixed" param="closed" />}>
        <Loaded query={recorded} what="the regressions">
          {({ regressions }) =>
            regressions.length > 0 ? (
              <RegressionList regressions={regressions} atFirst={5} />
            ) : (
              <Empty
                title={`The main branch has no ${withClosed ? "recorded" : "open"} regressions`}
              />
            )
          }
        </Loaded>
      </Panel>
      <Panel
        title="Runs"
        actions={<Select label="Branch" param="branch" choices={[["", "All"], ...branches]} />}
      >
        <Loaded query={runs} what="the runs">
          {(page) => (
            <>
              {page.runs.length > 0 ? (
                <RunTable runs={page.runs} />
              ) : (
                <Empty title="No runs here" />
              )}
              {(pageToken || page.nextPageToken) && (
                <footer>
                  {pageToken && <a href={pageHref("")}>Latest runs</a>}
                  {page.nextPageToken && <a href={pageHref(page.nextPageToken)}>Older runs</a>}
                </footer>
              )}
            </>
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
