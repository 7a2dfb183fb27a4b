// One metric along a branch. Each series has its own dashes as well as its own colour.
import type { Run } from "@proto/run";
import { useEffect, useRef, useState } from "react";
import uPlot from "uplot";
import { figure, shortCommit } from "../format";
import { describeMetric, type Metric } from "../metrics";
import { go } from "../route";
import { isDark } from "../theme";
import { Change } from "../ui/labels";
import { Empty, Panel } from "../ui/states";
import { stepHref, type Line } from "./changes";

const HEIGHT = 170;
const SNAP_PIXELS = 14;
const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3]];
const COLOURS = 5;
const WHOLE_STEPS = Array.from(
  { length: 30 },
  (_, i) => ([1, 2, 5][i % 3] ?? 1) * 10 ** Math.floor(i / 3),
);

const colourOf = (series: number) => `var(--series-${series % COLOURS})`;
const dashOf = (series: number) => DASHES[series % DASHES.length] ?? [];

/** A canvas knows nothing of CSS variables. */
function resolve(colour: string, element: HTMLElement) {
  element.style.color = colour;
  return getComputedStyle(element).color;
}

function runLabel(run: Run | undefined) {
  return run ? shortCommit(run.commit) || `run ${String(run.id)}` : "";
}

function draw(frame: HTMLElement, runs: Run[], lines: Line[], onHover: (run?: number) => void) {
  const changes = [...new Set(lines.flatMap(({ steps }) => [...steps.keys()]))];
  const snap = (plot: uPlot, nearest: number) => {
    const distance = (run: number) => Math.abs(plot.valToPos(run, "x") - (plot.cursor.left ?? 0));
    const close = changes.filter((run) => distance(run) <= SNAP_PIXELS);
    return close.sort((a, b) => distance(a) - distance(b))[0] ?? nearest;
  };
  const axis = {
    stroke: resolve("var(--muted)", frame),
    font: `11px ${getComputedStyle(frame).fontFamily}`,
    grid: { stroke: resolve("var(--line)", frame), width: 1 },
    ticks: { show: false },
    incrs: WHOLE_STEPS,
  };
  const widest = Math.max(...lines.map(({ values }) => Math.max(...values.map(Number))));
  const margin = Math.max(0.3, runs.length / 100);
  const plot = new uPlot(
    {
      width: frame.clientWidth,
      height: HEIGHT,
      padding: [12, 28, 0, 4],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, dataIdx: (self, _, nearest) => snap(self, nearest) },
      scales: {
        x: { time: false, range: [-margin, runs.length - 1 + margin] },
        y: {
          range: (_, low, high) => {
            const pad = Math.max(1.5, (high - low) / 8);
            return [Math.max(0, low - pad), high + pad];
          },
        },
      },
      axes: [
        {
          ...axis,
          grid: { show: false },
          size: 30,
          gap: 9,
          space: 90,
          values: (_, ticks) => ticks.map((run) => runLabel(runs[run])),
        },
        { ...axis, size: 22 + 7 * figure(widest).length, values: (_, ticks) => ticks.map(figure) },
      ],
      series: [
        {},
        ...lines.map(({ steps }, index): uPlot.Series => {
          const stroke = resolve(colourOf(index), frame);
          const size = steps.size > 100 ? 3 : 8;
          return {
            stroke,
            width: 1.75,
            dash: dashOf(index).map((length) => length * devicePixelRatio),
            paths: uPlot.paths.stepped?.({ align: 1 }),
            points: {
              show: true,
              size,
              fill: stroke,
              filter: runs.length > 1 ? [...steps.keys()] : null,
            },
          };
        }),
      ],
      hooks: { setLegend: [({ legend }) => onHover(legend.idxs?.[0] ?? undefined)] },
    },
    [runs.map((_, index) => index), ...lines.map(({ values }) => values)],
    frame,
  );
  plot.over.addEventListener("click", ({ clientX }) => {
    const left = clientX - plot.over.getBoundingClientRect().left;
    go(stepHref(runs, snap(plot, plot.posToIdx(left)), lines));
  });
  return plot;
}

export function Chart({ runs, metric, lines }: { runs: Run[]; metric: Metric; lines: Line[] }) {
  const frame = useRef<HTMLDivElement>(null);
  const [hovered, setHovered] = useState<number>();
  const dark = isDark.useValue();
  const hasValues = lines.some(({ values }) => values.some((value) => value !== null));
  useEffect(() => {
    const element = frame.current;
    if (!element) return undefined;
    const plot = draw(element, runs, lines, setHovered);
    const resizer = new ResizeObserver(() => {
      if (element.clientWidth !== plot.width)
        plot.setSize({ width: element.clientWidth, height: HEIGHT });
    });
    resizer.observe(element);
    return () => {
      resizer.disconnect();
      plot.destroy();
    };
  }, [runs, lines, dark]);

  const at = hovered ?? runs.length - 1;
  return (
    <Panel title={metric.label} actions={<span className="muted">{describeMetric(metric)}</span>}>
      {hasValues ? (
        <div
          className="chart"
          ref={frame}
          role="img"
          aria-label={`${metric.label} by commit. The list of changes has the figures.`}
        />
      ) : (
        <Empty title="No run has this metric" />
      )}
      <div className="readout">
        <div className="clipped">
          <code>{runLabel(runs[at])}</code> {runs[at]?.subject}
        </div>
        {lines.map(({ label, values, steps }, index) => {
          const step = steps.get(at);
          return (
            <div className="row" key={index}>
              <svg width="26" height="8" aria-hidden>
                <path
                  d="M0 4h26"
                  strokeWidth="2"
                  style={{ stroke: colourOf(index) }}
                  strokeDasharray={dashOf(index).join(" ")}
                />
              </svg>
              <span className="muted">{label}</span>
              <strong>{figure(values[at] ?? undefined)}</strong>
              {step && <Change metric={metric} {...step} />}
            </div>
          );
        })}
      </div>
    </Panel>
  );
}
