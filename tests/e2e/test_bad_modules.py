"""Every file in tests/bad: input on which llc crashes, hangs, or is wrong without a word."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BAD, BLUR, TRIPLE, analyze, functions, kernel, report, run, write

LIMITS = ["--max-task-seconds", "2", "--max-task-mib", "2000"]
EXPECTED = {
    "broken_with_debug_flag": ("gfx1100", [], "does not dominate"),
    "endless_multiply": ("gfx1100", LIMITS, "time limit of 2 s"),
    "host_triple": ("gfx1100", [], "x86_64-pc-linux-gnu"),
    "intrinsic_not_on_cpu": ("gfx1100", [], "Cannot select"),
    "kernel_deleted": ("gfx90a", [], "wavefrontsize32"),
    "lds_overflow": ("gfx1100", [], "local memory (400000) exceeds limit"),
    "memory_blowup": ("gfx1100", ["--max-task-mib", "400"], "memory limit of 400 MiB"),
    "one_bad_function": ("gfx1100", [], "@matrix"),
    "other_cpu_attribute": ("gfx90a", [], "names gfx1100"),
    "unknown_intrinsic": ("gfx1100", [], "llvm.amdgcn.nope"),
}
MATRIX = ("%r = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 1.0, float 1.0, "
          "<4 x float> zeroinitializer, i32 0, i32 0, i32 0)\n"
          "store <4 x float> %r, ptr addrspace(1) %p")


def test_every_file_has_a_test():
    assert {file.stem for file in BAD.iterdir()} == {*EXPECTED, "reads_a_file"}


@pytest.mark.parametrize("name", EXPECTED)
def test_it_gets_an_error_and_harms_no_other_module(name, serve):
    gpu, options, expected = EXPECTED[name]
    good = write("good.ll", TRIPLE + kernel())
    server = serve("-j1")
    arguments = [BAD / f"{name}.ll", "--mcpu", gpu, "--server", server.address, *options]
    bad, other = report(arguments[0], good, *arguments[1:], status=2)["modules"]
    assert expected in bad["error"]["message"]
    assert "error" not in other and "s_endpgm" in other["functions"][0]["isa"]
    for function in bad["functions"]:
        assert function["values"], "the analysis is returned although codegen failed"
        if "error" in function:
            assert function["isa"] == "" and "vgprs" not in function["metrics"]

    failed = run("compile", *arguments, "-o", "out.s", status=2)
    assert expected.replace("@matrix", "Cannot select") in failed.stderr
    assert not Path("out.s").exists()


def test_input_cannot_read_a_file():
    canary = Path(write("canary.txt", "SECRET-OF-THE-CANARY")).resolve()
    shutil.copy(BAD / "reads_a_file.ll", "relative.ll")
    write("absolute.ll", Path("relative.ll").read_text().replace("canary.txt", str(canary)))
    write("include.ll", Path("absolute.ll").read_text().replace(".incbin", ".include"))
    for name in ("relative.ll", "absolute.ll", "include.ll"):
        done = run("compile", name, "--mcpu=gfx900", "-o", "out.o", status=2)
        assert "Could not find" in done.stderr and "SECRET" not in done.stderr + done.stdout
        assert not Path("out.o").exists()


def test_input_cannot_write_into_the_protocol():
    module = write("k.ll", TRIPLE + kernel(body='call void asm ".print \\22junk\\22", ""()'))
    assert run("compile", module, "--mcpu=gfx900", "-o", "out.o").stdout == ""
    assert Path("out.o").read_bytes().startswith(b"\x7fELF")


def test_an_assembler_that_hangs_meets_the_time_limit():
    module = write("k.ll", TRIPLE + 'module asm ".byte 1"\n' + kernel())
    done = run("compile", module, "--mcpu=gfx900", "-o", "out.o", "--max-task-seconds=1", status=2)
    assert "limit" in done.stderr


def test_a_triple_can_be_overridden():
    module = analyze(BAD / "host_triple.ll", "--mcpu=gfx900", "--mtriple=amdgcn-amd-amdhsa")
    assert "flat_store_dword" in module["functions"][0]["isa"]


def test_one_bad_function_leaves_the_others_their_isa():
    found = functions(analyze(BAD / "one_bad_function.ll", "--mcpu=gfx1100", status=2))
    assert [name for name in found if "error" in found[name]] == ["matrix"]
    assert "v1, 1" in found["first"]["isa"] and "v1, 3" in found["last"]["isa"]


@pytest.mark.parametrize("extra", ["", 'module asm "; this module cannot be split"\n'])
def test_failures_spread_to_callers_and_no_further(extra):
    source = TRIPLE + extra + "".join(
        kernel(f"k{i}", MATRIX) if i % 3 == 0 else kernel(f"k{i}") for i in range(10))
    source += kernel("helper", MATRIX).replace("amdgpu_kernel", "internal")
    source += "define internal void @fine() noinline { ret void }\n"
    source += kernel("caller", "call void @fine()\ncall void @helper(ptr addrspace(1) %p)")
    found = functions(analyze(write("k.ll", source), "--mcpu=gfx1100", status=2))
    failed = {name for name in found if "error" in found[name]}
    assert failed == {"k0", "k3", "k6", "k9", "helper", "caller"}
    assert "needs @helper" in found["caller"]["error"]["message"]
    assert all(found[name]["isa"] for name in found.keys() - failed)


def test_a_function_that_hangs_leaves_the_others_their_isa():
    source = (BAD / "endless_multiply.ll").read_text() + kernel("quick")
    found = functions(analyze(write("k.ll", source), "--mcpu=gfx900", "--max-task-seconds=1",
                              status=2))
    assert found["k"]["error"]["kind"] == "KIND_TIME_LIMIT" and found["quick"]["isa"]


def test_a_failure_at_a_limit_is_not_cached():
    assert "memory limit" in analyze(BLUR, "--max-task-mib=1", status=2)["error"]["message"]
    assert "error" not in analyze(BLUR)


def corrupt(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at, source, size = (rng.randrange(limit) for limit in (len(content), len(content), 64))
        content[at:at + rng.choice([1, 1, size])] = rng.choice(
            [rng.randbytes(1), b"%d" % rng.getrandbits(size), content[source:source + size], b""])
    return bytes(content)


def test_a_thousand_corrupted_modules_each_get_a_result_or_an_error(serve):
    rng = random.Random(7)
    originals = {"ll": BLUR.read_bytes(),
                 "bc": subprocess.check_output(["llvm-as-22", BLUR, "-o", "-"])}
    names = []
    for number in range(1000):
        kind = rng.choice(list(originals))
        names.append(write(f"broken/{number:04}.{kind}", corrupt(originals[kind], rng)))
    server = serve()
    modules = report("broken", "--server", server.address, *LIMITS, status=2)["modules"]
    assert [module["name"] for module in modules] == names
    failed = [module for module in modules if "error" in module]
    assert all(module["error"]["message"] for module in failed)
    assert all(module["functions"] for module in modules if "error" not in module)
    assert 0 < len(failed) < len(modules)
    assert analyze(BLUR, "--server", server.address) == analyze(BLUR)
