"""--from-run-lines compiles a test as each of its llc RUN lines says."""

import json
import subprocess
import sys

import pytest
from conftest import ROOT, TRIPLE, functions, kernel, note_kinds, run, write

sys.path.insert(0, str(ROOT))
from tests.parity import llc_output  # noqa: E402

LLC = "llc -mtriple=amdgcn"
FLOAT = """define float @f(float %a, float %b, float %c) {
  %m = fmul float %a, %b
  %s = fadd float %m, %c
  ret float %s
}
"""
FATAL = "define spir_func void @f(i32 %x) {\n  ret void\n}\n"


def follow(lines, module=FLOAT, *options, status=0):
    write("t.ll", "".join(f"; {line}\n" for line in lines) + module)
    done = run("analyze", "t.ll", "--from-run-lines", "--format", "json", *options, status=status)
    return json.loads(done.stdout)["modules"], done.stderr


@pytest.mark.parametrize("version", ["19", "22"])
@pytest.mark.parametrize("options", [
    "-mtriple=amdgcn", "-march=amdgcn -mcpu=tonga", "-mtriple amdgcn-- -mcpu gfx900 -O0",
    "-mtriple=amdgcn -mcpu=gfx1030 -mattr=+wavefrontsize64 -mattr=-xnack --fp-contract=fast",
    "-global-isel -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 --verify-machineinstrs",
    "-mtriple=amdgcn -mcpu=gfx99999 -mattr=+no-such-feature",
])
def test_a_line_gives_the_code_of_llc(version, options):
    [module], _ = follow([f"RUN: llc {options} < %s | FileCheck %s"], FLOAT + kernel(),
                         f"--toolchain=llvm-{version}")
    assembly = subprocess.check_output([f"llc-{version}", *options.split(), "t.ll", "-o", "-"])
    reference = llc_output.read_functions(assembly.decode())
    assert reference.keys() == functions(module).keys() == {"f", "k"}
    for name, ours in functions(module).items():
        assert llc_output.instructions(ours["isa"])[1:] == reference[name].code
        assert str(ours["metrics"]["sgprs"]) == reference[name].figures["sgprs"]


def test_lines_that_mean_the_same_are_one_configuration():
    modules, counts = follow([
        f"RUN: {LLC} -mcpu=gfx900 -verify-machineinstrs -enable-misched=0 < %s | FileCheck %s",
        f"RUN: {LLC} --enable-misched=0 -global-isel=0 -O2 -show-mc-encoding \\",
        "RUN:   -mcpu=gfx900 -verify-machineinstrs=1 %s -o - 2>&1 | FileCheck '-check-prefix=A|B'",
        f"RUN: cat %s | {LLC} -global-isel=1 -o %t && {LLC} -global-isel<%s >%t",
        "END.", f"RUN: {LLC} -mcpu=gfx1100 %s"])
    assert [(module["target"]["cpu"], module["target"]["global_isel"],
             module["target"]["opt_level"], module["target"]["llc_options"])
            for module in modules] == [
        ("gfx900", False, 2, ["-enable-misched=0", "-verify-machineinstrs"]), ("", True, 2, [])]
    assert "followed 4 of 4 " in counts


def test_lines_that_cannot_be_followed_are_counted():
    modules, counts = follow([
        f"RUN: {LLC} %s", "RUN: llc -mtriple=r600 %s", f"RUN: opt %s | {LLC}", f"RUN: {LLC} %t.bc",
        f"RUN: {LLC} -start-before=greedy %s", f"RUN: sed 's/a.*/b/' %s | {LLC}",
        f"RUN: {LLC} -filetype=obj %s", f"RUN: {LLC} -stop-after finalize-isel %s",
        "RUN: llc -mtriple=x86_64 %s", "RUN: llc %s", "RUN: opt -mtriple=amdgcn %s"])
    assert len(modules) == 1
    assert "followed 1 of 6 " in counts and "2 more write none" in counts
    for reason in ("1: it is for R600", "2: llc reads what another", "1: -start-before",
                   "1: its sed"):
        assert f"skipped {reason}" in counts


