// What people do with the dashboard, in Chromium against a real server.
import axe from "axe-core";
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, before, describe, it } from "node:test";
import type { Browser, Locator, Page } from "playwright-core";
import { launchBrowser, openPage, Server, type Submitted } from "./harness";
import { attention, kernel, longKernel, moduleOf } from "./kernels";

const HOSTILE = `<img src=x onerror=alert(1)>"&'#?`;
const FORMULA = "=1+cmd|calc";

let browser: Browser;
let server: Server;
const runs: Submitted[] = [];

const commit = (index: number) => String(index + 1).repeat(40);

/** Five commits on main. The third, "Index the table by lane", adds a waterfall loop. */
async function submitHistory(project: string) {
  const subjects = ["Start", "Tidy up", "Index the table by lane", "Rename", "Comment"];
  const commits = subjects.map((subject, index) => ({
    id: commit(index),
    parents: index > 0 ? [commit(index - 1)] : [],
    subject,
  }));
  const submitted = [];
  for (const [index, { id }] of commits.entries()) {
    const modules = {
      "attn.ll": attention(index < 2 ? "%group" : "%lane"),
      "fill.ll": moduleOf(kernel("fill_small"), kernel("fill_large", 40)),
    };
    submitted.push(
      await server.finish(
        await server.submit(project, modules, { commit: id, branch: "main", commits }),
      ),
    );
  }
  return submitted;
}

function journey(name: string, walk: (page: Page) => Promise<void>) {
  void it(name, async () => {
    const { page, faults } = await openPage(browser, server);
    try {
      await walk(page);
      assert.deepEqual(faults, []);
    } finally {
      await page.close();
    }
  });
}

async function withOwnServer(walk: (page: Page, own: Server) => Promise<void>) {
  const own = await Server.start();
  const { page, faults } = await openPage(browser, own);
  try {
    await walk(page, own);
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
    await own.stop();
  }
}

const see = (within: Page | Locator, text: string | RegExp) =>
  within.getByText(text).first().waitFor();
const link = (page: Page, name: string | RegExp) => page.getByRole("link", { name }).first();
const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name }).first();
const listing = (page: Page, name: string) => page.getByRole("listbox", { name });
const chain = (page: Page) => page.getByRole("list", { name: "Cause chain" });
const chainNames = (page: Page) => chain(page).getByRole("button").allInnerTexts();
const traced = (page: Page) => see(page, "from the same IR instruction");
const functionNames = (page: Page) =>
  page.getByRole("group", { name: "Functions" }).getByRole("link").allInnerTexts();

async function downloadCsv(page: Page) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "Export CSV").click(),
  ]);
  return readFile(await download.path(), "utf8");
}

async function pasteBlur(page: Page) {
  await page.goto(`${server.url}/#/try`);
  await page.getByLabel("LLVM IR").fill(await readFile("examples/blur.ll", "utf8"));
  await page.getByLabel("GPU", { exact: true }).fill("gfx1100");
  await button(page, "Analyze").click();
  await traced(page);
}

