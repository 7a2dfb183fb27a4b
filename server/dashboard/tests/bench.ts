// Usage: LANEWISE=PROGRAM node bench.js DATABASE
//
// Times each page on the database's largest project, and scrolls through a very long function.
import assert from "node:assert/strict";
import type { Browser } from "playwright-core";
import { launchBrowser, openPage, Server } from "./harness";
import { longKernel } from "./kernels";

const LOADS = 5;
// A new browser profile keeps Chromium busy for a moment, whatever it then loads.
const SETTLE_MS = 800;
const LONG = 20_000;
const FRAMES = 300;
const PIXELS_PER_FRAME = 120;

function quantile(samples: number[], part: number) {
  return (samples.sort((a, b) => a - b)[Math.round(part * (samples.length - 1))] ?? NaN).toFixed(0);
}

/** From the start of navigation, in a browser with an empty cache, to the frame that has `ready`. */
async function timeLoad(browser: Browser, server: Server, view: string, ready: string) {
  const { page, faults } = await openPage(browser, server);
  await page.addInitScript((selector) => {
    const check = () => {
      if (document.querySelector(selector)) setTimeout(() => performance.mark("usable"));
      else requestAnimationFrame(check);
    };
    requestAnimationFrame(check);
  }, ready);
  await page.waitForTimeout(SETTLE_MS);
  await page.goto(`${server.url}/#/${view}`);
  const usable = await page.waitForFunction(
    () => performance.getEntriesByName("usable")[0]?.startTime,
    null,
    { polling: 200 },
  );
  const milliseconds = (await usable.jsonValue()) ?? NaN;
  await page.close();
  assert.deepEqual(faults, []);
  return milliseconds;
}

async function timeScrolling(browser: Browser, server: Server, view: string) {
  const { page } = await openPage(browser, server);
  await page.goto(`${server.url}/#/${view}`);
  await page.getByText("from the same IR instruction").waitFor({ timeout: 300_000 });
  for (const name of ["IR", "ISA"]) {
    const frames = await page.getByRole("listbox", { name }).evaluate(
      async (list, { count, step }) => {
        const times = [await new Promise(requestAnimationFrame)];
        while (times.length <= count) {
          list.scrollTop += step;
          times.push(await new Promise(requestAnimationFrame));
        }
        return times.slice(1).map((time, index) => time - (times[index] ?? 0));
      },
      { count: FRAMES, step: PIXELS_PER_FRAME },
    );
    const [median, slow, worst] = [0.5, 0.95, 1].map((part) => quantile(frames, part));
    console.log(
      `Scrolling the ${name}, ms a frame: median ${String(median)}, 95% ${String(slow)}, worst ${String(worst)}`,
    );
  }
  await page.close();
}

async function measure(browser: Browser, server: Server) {
  const { projects } = await server.call<{
    projects: { name: string; runs: number; latest_run: { id: string } }[];
  }>("ListProjects", {});
  const [largest] = projects.sort((a, b) => b.runs - a.runs);
  assert.ok(largest, "the database has no project");
  const project = largest.name;
  const found = await server.call<{ rows: { id: Record<string, string> }[]; total_rows: number }>(
    "Query",
    { project, page_size: 1 },
  );
  console.log(`${project}: ${largest.runs} runs, ${found.total_rows} functions in the latest`);
  const at = (page: string, more = {}) =>
    `${page}?${String(new URLSearchParams({ project, ...more }))}`;
  const id = found.rows[0]?.id;
  const run = await server.finish(await server.submit("", { "long.ll": longKernel(LONG) }));
  const long = `function?run=${run.id}&function=long`;

  const views: [name: string, view: string, ready: string][] = [
    ["Home", "", "tbody tr + tr"],
    ["Runs", at("runs"), "tbody a"],
    ["Run", at("run", { run: largest.latest_run.id }), ".functions a"],
    ["Comparison", at("compare", { after: largest.latest_run.id }), ".master button"],
    ["History of the project", at("history"), "canvas"],
    ["History of a function", at("history", id), "canvas"],
    ["Search", at("search", { where: "vgprs>=2", sort: "instructions" }), ".functions a"],
    ["Function", at("function", id), ".line"],
    [`Function of ${LONG} instructions`, long, ".line"],
    ["Try it", "try", "textarea"],
    ["Workers", "workers", ".stats"],
  ];
  for (const [name, view, ready] of views) {
    const times = [];
    for (let i = 0; i < LOADS; ++i) times.push(await timeLoad(browser, server, view, ready));
    console.log(
      `${name.padEnd(32)} median ${quantile(times, 0.5)} ms, worst ${quantile(times, 1)} ms`,
    );
    // The outline is compiled once, and should not compete with the loads that follow.
    if (view === long) await timeScrolling(browser, server, long);
  }
}

const [browser, server] = await Promise.all([launchBrowser(), Server.start(process.argv[2])]);
await measure(browser, server).finally(() => Promise.all([browser.close(), server.stop()]));
