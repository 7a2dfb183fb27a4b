"""Memory, and how time grows with the number of modules and of functions."""

import tempfile
from pathlib import Path

from tests.bench.harness import peak_mib, print_table, seconds, serving, tree_peak_mib
from tests.bench.speed import gpu_of


def kernel(name: str, constant: int) -> str:
    return f"""
define amdgpu_kernel void @{name}(ptr addrspace(1) %out) "target-cpu"="gfx1100" {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %value = mul i32 %lane, {constant}
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %value, ptr addrspace(1) %at
  ret void
}}
"""


def write_modules(directory: Path, modules: int, functions: int) -> str:
    directory.mkdir()
    for m in range(modules):
        kernels = (kernel(f"k{f}", 3 + m * functions + f) for f in range(functions))
        (directory / f"m{m}.ll").write_text("".join(kernels))
    return str(directory)


def run(lanewise: str, corpus: Path) -> None:
    table = [["Measure", "Result", "Target"]]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def cold(modules: int, functions: int) -> float:
            path = write_modules(scratch / f"{modules}x{functions}", modules, functions)
            return seconds([lanewise, "analyze", path, "--db", f"{path}.db"])

        for what, few, many in (
                ("10,000 modules / 1,000", cold(1000, 1), cold(10000, 1)),
                ("10,000 functions in a module / 1,000", cold(1, 1000), cold(1, 10000))):
            table.append([what, f"{many:.2f} s / {few:.2f} s = {many / few:.1f}", "at most 12"])

        with serving(lanewise, f"{scratch}/server.db") as server:
            seconds([lanewise, "analyze", f"{scratch}/10000x1", "--server", server.address])
            table.append(["server's peak over 10,000 modules", f"{peak_mib(server.pid):.0f} MiB",
                          "under 300 MiB"])

        for file in [corpus / "medium/basic.bc", *sorted(corpus.glob("large/*.bc"))]:
            ours = tree_peak_mib([lanewise, "analyze", str(file), "-j1",
                                  "--db", f"{scratch}/{file.stem}.db"])
            llc = tree_peak_mib(["llc-22", "-O3", f"-mcpu={gpu_of(lanewise, file)}", str(file),
                                 "-o", "/dev/null"])
            table.append([f"engine's peak / `llc`'s, `{file.name}`",
                          f"{ours:.0f} / {llc:.0f} MiB = {ours / llc:.2f}", "at most 1.5"])
    print_table(table)