void describe("the dashboard", () => {
  before(async () => {
    [browser, server] = await Promise.all([launchBrowser(), Server.start()]);
    runs.push(...(await submitHistory("shop")));
  });
  after(() => Promise.all([browser.close(), server.stop()]));

  journey("leads from a failed gate to the value and its source line", async (page) => {
    const gate = await server.call<{ verdict: string; url: string }>("Compare", {
      project: "shop",
      after: { name: commit(2) },
    });
    assert.equal(gate.verdict, "VERDICT_REGRESSION");
    await page.goto(gate.url);
    await see(page, "Fails the gate");
    await see(page.getByRole("group", { name: "ISA, before and after" }), "v_readfirstlane_b32");
    await link(page, "Explain %desc").click();
    await see(chain(page), "attn.hip:88");
    assert.deepEqual(await chainNames(page), ["%desc", "%slot", "%lane"]);
    await see(listing(page, "IR").getByRole("option", { selected: true }), "%desc");
    await see(chain(page), "workitem.id.x");
  });

  journey("leads from a step in a chart to its commit", async (page) => {
    await page.goto(
      `${server.url}/#/history?project=shop&function=attn_fwd&metrics=waterfall_loops`,
    );
    await see(page, "1 change in 5 runs");
    // The third of five runs is in the middle.
    await page.locator(".u-over").hover();
    await see(page.locator(".readout"), "Index the table by lane");
    await page.locator(".u-over").click();
    await see(page, "Fails the gate");
    assert.match(
      await page.locator(".verdict").innerText(),
      /22222222.*33333333.*Index the table by lane/s,
    );
    const byMouse = page.url();
    await page.goBack();
    await link(page, /33333333/).press("Enter");
    await page.waitForURL(byMouse);
  });

  journey("leads from pasted IR to a cause chain, which its URL restores", async (page) => {
    await pasteBlur(page);
    await listing(page, "IR").getByRole("option", { name: "%weight = load" }).click();
    const expected = ["%weight", "%addr", "%row", "branch of %check", "%edge", "%id"];
    assert.deepEqual(await chainNames(page), expected);
    await page.waitForURL(/value=%25weight/);
    await page.reload();
    await traced(page);
    assert.deepEqual(await chainNames(page), expected);
  });

  journey("links IR and ISA both ways, at each stage", async (page) => {
    await pasteBlur(page);
    for (const [stage, store] of [
      ["Input IR", "store float"],
      ["At selection", "store float"],
      ["Machine IR", "GLOBAL_STORE"],
    ] as const) {
      await page.getByRole("radio", { name: stage }).click();
      await traced(page);
      await page.getByLabel("Find in the ISA").fill("global_store");
      await page.getByLabel("Find in the ISA").press("Enter");
      await see(listing(page, "IR").locator(".linked"), store);
    }
    await page.getByRole("radio", { name: "Input IR" }).click();
    await listing(page, "IR").getByRole("option", { name: "%pixel = load" }).click();
    await see(listing(page, "ISA").locator(".linked"), "global_load_b32");
  });

  journey("links whole blocks where instructions cannot be traced", async (page) => {
    const modules = { "attn.ll": attention("%group").replace("LineTablesOnly", "NoDebug") };
    const run = await server.finish(await server.submit("", modules));
    await page.goto(`${server.url}/#/function?run=${run.id}&function=attn_fwd&value=%25key`);
    await see(page, "single instructions could not be traced");
    await see(listing(page, "ISA").locator(".linked"), "s_endpgm");
  });

  journey("marks divergent branches, joins and cycles in the graph", async (page) => {
    await pasteBlur(page);
    await page.getByRole("radio", { name: "Control flow" }).click();
    const blocks = page.getByRole("group", { name: "Control-flow graph" }).getByRole("button");
    await blocks.first().waitFor();
    const marks = (await blocks.allTextContents()).map((text) =>
      text.replace(/\d+ instructions?/, " ").trim(),
    );
    assert.deepEqual(marks, [
      "%check ◆ divergent branch",
      "%border",
      "%begin join",
      "%tap  · depth 1loop",
      "%done",
    ]);
    await blocks.first().press("Enter");
    assert.deepEqual(await chainNames(page), ["branch of %check", "%edge", "%id"]);
  });

  journey("shows names that are HTML as text, and formulas as no formulas", async (page) => {
    const origin = (id: string, parents: string[]) => ({
      commit: id,
      branch: "main",
      commits: [{ id, parents, subject: HOSTILE }],
    });
    const version = (stores: number) => ({
      [HOSTILE]: moduleOf(kernel(HOSTILE, stores, "<b>"), kernel(FORMULA)),
    });
    await server.finish(await server.submit("odd", version(1), origin("a1", [])));
    const run = await server.finish(await server.submit("odd", version(3), origin("b2", ["a1"])));
    const isText = async () => {
      await see(page, HOSTILE);
      assert.equal(await page.locator("main img, main b").count(), 0);
    };
    await page.goto(run.url);
    await link(page, HOSTILE).waitFor();
    await isText();
    const csv = await downloadCsv(page);
    assert.ok(csv.includes(`,"'${FORMULA}",`) && csv.includes(HOSTILE.replace('"', '""')), csv);

    await link(page, "Compare with baseline").click();
    await page.getByRole("group", { name: "ISA, before and after" }).waitFor();
    await isText();
    await link(page, "After").click();
    await traced(page);
    assert.equal(await page.getByRole("heading", { level: 1 }).innerText(), HOSTILE);
    assert.equal(await page.title(), `${HOSTILE} · Lanewise`);
    await listing(page, "IR").getByRole("option", { name: '%"<b>" = call' }).click();
    assert.deepEqual(await chainNames(page), ['%"<b>"']);
    await isText();
    await page.getByRole("main").getByRole("link", { name: "History" }).click();
    await see(page, "1 change in 2 runs");
    await isText();
  });

  journey("accepts a regression with a note", async (page) => {
    await submitHistory("accepting");
    await page.goto(`${server.url}/#/`);
    const project = page.locator("section", { has: page.getByRole("link", { name: "accepting" }) });
    await project.getByRole("link", { name: "attn_fwd" }).first().click();
    await see(page, "Recorded on the main branch");
    await button(page, "Accept…").click();
    await page.getByLabel("Why is it acceptable?").fill("Needed for paging");
    await page.keyboard.press("Enter");
    await see(page.locator("q"), "Needed for paging");
    const { regressions } = await server.call<{ regressions: { state: string; note: string }[] }>(
      "ListRegressions",
      { project: "accepting", with_closed: true },
    );
    assert.deepEqual(
      regressions.filter(({ note }) => note).map(({ state }) => state),
      ["STATE_ACCEPTED"],
    );
  });

  journey("searches, sorts and exports", async (page) => {
    await page.goto(`${server.url}/#/search?project=shop`);
    await see(page, "3 functions");
    await button(page, "Instructions").click();
    await page.locator("[aria-rowindex='2']", { hasText: "fill_large" }).waitFor();
    assert.deepEqual(await functionNames(page), ["fill_large", "attn_fwd", "fill_small"]);
    await page.getByLabel("Finding").fill("waterfall-loop");
    await see(page, /^1 function$/);
    await page.waitForURL(/finding=waterfall-loop/);
    await page.reload();
    await see(page, /^1 function$/);
    const [heading = [], row = [], rest] = (await downloadCsv(page))
      .split("\r\n")
      .map((line) => line.split(","));
    assert.deepEqual(
      [row[3], row[heading.indexOf('"waterfall_loops"')], rest],
      ['"attn_fwd"', "1", [""]],
    );
    await page.getByLabel("Conditions").fill("nonsense > 1");
    await see(page.getByRole("alert"), "nonsense");
  });

  journey("follows a run to its end, with its failures and all its functions", async (page) => {
    const many = moduleOf(...Array.from({ length: 230 }, (_, i) => kernel(`k${1000 + i}`)));
    const shard = (number: number) => ({ commit: "c3", branch: "main", shard: number, shards: 2 });
    const run = await server.finish(
      await server.submit("live", { "broken.ll": "this is not IR" }, shard(1)),
    );
    await page.goto(`${run.url}&sort=name`);
    await see(page, "1 of 2 shards");
    await see(page.locator(".failures"), "expected top-level entity");
    await server.submit("live", { "many.ll": many }, shard(2));
    await see(page, /^23\d functions$/);
    const table = page.getByRole("group", { name: "Functions" });
    await page.waitForFunction(
      (frame) => {
        frame?.scrollTo(0, frame.scrollHeight);
        return frame?.textContent.includes("k1229");
      },
      await table.elementHandle(),
    );
    assert.ok((await functionNames(page)).length < 60);
  });

  journey(
    "moves through a long function by keyboard, with few lines in the document",
    async (page) => {
      const run = await server.finish(await server.submit("", { "long.ll": longKernel(2000) }));
      await page.goto(`${server.url}/#/function?run=${run.id}&function=long`);
      await traced(page);
      const ir = listing(page, "IR");
      await ir.press("End");
      await see(ir.getByRole("option", { selected: true }), "ret void");
      for (let i = 0; i < 7; ++i) await ir.press("ArrowUp");
      assert.deepEqual(await chainNames(page), [
        "%v2000",
        "%v1999",
        "%v1998",
        "through 1,995 more",
        "%v2",
        "%v1",
        "%v0",
      ]);
      assert.ok((await page.getByRole("option").count()) < 150);
    },
  );

  journey("says what is wrong", async (page) => {
    await page.goto(`${server.url}/#/run?project=shop&run=99999`);
    await see(page.getByRole("alert"), "99999");
    await page.goto(`${server.url}/#/constructor`);
    await see(page, "No such page");
    await page.goto(`${server.url}/#/try`);
    await page.locator("[type=file]").setInputFiles({
      name: "k.ll",
      mimeType: "text/plain",
      buffer: Buffer.from(moduleOf(kernel("k"))),
    });
    await button(page, "Analyze").click();
    await see(page.getByRole("alert"), "names no GPU");
  });

  journey("has no accessibility fault on any page, in light or dark", async (page) => {
    const [, good, bad] = runs.map(({ id }) => id);
    const views = {
      "": "attn_fwd",
      "runs?project=shop": "Tidy up",
      [`run?project=shop&run=${String(bad)}`]: "fill_large",
      [`compare?project=shop&before=${String(good)}&after=${String(bad)}`]: "v_readfirstlane_b32",
      "function?project=shop&function=attn_fwd&value=%25desc": "from the same IR instruction",
      "history?project=shop": "in 5 runs",
      "search?project=shop": "fill_large",
      try: "Open a file",
      workers: "Busy engines",
    };
    await page.goto(server.url);
    await page.evaluate(axe.source);
    for (const [view, text] of Object.entries(views)) {
      await page.goto(`${server.url}/#/${view}`);
      await see(page.getByRole("main"), text);
      for (const rules of [["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], ["cat.color"]]) {
        const faults = await page.evaluate(async (values) => {
          const checker = (window as unknown as { axe: typeof axe }).axe;
          const { violations } = await checker.run({
            runOnly: { type: "tag", values },
            rules: { "color-contrast-enhanced": { enabled: false } },
            preload: false,
          });
          return violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html ?? ""}`);
        }, rules);
        assert.deepEqual(faults, [], view);
        await button(page, /(Dark|Light) theme/).click();
      }
    }
  });

  void it("starts empty, asks for a token once there is one, and notices a lost server", () =>
    withOwnServer(async (page, own) => {
      await page.goto(own.url);
      await see(page, "lanewise submit");
      const { secret } = await own.call<{ secret: string }>("CreateToken", { role: "ROLE_ADMIN" });
      await page.reload();
      const signIn = async (token: string) => {
        await page.getByLabel("Token").fill(token);
        await page.keyboard.press("Enter");
      };
      await signIn("wrong");
      await see(page, "The token was refused");
      await signIn(secret);
      await see(page, "Submit a first run");
      await button(page, "Sign out").click();
      await signIn(secret);
      await link(page, "Workers").click();
      await see(page, "Busy engines");
      await own.stop();
      await see(page.getByRole("alert"), "does not answer");
    }));
});
