// The URL's fragment, #/PAGE?NAME=VALUE&..., is the whole state of a view.
import type { FunctionId } from "@proto/run";
import { createStore } from "./store";

export type Params = Record<string, string | number | bigint | boolean | undefined>;

export interface Route {
  page: string;
  /** A parameter that is absent reads as "". */
  get: (name: string) => string;
  params: Record<string, string>;
}

function parse(hash: string): Route {
  const [, page = "", query = ""] = /^#?\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  const search = new URLSearchParams(query);
  return { page, get: (name) => search.get(name) ?? "", params: Object.fromEntries(search) };
}

/** Leaves out the parameters that are empty or false. */
export function href(page: string, params: Params = {}): string {
  const query = Object.entries(params)
    .filter(([, value]) => value !== undefined && value !== "" && value !== false)
    .map(([name, value]) => `${name}=${encodeURIComponent(value === true ? 1 : String(value))}`);
  return `#/${page}${query.length > 0 ? "?" : ""}${query.join("&")}`;
}

const current = createStore(parse(location.hash));
export const useRoute = current.useValue;

// Browsers ignore a page that rewrites its URL too often, as a held arrow key would.
const WRITE_INTERVAL_MS = 300;
let lastWrite = -Infinity;
let pendingWrite: number | undefined;

addEventListener("hashchange", () => {
  clearTimeout(pendingWrite);
  current.set(parse(location.hash));
});

/** Changes parameters of the current view, without a new entry in the browser's history. */
export function update(changes: Params) {
  const { page, params } = current.get();
  const hash = href(page, { ...params, ...changes });
  current.set(parse(hash));
  const before = location.hash;
  const write = () => {
    lastWrite = performance.now();
    if (location.hash === before) history.replaceState(null, "", hash);
  };
  clearTimeout(pendingWrite);
  const wait = lastWrite + WRITE_INTERVAL_MS - performance.now();
  if (wait > 0) pendingWrite = window.setTimeout(write, wait);
  else write();
}

export function go(hash: string) {
  location.hash = hash;
}

export type Id = Pick<FunctionId, "module" | "function" | "configuration">;

export function idParams(id: Partial<Id> | undefined) {
  return { module: id?.module, function: id?.function, configuration: id?.configuration };
}

export function idOf({ get }: Route): Id {
  return { module: get("module"), function: get("function"), configuration: get("configuration") };
}

export function isSameId(a: Id | undefined, b: Id | undefined) {
  return JSON.stringify(idParams(a)) === JSON.stringify(idParams(b));
}

export function functionHref(project: string, run?: bigint, id?: Partial<Id>, more?: Params) {
  return href("function", { project, run, ...idParams(id), ...more });
}
