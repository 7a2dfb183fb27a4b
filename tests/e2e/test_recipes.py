"""The recipes in docs/input.md give the code that clang ships, and other IR is marked."""

import re
import subprocess
import sys

import pytest
from conftest import ROOT, analyze, functions, note_kinds, write

sys.path.insert(0, str(ROOT))
from tests.parity import llc_output  # noqa: E402

BODY = """{
  unsigned id = __builtin_amdgcn_workitem_id_x();
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += in[i * id] * in[i];
  if (id & 1) out[id] = sum;
}
"""
SOURCES = {
    "hip": 'extern "C" __attribute__((global)) void k(const float* in, float* out, int n) ' + BODY,
    "cl": "kernel void k(global const float* in, global float* out, int n) " + BODY,
}
NO_ROCM = ["-nogpulib", "-nogpuinc"]


def recipe(language):
    """The docs' command, for a kernel that needs no ROCm."""
    write(f"kernel.{language}", SOURCES[language])
    text = (ROOT / "docs/input.md").read_text().replace("\\\n", "")
    [line] = re.findall(rf"^clang(?:\+\+)?-22 (.* kernel\.{language} .*)$", text, re.M)
    return ["clang-22", *line.split(), *NO_ROCM]


@pytest.mark.parametrize("language", SOURCES)
def test_a_recipe_gives_what_clang_ships(language):
    command = recipe(language)
    subprocess.run(command, check=True)
    module = analyze("kernel.bc")
    assert not note_kinds(module)
    ours = functions(module)["k"]
    values = {value["name"]: value for value in ours["values"]}
    assert "%out" in {name.removesuffix(".coerce") for name in values}
    assert [values[name]["location"]["line"] for name in values if name.startswith("%and")] == [5]

    plain = [word for word in command if word not in ("-c", "-emit-llvm", "-gline-tables-only")]
    shipped = subprocess.check_output([*plain, "-S", "-o", "-"], text=True)
    theirs = llc_output.read_functions(shipped)["k"]
    assert llc_output.instructions(ours["isa"])[1:] == theirs.code
    assert {name: str(ours["metrics"][name]) for name in theirs.figures} == theirs.figures


@pytest.mark.parametrize("language", SOURCES)
@pytest.mark.parametrize("flags", [["-O0"], ["-Xclang", "-disable-llvm-passes"]])
def test_ir_from_before_the_optimiser_is_marked(language, flags):
    subprocess.run([*recipe(language), *flags], check=True)
    module = analyze("kernel.bc")
    [note] = module["notes"]
    assert note["kind"] == "KIND_UNOPTIMIZED" and note["not_what_ships"]
    assert "clang -O3" in note["message"] and functions(module)["k"]["isa"]


def test_unlinked_ir_is_marked():
    command = recipe("cl")
    write("kernel.cl", "kernel void k(global float* x) { x[get_global_id(0)] = 1; }")
    subprocess.run(command, check=True)
    [note] = analyze("kernel.bc")["notes"]
    assert note["not_what_ships"] and "get_global_id" in note["message"]
    assert "precodegen.bc" in note["message"]
