// The control-flow graph, with its divergent branches, joins and cycles.
import type { Outline_Block } from "@proto/analysis";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useLayoutEffect, useMemo, useRef, useState, type ReactNode } from "react";
import { count, figure } from "../format";
import { Loaded } from "../ui/states";
import { layOut, type Layout, type LayoutRequest, type Point } from "./layout";
import { isDivergent, type Listing } from "./listing";
import { select, type Focus } from "./panes";

// A larger function is shown in parts, each with this many consecutive blocks.
const PART_BLOCKS = 300;
const CHARACTER_WIDTH = 7.2;
const MAX_NAME = 28;
// A wide graph shrinks to fit its pane, but only while its text stays legible.
const SMALLEST_FIT = 0.7;

interface Box {
  block: Outline_Block;
  name: string;
  notes: string[];
  diverges: boolean;
}

function boxOf(block: Outline_Block, listing: Listing): Box {
  const diverges = isDivergent(listing.find("branch", block.name)?.value);
  const depth = block.cycleDepth > 0 ? ` · depth ${block.cycleDepth}` : "";
  const notes = [
    count(block.instructions.length, "instruction") + depth,
    listing.marksOf(block).join(" · "),
    diverges ? "◆ divergent branch" : "",
  ];
  const name = block.name.length > MAX_NAME ? `${block.name.slice(0, MAX_NAME)}…` : block.name;
  return { block, name, notes: notes.filter(Boolean), diverges };
}

function requestFor(boxes: Box[], first: number): LayoutRequest {
  const part = boxes.slice(first, first + PART_BLOCKS);
  return {
    nodes: part.map(({ name, notes }, index) => ({
      id: first + index,
      width: 22 + Math.max(CHARACTER_WIDTH * name.length, ...notes.map(({ length }) => 6 * length)),
      height: 28 + 15 * notes.length,
    })),
    edges: part.flatMap(({ block }, index) =>
      block.successors
        .filter((to) => to >= first && to < first + part.length)
        .map((to): [number, number] => [first + index, to]),
    ),
  };
}

/** Rounds the corners of a polyline. */
function curve(points: Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return steps.join("");
}

interface DrawingProps {
  layout: Layout;
  boxes: Box[];
  listing: Listing;
  current: number;
  zoom: number;
}

function Drawing({ layout, boxes, listing, current, zoom }: DrawingProps) {
  const frame = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(Infinity);
  useLayoutEffect(() => setRoom(frame.current?.clientWidth ?? Infinity), []);
  const scale = zoom * Math.max(SMALLEST_FIT, Math.min(1, room / layout.width));
  useEffect(() => {
    const box =
      frame.current?.querySelector("[aria-current=true]") ?? frame.current?.querySelector(".box");
    box?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [current, layout, scale]);
  const edge = (from: number, to: number, path: string) => (
    <path
      key={`${from} ${to}`}
      className={boxes[from]?.diverges ? "edge diverges" : "edge"}
      d={path}
      markerEnd="url(#arrow)"
    />
  );
  return (
    <div className="flow-graph" ref={frame}>
      <svg
        width={layout.width * scale}
        height={layout.height * scale}
        viewBox={`0 0 ${layout.width} ${layout.height}`}
        role="group"
        aria-label="Control-flow graph"
      >
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX="8"
          refY="4"
          markerWidth="8"
          markerHeight="8"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0L8 4L0 8z" />
        </marker>
        {layout.edges.map(({ from, to, points }) => edge(from, to, curve(points)))}
        {layout.nodes.map(({ id, x, y, width, height }) => {
          const box = boxes[id];
          if (!box) return null;
          const { block, diverges } = box;
          const choose = () => select(listing.find(diverges ? "branch" : "block", block.name));
          const kinds = [
            diverges && "diverges",
            block.cycleDepth > 0 && "in-cycle",
            block.joinedBranches.length > 0 && "joins",
          ];
          return (
            <g key={id} transform={`translate(${x - width / 2} ${y - height / 2})`}>
              {block.successors.includes(id) &&
                edge(id, id, `M${width} ${height - 10}c30 8 30 ${12 - height} 0 ${20 - height}`)}
              <g
                className={["box", ...kinds].filter(Boolean).join(" ")}
                role="button"
                tabIndex={0}
                aria-current={id === current}
                onClick={choose}
                onKeyDown={(event) => {
                  if (event.key !== "Enter" && event.key !== " ") return;
                  event.preventDefault();
                  choose();
                }}
              >
                <rect width={width} height={height} rx="6" />
                <text className="name" x="11" y="18">
                  {box.name}
                </text>
                {box.notes.map((note, line) => (
                  <text key={line} x="11" y={34 + 15 * line}>
                    {note}
                  </text>
                ))}
              </g>
            </g>
          );
        })}
      </svg>
    </div>
  );
}

interface FlowGraphProps {
  listing: Listing;
  focus: Focus;
  switcher: ReactNode;
  /** Shown while the listing has no outline. */
  fallback: ReactNode;
}

export function FlowGraph({ listing, focus, switcher, fallback }: FlowGraphProps) {
  const [zoom, setZoom] = useState(1);
  const boxes = useMemo(
    () => listing.result.outline?.blocks.map((block) => boxOf(block, listing)) ?? [],
    [listing],
  );
  const current = boxes.findIndex(({ block }) => block.name === focus.row?.block);
  const first = Math.max(0, current - (current % PART_BLOCKS));
  const request = useMemo(() => requestFor(boxes, first), [boxes, first]);
  const layout = useQuery({
    queryKey: ["layout", request],
    queryFn: ({ signal }) => layOut(request, signal),
    enabled: boxes.length > 0,
    staleTime: Infinity,
  });
  const jump = (label: string, to: number) => (
    <button
      className="link"
      disabled={!boxes[to]}
      onClick={() => select(listing.find("block", boxes[to]?.block.name))}
    >
      {label}
    </button>
  );
  return (
    <section className="panel">
      <header>
        {switcher}
        <button aria-label="Zoom out" disabled={zoom < 0.2} onClick={() => setZoom(zoom / 1.4)}>
          −
        </button>
        <button aria-label="Zoom in" disabled={zoom > 1.9} onClick={() => setZoom(zoom * 1.4)}>
          +
        </button>
      </header>
      {boxes.length === 0 ? (
        fallback
      ) : (
        <Loaded query={layout} what="the graph">
          {(placed) => (
            <Drawing
              layout={placed}
              boxes={boxes}
              listing={listing}
              current={current}
              zoom={zoom}
            />
          )}
        </Loaded>
      )}
      <footer className="legend">
        {boxes.length > PART_BLOCKS ? (
          <>
            Blocks {figure(first + 1)} to {figure(first + request.nodes.length)} of{" "}
            {figure(boxes.length)}
            {jump("Earlier", first - PART_BLOCKS)}
            {jump("Later", first + PART_BLOCKS)}
          </>
        ) : (
          "Lanes part on dashed edges. Shaded blocks are in a cycle."
        )}
      </footer>
    </section>
  );
}
