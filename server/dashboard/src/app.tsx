// The frame around every page, and the table of routes.
import { useEffect, useRef, type ComponentType } from "react";
import { session, setToken } from "./api";
import { ComparePage } from "./compare/page";
import { FunctionPage } from "./function/page";
import { HistoryPage } from "./history/page";
import { HomePage } from "./pages/home";
import { RunPage } from "./pages/run";
import { RunsPage } from "./pages/runs";
import { SearchPage } from "./pages/search";
import { SignIn } from "./pages/sign_in";
import { WorkersPage } from "./pages/workers";
import { TryPage } from "./pages/try";
import { useProjects } from "./projects";
import { go, href, useRoute } from "./route";
import { isDark, toggleTheme } from "./theme";
import { Boundary, Empty, Page } from "./ui/states";

const PAGES = new Map<string, ComponentType>([
  ["", HomePage],
  ["runs", RunsPage],
  ["run", RunPage],
  ["compare", ComparePage],
  ["function", FunctionPage],
  ["history", HistoryPage],
  ["search", SearchPage],
  ["try", TryPage],
  ["workers", WorkersPage],
]);

const PROJECT_TABS = { runs: "Runs", history: "History", compare: "Compare", search: "Search" };

function NotFound() {
  return (
    <Page title="No such page">
      <Empty title="Nothing has this address">
        <a href="#/">Go to the projects</a>
      </Empty>
    </Page>
  );
}

function Navigation() {
  const { page, get } = useRoute();
  const names = useProjects().data?.projects.map(({ name }) => name) ?? [];
  const project = get("project") || names[0];
  const tab = (target: string, label: string, params = {}) => (
    <a
      key={target}
      href={href(target, params)}
      aria-current={page === target ? "page" : page === "run" && target === "runs"}
    >
      {label}
    </a>
  );
  return (
    <nav aria-label="Main">
      {project && (
        <select
          aria-label="Project"
          value={project}
          onChange={({ target }) =>
            go(href(Object.hasOwn(PROJECT_TABS, page) ? page : "runs", { project: target.value }))
          }
        >
          {[...new Set([...names, project])].map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      )}
      {project && Object.entries(PROJECT_TABS).map(([to, label]) => tab(to, label, { project }))}
      <span className="spacer" />
      {tab("try", "Try it")}
      {tab("workers", "Workers")}
    </nav>
  );
}

export function App() {
  const { page, get } = useRoute();
  const { token, refusal } = session.useValue();
  const dark = isDark.useValue();
  const main = useRef<HTMLElement>(null);
  const view = `${page}?${get("project")}`;
  const lastView = useRef(view);
  useEffect(() => {
    if (lastView.current === view) return;
    lastView.current = view;
    main.current?.focus();
    main.current?.scrollTo(0, 0);
  }, [view]);

  const Content = refusal === undefined ? (PAGES.get(page) ?? NotFound) : SignIn;
  return (
    <div className="app" key={token}>
      <header className="top-bar">
        <button className="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <a className="brand" href="#/">
          <img src="icon.svg" alt="" width="24" height="24" />
          Lanewise
        </a>
        {refusal === undefined ? <Navigation /> : <span className="spacer" />}
        <button className="quiet" onClick={toggleTheme}>
          {dark ? "Light" : "Dark"} theme
        </button>
        {token && (
          <button className="quiet" onClick={() => setToken("")}>
            Sign out
          </button>
        )}
      </header>
      <main ref={main} tabIndex={-1}>
        <Boundary key={view}>
          <Content />
        </Boundary>
      </main>
    </div>
  );
}
