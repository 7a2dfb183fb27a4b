import { useCall } from "./api";

export function useProjects(poll: number | false = false) {
  return useCall("listProjects", {}, { poll: () => poll });
}

export function useProject(name: string) {
  return useProjects().data?.projects.find((project) => project.name === name);
}

/** The GPUs and the toolchains in configurations such as "gfx942 llvm-22 -O2". */
export function axesOf(configurations: string[]) {
  const words = (index: number) =>
    [...new Set(configurations.map((each) => each.split(" ")[index] ?? ""))].filter(Boolean).sort();
  return { gpus: words(0), toolchains: words(1) };
}
