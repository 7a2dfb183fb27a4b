"""Reads llc's assembly. It shares no code with the engine's reader, which it is there to check."""

import re
import subprocess
from dataclasses import dataclass, field

FIGURES = {
    "sgprs": r"^; (?:Total)?NumSgprs: (.*)",
    "vgprs": r"^; NumVgprs: (.*)",
    "agprs": r"^; NumAgprs: (.*)",
    "scratch_bytes": r"^; ScratchSize: (.*)",
    "lds_bytes": r"^; LDSByteSize: (\d+)",
    "occupancy": r"^; Occupancy: (.*)",
    "code_bytes": r"^; codeLenInByte = (.*)",
}
SPILLS = {"spilled_sgprs": "sgpr_spill_count", "spilled_vgprs": "vgpr_spill_count"}
LOCAL_LABEL = re.compile(r"\.L(BB\d+_|post_getpc|post_addpc|offset_lo|offset_hi|offset|tmp)\d+")


@dataclass
class Function:
    code: list[str]
    figures: dict[str, str] = field(default_factory=dict)


def instructions(text: str) -> list[str]:
    """The instructions and block labels, with labels numbered as they first appear."""
    numbers: dict[str, int] = {}
    lines = []
    for line in text.split("\n"):
        line = " ".join(line.partition(";")[0].split())
        if line and (not line.startswith(".") or line.startswith((".LBB", ".p2align"))):
            lines.append(LOCAL_LABEL.sub(
                lambda label: f"L{numbers.setdefault(label[0], len(numbers))}", line))
    return lines


def read_functions(assembly: str) -> dict[str, Function]:
    functions = {}
    for part in assembly.split("; -- Begin function ")[1:]:
        name, _, rest = part.partition("\n")
        start = re.search(r"^(; %bb\.\d+:|\.LBB\d+_\d+:)", rest, re.M)
        end = re.search(r"^(\.Lfunc_end\d+:|\t\.section.*\n\t\.p2align.*\n\t\.amdhsa_kernel)",
                        rest, re.M)
        if start is None or end is None:
            continue
        function = Function(instructions(rest[start.start():end.start()]))
        for metric, pattern in FIGURES.items():
            if found := re.search(pattern, rest[end.start():], re.M):
                function.figures[metric] = found[1]
        functions[name] = function

    for kernel in re.split(r"^  - ", assembly.partition("amdhsa.kernels:")[2], flags=re.M):
        symbol = re.search(r"^    \.symbol: +'?(.*)\.kd'?$", kernel, re.M)
        for metric, key in SPILLS.items():
            count = re.search(rf"^    \.{key}: (\d+)", kernel, re.M)
            if symbol and count and symbol[1] in functions:
                functions[symbol[1]].figures[metric] = count[1]
    return functions


def evaluate_figures(functions: dict[str, Function], assembly: str, llvm_mc: list[str]) -> None:
    """Has the assembler work out the figures that llc printed as expressions."""
    symbolic = [(function, metric) for function in functions.values()
                for metric, figure in function.figures.items() if not figure.isdigit()]
    if not symbolic:
        return
    source = re.findall(r"^\t\.set .*", assembly, re.M)
    source += [f".long {function.figures[metric]}" for function, metric in symbolic]
    output = subprocess.run(llvm_mc, input="\n".join(source) + "\n", capture_output=True,
                            text=True, errors="replace").stdout
    for (function, metric), value in zip(symbolic, re.findall(r"^\t\.long\t(.*)", output, re.M)):
        if value.isdigit():
            function.figures[metric] = value
        else:
            del function.figures[metric]
