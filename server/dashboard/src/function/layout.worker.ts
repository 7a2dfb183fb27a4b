import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from "@dagrejs/dagre";
import type { Layout, LayoutRequest } from "./layout";

onmessage = ({ data: { nodes, edges } }: MessageEvent<LayoutRequest>) => {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ nodesep: 28, ranksep: 34, marginx: 20, marginy: 20 });
  for (const { id, width, height } of nodes) graph.setNode(String(id), { width, height });
  // The page draws a block's edge to itself.
  for (const [from, to] of edges) if (from !== to) graph.setEdge(String(from), String(to), {});
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  postMessage({
    width: width + 30,
    height,
    nodes: nodes.map((node) => {
      const { x = 0, y = 0 } = graph.node(String(node.id));
      return { ...node, x, y };
    }),
    edges: graph.edges().map((edge) => ({
      from: Number(edge.v),
      to: Number(edge.w),
      points: graph.edge(edge).points ?? [],
    })),
  } satisfies Layout);
};
