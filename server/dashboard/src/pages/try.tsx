import { View } from "@proto/service";
import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import example from "../../../../examples/blur.ll";
import { collect, useCall } from "../api";
import { count } from "../format";
import { functionHref, go, useRoute, type Route } from "../route";
import { createStore } from "../store";
import { Check, Select, Text } from "../ui/controls";
import { Loading, Page, Problem } from "../ui/states";

// Only suggestions: the toolchain decides which GPUs there are.
const GPUS: [string, string][] = [
  ["gfx950", "Instinct MI350"],
  ["gfx942", "Instinct MI300"],
  ["gfx90a", "Instinct MI200"],
  ["gfx908", "Instinct MI100"],
  ["gfx1201", "Radeon RX 9070"],
  ["gfx1100", "Radeon RX 7900"],
  ["gfx1030", "Radeon RX 6800"],
  ["gfx900", "Radeon RX Vega"],
];

const MAX_EDITABLE_BYTES = 1 << 20;

/** Bitcode and long text stay bytes, and are not shown. */
interface Source {
  name: string;
  content: string | Uint8Array;
}

const BLANK: Source = { name: "pasted.ll", content: "" };

// Outlives the page, so that Back returns to the same text.
const draft = createStore(BLANK);

async function open(file: File | undefined) {
  if (!file) return;
  const bytes = new Uint8Array(await file.arrayBuffer());
  const isText = bytes.length <= MAX_EDITABLE_BYTES && !bytes.includes(0);
  draft.set({ name: file.name, content: isText ? new TextDecoder().decode(bytes) : bytes });
}

/** Returns the address of the module's first kernel. */
async function analyze({ name, content }: Source, { get }: Route, signal: AbortSignal) {
  const options = {
    mcpu: get("gpu").trim(),
    retarget: get("retarget") !== "",
    globalIsel: get("selector") !== "",
    optLevel: /^[0-3]$/.test(get("opt")) ? Number(get("opt")) : undefined,
    toolchain: get("toolchain"),
  };
  const value = typeof content === "string" ? new TextEncoder().encode(content) : content;
  const batch = { modules: [{ name, options, source: { case: "content", value } as const }] };
  const events = await collect("analyze", { batch, view: View.SUMMARY }, signal);
  const [run] = events.flatMap(({ event }) => (event.case === "run" ? [event.value] : []));
  const [module] = events.flatMap(({ event }) =>
    event.case === "finished" ? [event.value.module] : [],
  );
  const first = module?.functions.find((each) => each.entryPoint) ?? module?.functions[0];
  if (!first) throw new Error(module?.error?.message ?? "The module defines no function.");
  return functionHref("", run?.id, { module: name, function: first.name });
}

export function TryPage() {
  const route = useRoute();
  const source = draft.useValue();
  const [isDragging, setDragging] = useState(false);
  const picker = useRef<HTMLInputElement>(null);
  const toolchains = useCall("listToolchains", {}).data?.toolchains ?? [];
  const running = useRef<AbortController>(undefined);
  useEffect(() => () => running.current?.abort(), []);
  const analysis = useMutation({
    mutationFn: () => {
      running.current = new AbortController();
      return analyze(source, route, running.current.signal);
    },
  });
  const canStart = source.content.length > 0 && !analysis.isPending;
  const start = () => {
    if (canStart) analysis.mutate(undefined, { onSuccess: go });
  };
  const usual = toolchains.find((each) => each.isDefault)?.name ?? "Default";
  const others = toolchains.filter((each) => !each.isDefault).map(({ name }) => name);

  return (
    <Page
      fills
      title="Try it"
      details="Paste LLVM IR, or drop a .ll, .bc or .mir file. It goes into no project."
    >
      <div className="filters">
        <Text
          label="GPU"
          param="gpu"
          placeholder="As the module says"
          suggestions={GPUS}
          isImmediate
        />
        <Select label="Toolchain" param="toolchain" choices={[["", usual], ...others]} />
        <Select
          label="Selector"
          param="selector"
          choices={[
            ["", "SelectionDAG"],
            ["global", "GlobalISel"],
          ]}
        />
        <Select
          label="Level"
          param="opt"
          choices={[
            ["", "-O3"],
            ["2", "-O2"],
            ["1", "-O1"],
            ["0", "-O0"],
          ]}
        />
        <Check label="Override the module's GPU" param="retarget" />
        <span className="spacer" />
        <button onClick={() => draft.set({ name: "blur.ll", content: example })}>Example</button>
        <button onClick={() => picker.current?.click()}>Open a file…</button>
        <input
          type="file"
          hidden
          ref={picker}
          onChange={({ target }) => void open(target.files?.[0])}
        />
        <button className="primary" disabled={!canStart} onClick={start} title="Ctrl+Enter">
          Analyze
        </button>
      </div>
      {analysis.isPending && <Loading>Compiling {source.name}</Loading>}
      {analysis.error && (
        <Problem title="It could not be analysed" message={analysis.error.message} />
      )}
      <div
        className={isDragging ? "panel editor dragging" : "panel editor"}
        onDragOver={(event) => {
          if (!event.dataTransfer.types.includes("Files")) return;
          event.preventDefault();
          setDragging(true);
        }}
        onDragLeave={() => setDragging(false)}
        onDrop={(event) => {
          if (isDragging) event.preventDefault();
          setDragging(false);
          void open(event.dataTransfer.files[0]);
        }}
      >
        {typeof source.content === "string" ? (
          <textarea
            aria-label="LLVM IR"
            placeholder="define amdgpu_kernel void @kernel(ptr addrspace(1) %out) { …"
            spellCheck={false}
            wrap="off"
            value={source.content}
            onChange={({ target: { value } }) =>
              draft.set(value ? { ...source, content: value } : BLANK)
            }
            onKeyDown={({ key, ctrlKey, metaKey }) => {
              if (key === "Enter" && (ctrlKey || metaKey)) start();
            }}
          />
        ) : (
          <div className="empty">
            <strong>{source.name}</strong>
            <div>{count(source.content.length, "byte")}, ready to analyse</div>
            <button onClick={() => draft.set(BLANK)}>Remove</button>
          </div>
        )}
      </div>
    </Page>
  );
}
