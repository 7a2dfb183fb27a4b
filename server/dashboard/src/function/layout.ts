// What the page and the layout worker send each other.

export interface LayoutRequest {
  nodes: { id: number; width: number; height: number }[];
  edges: [from: number, to: number][];
}

export interface Point {
  x: number;
  y: number;
}

export interface Layout {
  width: number;
  height: number;
  /** A node's point is its centre. */
  nodes: (LayoutRequest["nodes"][number] & Point)[];
  edges: { from: number; to: number; points: Point[] }[];
}

/** Lays a graph out on another thread, since a large one takes seconds. */
export function layOut(request: LayoutRequest, signal: AbortSignal): Promise<Layout> {
  const worker = new Worker("layout.js");
  return new Promise<Layout>((resolve, reject) => {
    worker.onmessage = ({ data }: MessageEvent<Layout>) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message || "The layout did not start."));
    signal.onabort = () => reject(new Error("The layout was cancelled."));
    worker.postMessage(request);
  }).finally(() => worker.terminate());
}
