"""A function gets llc's code, whatever its engine or the cache has seen, and whatever is cut."""

import subprocess
import sys

import pytest
from conftest import ROOT, TRIPLE, analyze, functions, kernel, report, write

sys.path.insert(0, str(ROOT))
from tests.parity import code  # noqa: E402


def differences(module, *llc_options):
    target = module["target"]
    assembly = subprocess.check_output(
        ["llc-22", "-O3", f"-mcpu={target['cpu']}", *llc_options, module["name"], "-o", "-"],
        text=True)
    assert "error" not in module
    return list(code.compare_code(module, code.read_llc(assembly, target, "22")))


def interleaved(name):
    steps = "".join(f"""
        %from{i} = getelementptr float, ptr addrspace(3) %in, i32 %lane{i}
        %a{i} = load float, ptr addrspace(3) %from{i}
        %sum{i + 1} = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(
            float %a{i}, float %a{i}, <4 x float> %sum{i}, i32 0, i32 0, i32 0)
        %next{i} = getelementptr float, ptr addrspace(1) %p, i32 %lane{i}
        %b{i} = load float, ptr addrspace(1) %next{i}
        %to{i} = getelementptr float, ptr addrspace(3) %out, i32 %lane{i}
        store float %b{i}, ptr addrspace(3) %to{i}
        %lane{i + 1} = add i32 %lane{i}, 100""" for i in range(4))
    return f"""
      define amdgpu_kernel void @{name}(ptr addrspace(3) noalias %in, ptr addrspace(3) noalias %out,
          ptr addrspace(1) noalias %p, <4 x float> %sum0) "target-cpu"="gfx90a" {{
        call void @llvm.amdgcn.iglp.opt(i32 1)
        %lane0 = call i32 @llvm.amdgcn.workitem.id.x() {steps}
        store <4 x float> %sum4, ptr addrspace(1) %p
        ret void
      }}"""


def test_a_scheduling_strategy_counts_across_a_module():
    write("both.ll", TRIPLE + interleaved("a") + interleaved("b"))
    assert differences(analyze("both.ll", "-f", "b")) == []
    assert differences(analyze(write("b.ll", TRIPLE + interleaved("b")))) == []


def test_a_scheduling_strategy_does_not_count_across_modules():
    files = [write(f"{name}.ll", TRIPLE + interleaved(name)) for name in "abc"]
    assert [differences(module) for module in report("-j1", *files)["modules"]] == [[], [], []]


@pytest.mark.parametrize("gpus", [("gfx1100", "gfx1150"), ("gfx1150", "gfx1100")])
def test_register_bank_rules_do_not_pass_from_gpu_to_gpu(gpus):
    files = [write(f"{gpu}.ll", f"""
        target triple = "amdgcn-amd-amdpal"
        define amdgpu_ps void @f(float inreg %a, ptr addrspace(1) %p) "target-cpu"="{gpu}" {{
          %sum = fadd float %a, %a
          store float %sum, ptr addrspace(1) %p
          ret void
        }}""") for gpu in gpus]
    modules = report("-j1", "--global-isel", "--llc-option=-new-reg-bank-select", *files)["modules"]
    for module in modules:
        assert differences(module, "-global-isel", "-new-reg-bank-select") == []


def test_a_run_line_with_no_triple_follows_the_modules():
    def isa(system):
        file = write(f"{system}.ll", "; RUN: llc -mcpu=gfx900 < %s\n"
                     + TRIPLE.replace("amdhsa", system) + kernel())
        return functions(analyze(file, "--from-run-lines"))["k"]["isa"]

    assert "s[8:9]" in isa("amdhsa")
    assert "s[8:9]" not in isa("amdpal")


TAIL_CALL = "%r = tail call fastcc i32 @leaf(i32 %x)\n"
STORE = "store volatile i32 %r, ptr addrspace(1) %p\n"
GUARDED = "br i1 {}, label %call, label %end\ncall:\n" + TAIL_CALL + STORE + "br label %end\nend:\n"


@pytest.mark.parametrize("linkage, attributes, body", [
    ("", "", TAIL_CALL + STORE),
    ("", "", GUARDED.format("false")),
    ("", "", "%known = call i1 @llvm.is.constant.i32(i32 %x)\n" + GUARDED.format("%known")),
    ("", "", (TAIL_CALL + STORE).replace("tail", "").replace("%r", "%q") + TAIL_CALL + STORE),
    ("", "", TAIL_CALL + "%fact = icmp ne i32 %r, 0\ncall void @llvm.assume(i1 %fact)\n"),
    ("", "", TAIL_CALL + "%unused = add i32 %r, 1\n"),
    ("", "", TAIL_CALL.replace("%r", "%q") + "%r = and i32 %q, 0\n" + STORE),
    ("linkonce_odr", "alwaysinline", TAIL_CALL + STORE),
    ("", '"target-features"="+gfx11-insts"', TAIL_CALL + STORE),
], ids=["kept", "false", "is.constant", "repeated", "assumed", "unused", "folded", "inlined",
        "incompatible"])
def test_a_callee_whose_only_tail_call_codegen_may_drop(linkage, attributes, body):
    write("m.ll", TRIPLE + f"""
        define internal fastcc i32 @leaf(i32 %x) noinline norecurse #0 {{
          %y = call i32 asm "; leaf", "=v,v,~{{v40}},~{{s40}}"(i32 %x) #0
          ret i32 %y
        }}
        define {linkage} void @other(ptr addrspace(1) %p, i32 %x) {attributes} {{ {body} ret void }}
        attributes #0 = {{ nounwind willreturn memory(none) }}
        """ + kernel("k", "%r = call fastcc i32 @leaf(i32 1)\n" + STORE))
    assert differences(analyze("m.ll", "--mcpu=gfx90a", "-f", "k", "-f", "leaf")) == []


def test_intrinsics_are_lowered_in_the_order_of_their_declarations():
    declarations = [
        "declare i64 @llvm.objectsize.i64.p1(ptr addrspace(1), i1, i1, i1)\n",
        "declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)\n"]
    copy = kernel("k", """
        %size = call i64 @llvm.objectsize.i64.p1(ptr addrspace(1) @t, i1 false, i1 true, i1 false)
        call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) @t, ptr addrspace(1) %p, i64 %size,
                                         i1 false)""")
    for order in (declarations, declarations[::-1]):
        write("m.ll", TRIPLE + "@t = addrspace(1) global i32 0\n" + copy + "".join(order))
        assert differences(analyze("m.ll", "--mcpu=gfx90a")) == []