def test_a_test_with_no_line_to_follow_is_an_error():
    [module], _ = follow(["RUN: opt %s"], status=2)
    assert "no AMDGPU llc RUN line" in module["error"]["message"]


def test_sed_makes_variants():
    lines = [f"RUN: sed 's/VALUE/{value}/g' %s | llc" for value in (41, 42)]
    modules, _ = follow(lines, TRIPLE + kernel(body="store i32 VALUE, ptr addrspace(1) %p"))
    assert [module["target"]["variant"] for module in modules] == ["s/VALUE/41/g", "s/VALUE/42/g"]
    assert [", 42\n" in functions(module)["k"]["isa"] for module in modules] == [False, True]


def test_the_rules_on_input_are_off():
    module = (kernel("other", attributes='"target-cpu"="gfx906"')
              + kernel("dropped", attributes='"target-features"="+gfx11-insts"')
              + "declare void @llvm.amdgcn.unheard.of()\n"
              + kernel("unknown", body="call void @llvm.amdgcn.unheard.of()"))
    [result], _ = follow(["RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s"], module)
    assert {name: bool(function["isa"]) for name, function in functions(result).items()} == {
        "other": True, "dropped": False, "unknown": True}


def test_options_on_the_command_line_apply_to_every_line():
    modules, _ = follow([f"RUN: {LLC} -mcpu=fiji %s", f"RUN: {LLC} -mcpu=fiji -global-isel %s"],
                        FLOAT, "--global-isel", "-verify-machineinstrs")
    assert [(module["target"]["global_isel"], module["target"]["llc_options"])
            for module in modules] == [(True, ["-verify-machineinstrs"])]


@pytest.mark.parametrize("lines, compiling_is_an_error", [
    ([f"RUN: not {LLC} %s"], True),
    ([f"RUN: not --crash {LLC} %s 2>&1 | FileCheck %s"], True),
    (["XFAIL: *", f"RUN: {LLC} %s"], True),
    (["XFAIL: *", f"RUN: {LLC} %s | FileCheck %s"], False),
    (["REQUIRES: asserts", f"RUN: not --crash {LLC} %s"], False),
])
def test_expected_failures(lines, compiling_is_an_error):
    for broken in (FATAL, "this is not IR\n"):
        [module], _ = follow(lines, broken)
        assert "error" not in module and "EXPECTED_FAILURE" in note_kinds(module)
    [module], _ = follow(lines, FLOAT, status=2 if compiling_is_an_error else 0)
    assert ("expected to fail" in module.get("error", {}).get("message", "")
            ) == compiling_is_an_error


def test_a_failure_that_is_expected_of_another_host_is_an_error():
    [module], _ = follow(["XFAIL: target={{.*}}-aix{{.*}}", f"RUN: {LLC} %s"], FATAL, status=2)
    assert "calling convention" in module["error"]["message"]


@pytest.mark.parametrize("gpus", [("gfx1010", "gfx1200"), ("gfx1200", "gfx1010")])
def test_a_line_is_not_changed_by_those_that_its_engine_served_before(gpus):
    """LLVM keeps the default operand of s_waitcnt_depctr from the first GPU that needs it."""
    module = """define void @k(ptr addrspace(1) %p, i1 %which) {
  br i1 %which, label %then, label %end
then:
  store i32 1, ptr addrspace(1) %p
  br label %end
end:
  ret void
}
"""
    options = [f"-mtriple=amdgcn -mcpu={gpu} -mattr=+wavefrontsize64" for gpu in gpus]
    results, _ = follow([f"RUN: llc {line} %s" for line in options], module, "-j1")
    for line, result in zip(options, results, strict=True):
        assembly = subprocess.check_output(["llc-22", *line.split(), "t.ll", "-o", "-"], text=True)
        code = llc_output.instructions(functions(result)["k"]["isa"])[1:]
        assert code == llc_output.read_functions(assembly)["k"].code
        assert any("depctr" in instruction for instruction in code)
