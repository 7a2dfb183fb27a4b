// Pages and panels, and what they show while they load, when they are empty and when they fail.
import { Component, useEffect, type ReactNode } from "react";
import { sentence } from "../format";

interface PageProps {
  title: string;
  /** Shown in place of `title`. */
  heading?: ReactNode;
  details?: ReactNode;
  actions?: ReactNode;
  /** Takes the window's height, and leaves scrolling to its parts. */
  fills?: boolean;
  children: ReactNode;
}

export function Page({ title, heading, details, actions, fills, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Lanewise`;
  }, [title]);
  return (
    <div className={fills ? "page fills" : "page"}>
      <div className="page-head">
        <div>
          <h1 title={title}>{heading ?? title}</h1>
          {details && <div className="details">{details}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

export function Panel(props: { title: ReactNode; actions?: ReactNode; children: ReactNode }) {
  return (
    <section className="panel">
      <header>
        <h2>{props.title}</h2>
        {props.actions}
      </header>
      {props.children}
    </section>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

export function Loading({ children }: { children: ReactNode }) {
  return (
    <div className="loading" role="status">
      {children}…
    </div>
  );
}

export function Problem(props: { title: string; message: string; retry?: () => unknown }) {
  return (
    <div className="notice bad" role="alert">
      <div>
        <strong>{props.title}</strong>
        <p className="verbatim">{sentence(props.message)}</p>
      </div>
      {props.retry && <button onClick={() => void props.retry?.()}>Try again</button>}
    </div>
  );
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: Error | null; refetch: () => unknown };
  /** Completes "Loading" and "Could not load". */
  what: string;
  children: (data: T) => ReactNode;
}

export function Loaded<T>({ query, what, children }: LoadedProps<T>) {
  if (query.error) {
    const title = `Could not load ${what}`;
    return <Problem title={title} message={query.error.message} retry={query.refetch} />;
  }
  return query.data === undefined ? <Loading>Loading {what}</Loading> : children(query.data);
}

/** Keeps a fault in one page from blanking the window. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    if (!this.state.error) return this.props.children;
    const retry = () => this.setState({ error: undefined });
    return (
      <Page title="Something went wrong">
        <Problem
          title="This page could not be shown"
          message={this.state.error.message}
          retry={retry}
        />
      </Page>
    );
  }
}
