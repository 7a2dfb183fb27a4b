// A real server, and real Chromium pointed at it. LANEWISE names the program.
import type { JsonObject } from "@bufbuild/protobuf";
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium, type Browser, type BrowserContextOptions } from "playwright-core";

export interface Submitted {
  id: string;
  url: string;
}

export class Server {
  private constructor(
    readonly url: string,
    readonly stop: () => Promise<void>,
  ) {}

  /** With no `database`, it has an empty one. */
  static async start(database?: string): Promise<Server> {
    const folder = await mkdtemp(join(tmpdir(), "lanewise-"));
    const child = spawn(
      process.env.LANEWISE ?? "build/bin/lanewise",
      ["serve", "--listen", "127.0.0.1:0", "--db", database ?? join(folder, "test.db")],
      { stdio: ["ignore", "ignore", "pipe"], env: { ...process.env, XDG_DATA_HOME: folder } },
    );
    const ended = once(child, "exit");
    const stop = async () => {
      child.kill();
      await ended;
      await rm(folder, { recursive: true, force: true });
    };
    let said = "";
    for await (const line of createInterface(child.stderr)) {
      said += `${line}\n`;
      const url = /dashboard at (\S+)/.exec(line)?.[1];
      if (url) {
        child.stderr.resume();
        return new Server(url, stop);
      }
    }
    throw new Error(`The server did not start: ${said}`);
  }

  /** The first message of the reply, once the reply has ended. */
  async call<T>(method: string, request: JsonObject): Promise<T> {
    const response = await fetch(`${this.url}/api/v1/${method}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(request),
    });
    const text = await response.text();
    assert.ok(response.ok, text);
    return JSON.parse(text.slice(0, text.indexOf("\n"))) as T;
  }

  /** `modules` maps names to IR. */
  submit(project: string, modules: Record<string, string>, origin?: JsonObject) {
    return this.call<Submitted>("Submit", {
      project,
      ...(origin && { origin }),
      modules: Object.entries(modules).map(([name, text]) => ({
        name,
        content: Buffer.from(text).toString("base64"),
        options: { mcpu: "gfx942" },
      })),
    });
  }

  async finish(run: Submitted) {
    await this.call("WatchRun", { id: run.id, view: "VIEW_STATUS" });
    return run;
  }
}

export function launchBrowser(): Promise<Browser> {
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  assert.ok(executablePath, "Install chromium, or set CHROMIUM to the browser's path");
  return chromium.launch({
    executablePath,
    chromiumSandbox: process.getuid?.() !== 0,
    args: ["--disable-gpu", "--disable-quic"],
  });
}

/** A page, and a list of all that it has done that no page may do. */
export async function openPage(browser: Browser, server: Server, options?: BrowserContextOptions) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => {
    faults.push(`a script opened a dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  // A call that fails is logged too, but is the page's business. Violations of the CSP are not.
  page.on("console", (message) => {
    const isCall = message.location().url.includes("/api/");
    if (message.type() === "error" && !isCall) faults.push(message.text());
  });
  page.on("request", (request) => {
    if (!request.url().includes(`${server.url}/`)) faults.push(`it loaded ${request.url()}`);
  });
  return { page, faults };
}
