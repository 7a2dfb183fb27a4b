// Usage: node bundle.js DIRECTORY. Writes the files that the server embeds, and the tests.
import { readFile, readdir, writeFile } from "node:fs/promises";
import { argv } from "node:process";
import { build } from "esbuild";

const outdir = argv[2];

const { metafile } = await build({
  entryPoints: {
    app: "src/main.tsx",
    layout: "src/function/layout.worker.ts",
    index: "src/index.html",
    icon: "src/icon.svg",
  },
  loader: { ".html": "copy", ".svg": "copy", ".woff2": "file", ".ll": "text" },
  assetNames: "[name]",
  define: { "process.env.NODE_ENV": '"production"' },
  target: ["chrome123", "firefox128", "safari17.5"],
  legalComments: "none",
  bundle: true,
  minify: true,
  metafile: true,
  outdir,
});

// The licences of the bundled packages ask that their text go with every copy.
const folders = Object.keys(metafile.inputs).map(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0],
);
let licenses = "The Lanewise dashboard includes these packages.\n";
for (const folder of [...new Set(folders)].filter(Boolean).sort()) {
  const { name, version, license } = JSON.parse(await readFile(`${folder}/package.json`, "utf8"));
  licenses += `\n==== ${name} ${version}: ${license} ====\n\n`;
  for (const file of await readdir(folder)) {
    if (/^licen[cs]e/i.test(file)) licenses += await readFile(`${folder}/${file}`, "utf8");
  }
}
await writeFile(`${outdir}/licenses.txt`, licenses);

// Node 18 cannot run TypeScript.
await build({
  entryPoints: ["tests/*.test.ts", "tests/bench.ts"],
  external: ["playwright-core", "axe-core"],
  platform: "node",
  format: "esm",
  bundle: true,
  outdir: "generated/tests",
});
