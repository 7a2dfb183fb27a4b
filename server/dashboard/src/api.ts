// Calls the service through the gateway, with the types that the proto gives each method.
import {
  create,
  fromBinary,
  fromJsonString,
  toBinary,
  toJsonString,
  type DescMethod,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import { Lanewise } from "@proto/service";
import { keepPreviousData, QueryClient, useQuery } from "@tanstack/react-query";
import { createStore } from "./store";

type Methods = typeof Lanewise.method;
type Name = keyof Methods;
export type Request<N extends Name> = MessageInitShape<Methods[N]["input"]>;
export type Response<N extends Name> = MessageShape<Methods[N]["output"]>;

export const queries = new QueryClient({
  defaultOptions: {
    // The server may well be reachable when the browser thinks that it is offline.
    queries: { retry: false, networkMode: "always", refetchOnWindowFocus: false, staleTime: 2000 },
    mutations: { networkMode: "always" },
  },
});

const TOKEN_KEY = "lanewise.token";

/** `refusal` is the server's reason, while it wants a token that we do not have. */
export const session = createStore<{ token: string; refusal?: string }>({
  token: localStorage.getItem(TOKEN_KEY) ?? "",
});

/** An empty token signs out. */
export function setToken(token: string) {
  if (token) localStorage.setItem(TOKEN_KEY, token);
  else localStorage.removeItem(TOKEN_KEY);
  queries.clear();
  session.set({ token });
}

function errorIn(json: string): Error | undefined {
  if (!json.startsWith('{"error":')) return undefined;
  const { error } = JSON.parse(json) as { error: { code: string; message: string } };
  return new Error(error.message || error.code);
}

async function post(method: DescMethod, type: string, body: BodyInit, signal?: AbortSignal) {
  const { token } = session.get();
  const response = await fetch(`api/v1/${method.name}`, {
    method: "POST",
    headers: { "Content-Type": type, ...(token && { Authorization: `Bearer ${token}` }) },
    body,
    signal,
  }).catch(() => {
    throw new Error("The server does not answer. Check that lanewise serve is still running.");
  });
  if (response.ok) return response;
  const error =
    errorIn(await response.text()) ?? new Error(`The server answered ${response.status}.`);
  if (response.status === 401 && token === session.get().token) {
    session.set({ token, refusal: error.message });
  }
  throw error;
}

/** Messages travel in binary, which the server writes several times faster than JSON. */
export async function call<N extends Name>(name: N, request: Request<N>, signal?: AbortSignal) {
  const method: DescMethod = Lanewise.method[name];
  const body = toBinary(method.input, create(method.input, request)) as Uint8Array<ArrayBuffer>;
  const response = await post(method, "application/x-protobuf", body, signal);
  return fromBinary(method.output, new Uint8Array(await response.arrayBuffer())) as Response<N>;
}

/** All the messages of a streaming method, once it has ended. */
export async function collect<N extends Name>(name: N, request: Request<N>, signal?: AbortSignal) {
  const method: DescMethod = Lanewise.method[name];
  const body = toJsonString(method.input, create(method.input, request));
  const text = await (await post(method, "application/json", body, signal)).text();
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const error = errorIn(line);
      if (error) throw error;
      return fromJsonString(method.output, line) as Response<N>;
    });
}

export function queryKey<N extends Name>(name: N, request: Request<N>) {
  const text = (_: string, value: unknown) => (typeof value === "bigint" ? String(value) : value);
  return [name, JSON.stringify(request, text)];
}

interface CallOptions<T> {
  enabled?: boolean;
  /** Goes on showing the last answer while that to a changed request is on its way. */
  keepPrevious?: boolean;
  /** Milliseconds until it asks again, or false. */
  poll?: (response: T) => number | false;
}

export function useCall<N extends Name>(
  name: N,
  request: Request<N>,
  { enabled, keepPrevious, poll }: CallOptions<Response<N>> = {},
) {
  return useQuery<Response<N>>({
    queryKey: queryKey(name, request),
    queryFn: ({ signal }) => call(name, request, signal),
    enabled,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    refetchInterval: ({ state }) => (state.data && poll ? poll(state.data) : false),
    structuralSharing: false,
  });
}
