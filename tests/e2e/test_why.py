"""`lanewise why`, and the analysis's part of the text report."""

import json

from conftest import BLUR, ROOT, TRIPLE, kernel, run, write

CASES = ROOT / "tests/cases"

WITH_LINES = TRIPLE + """
define amdgpu_kernel void @scale(ptr addrspace(1) %p, ptr addrspace(1) %q) #0 !dbg !3 {
  %id = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !DILocation(line: 2, scope: !3)
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %id, !dbg !DILocation(line: 3, scope: !3)
  %x = load i32, ptr addrspace(1) %at, !dbg !DILocation(line: 3, scope: !3)
  store i32 0, ptr addrspace(1) %at, !dbg !DILocation(line: 4, scope: !3)
  %gain = load i32, ptr addrspace(1) %q, !dbg !DILocation(line: 5, scope: !3)
  call void asm sideeffect "", "v,v"(i32 %x, i32 %gain)
  ret void
}
attributes #0 = { "target-cpu"="gfx942" }
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "src/scale.hip", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "scale", file: !1, line: 1, type: !4, unit: !0,
                            spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
"""


def why(*arguments, status=0):
    done = run("why", *arguments, status=status)
    return [" ".join(line.split()) for line in (done.stdout + done.stderr).splitlines()]


def test_prints_the_chain_to_the_source():
    assert why(BLUR, "blur", "%weight") == [
        "%weight is divergent: loaded from a divergent address",
        "%addr operand %row is divergent",
        "%row joins the divergent branch at the end of %check",
        "%edge operand %id is divergent",
        "%id llvm.amdgcn.workitem.id.x differs in each lane",
    ]


def test_json_has_every_step():
    [answer] = json.loads(run("why", BLUR, "@blur", "row", "--format=json").stdout)["explanations"]
    assert [(step["value"]["name"], step["is_branch"]) for step in answer["chain"]] == [
        ("%row", False), ("%check", True), ("%edge", False), ("%id", False)]


def test_says_why_a_value_is_uniform():
    first, second, *_ = why(CASES / "llvm22_missed.ll", "invariant_after_exit", "%missed",
                            "--mcpu=gfx900")
    assert first.startswith("%missed is uniform:") and "%stride is the same in all" in first
    assert second == "LLVM calls it divergent."


def test_takes_a_source_line():
    path = write("scale.ll", WITH_LINES)
    assert why(path, "scale.hip:3") == [
        "%x is divergent: loaded from a divergent address (src/scale.hip:3)",
        "%at operand %id is divergent src/scale.hip:3",
        "%id llvm.amdgcn.workitem.id.x differs in each lane src/scale.hip:2",
    ]
    assert why(path, "src/scale.hip:5")[1] == (
        "It is not a scalar load, because the store to %at may clobber it (src/scale.hip:4).")
    assert "no value comes from ale.hip:3" in why(path, "ale.hip:3", status=2)[0]


def test_works_on_machine_ir_and_when_codegen_fails():
    assert why(CASES / "per_output_if.mir", "carry_out", "%3", "--mcpu=gfx900")[:2] == [
        "%3 is divergent: operand %2 is divergent", "%2 operand %0 is divergent"]
    assert "divergent-scalar-operand" in why(CASES / "illegal_vgpr_to_sgpr.ll", "pinned", "%lane",
                                             "--mcpu=gfx900")[1]


def test_folds_a_long_chain():
    steps = "".join(f"%v{i + 1} = add i32 %v{i}, 1\n" for i in range(100))
    path = write("long.ll", kernel(body="%v0 = call i32 @llvm.amdgcn.workitem.id.x()\n" + steps))
    assert [line.split()[0] for line in why(path, "k", "%v100", "--mcpu=gfx900")] == [
        "%v100", "%v99", "…", "%v1", "%v0"]


def test_a_wrong_call_says_what_to_do():
    assert "--values" in why(BLUR, "blur", "%nothing", status=2)[0]
    assert "no function is named nobody" in why(BLUR, "nobody", "%id", status=2)[0]
    assert "-gline-tables-only" in why(BLUR, "blur.hip:3", status=2)[0]
    assert "give a function and a value" in why(BLUR, "blur", status=2)[0]


def test_the_report_groups_findings_that_repeat():
    loads = "".join(f"%x{i} = load volatile i32, ptr addrspace(1) %p\n" for i in range(5))
    path = write("many.ll", "".join(kernel(f"k{i}", loads) for i in range(4)))
    summary = run("analyze", path, "--mcpu=gfx900").stdout
    assert summary.count("uniform-load-not-scalar") == 1
    assert "19 more like it in 4 functions" in summary
    details = run("analyze", path, "--mcpu=gfx900", "--function", "k1").stdout
    assert details.count("uniform-load-not-scalar") == 5
