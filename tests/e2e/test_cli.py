"""The command line, embedded."""

import os
import pty
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
from conftest import (BAD, BLUR, LANEWISE, TRIPLE, analyze, engines_of, functions, is_running,
                      kernel, report, run, wait_for, write)


def test_the_report_has_the_fixed_names():
    module = analyze(BLUR)
    blur = functions(module)["blur"]
    assert "error" not in module and "error" not in blur
    assert blur["metrics"]["spilled_vgprs"] == 0 and blur["metrics"]["occupancy"] == 16
    verdicts = {value["name"]: value["compiler_uniformity"] for value in blur["values"]}
    assert verdicts["%weight"] == "UNIFORMITY_DIVERGENT"
    assert verdicts["%taps"] == "UNIFORMITY_UNIFORM"
    assert [(branch["name"], branch["uniformity"]) for branch in blur["branches"]] == [
        ("%check", "UNIFORMITY_DIVERGENT"), ("%tap", "UNIFORMITY_UNIFORM")]


def test_text_shows_demangled_names_and_the_effective_options():
    source = TRIPLE + kernel("_ZN4blas4axpyIfEEvPT_") + "define void @twin() { ret void }"
    text = run("analyze", write("k.ll", source), "-mcpu", "gfx942", "-O=2", "-global-isel").stdout
    assert "void blas::axpy<float>(float*)" in text
    assert "-mcpu=gfx942 -O2 -global-isel" in text
    assert "twin" not in text and "\x1b" not in text
    assert "twin" in run("analyze", "k.ll", "-mcpu=gfx942", "--all").stdout
    for name in ("axpy", "blas::axpy<float>", "@_ZN4blas4axpyIfEEvPT_"):
        assert "s_endpgm" in run("analyze", "k.ll", "-mcpu=gfx942", "-f", name, "--isa").stdout


def test_one_function_can_be_chosen():
    text = run("analyze", BLUR, "--function", "brighten", "--values").stdout
    assert "%gain" in text and "%weight" not in text
    assert "Vector ALU" in run("analyze", BLUR, "-f", "blur").stdout
    assert "no function is named nope" in run("analyze", BLUR, "-f", "nope", status=2).stderr


def test_a_terminal_gets_colour_and_a_progress_bar():
    ours, theirs = pty.openpty()
    subprocess.run([LANEWISE, "analyze", BLUR], stdout=theirs, stderr=theirs, check=True,
                   env={**os.environ, "TERM": "xterm", "NO_COLOR": ""})
    shown = os.read(ours, 65536)
    assert b"\x1b[1mblur\x1b[0m" in shown and b"] 0/1 module" in shown


def test_a_walk_takes_ir_files_only():
    for name in ("d/b.ll", "d/a/deep.llir", "d/c.bc"):
        write(name, BLUR.read_text())
    for name in ("d/notes.txt", "d/b.s", "d/._b.ll"):
        write(name, "junk")
    Path("d/a/loop").symlink_to("..")
    assert [module["name"] for module in report("d")["modules"]] == [
        "d/a/deep.llir", "d/b.ll", "d/c.bc"]
    Path("empty").mkdir()
    assert "has no .ll" in run("analyze", "empty", status=2).stdout


def test_a_walk_follows_links_but_not_cycles():
    for name in ("d/real/a.ll", "far/b.ll", "unasked.ll"):
        write(name, BLUR.read_text())
    for link, target in (("d/alias", "real"), ("d/out", "../far"), ("d/out2", "../far"),
                         ("d/up", ".."), ("far/back", "../d"), ("far/itself", ".")):
        Path(link).symlink_to(target)
    assert [module["name"] for module in report("d")["modules"]] == [
        "d/alias/a.ll", "d/out/b.ll", "d/out2/b.ll", "d/real/a.ll"]


def test_links_that_point_at_each_other_do_not_multiply_the_files():
    for one in "abcdef":
        write(f"d/{one}/k.ll", BLUR.read_text())
        for other in "abcdef":
            Path(f"d/{one}/{other}").symlink_to(f"../{other}")
    assert 6 * 6 <= len(report("d")["modules"]) <= 6 * 7


def test_standard_input():
    assert "brighten" in run("analyze", "-", input=BLUR.read_text()).stdout


@pytest.mark.parametrize("arguments", [
    [], ["frobnicate"], ["analyze"], ["analyze", BLUR, "--bogus"], ["analyze", BLUR, "-O7"],
    ["analyze", BLUR, "--format=yaml"], ["analyze", BLUR, "-j0"], ["analyze", BLUR, "-j-1"],
    ["analyze", BLUR, "--server", "nowhere"], ["analyze", BLUR, "--db=a", "--server=localhost:1"],
])
def test_a_wrong_call_exits_with_2(arguments):
    assert "error:" in run(*arguments, status=2).stderr


def test_a_full_output_device_is_an_error():
    with open("/dev/full", "w") as full:
        assert subprocess.run([LANEWISE, "analyze", BLUR], stdout=full).returncode == 3


@pytest.mark.parametrize("kind, output", [("asm", "out.s"), ("obj", "out.o")])
@pytest.mark.parametrize("options", [[], ["-global-isel"], ["-O0", "-mattr=+wavefrontsize64"]])
def test_compile_writes_llcs_bytes(kind, output, options):
    run("compile", BLUR, "-o", output, *options, "--llc-option", "-amdgpu-sched-strategy=max-ilp")
    level = [] if "-O0" in options else ["-O3"]
    assert Path(output).read_bytes() == subprocess.check_output(
        ["llc-22", *level, "-mcpu=gfx1100", f"-filetype={kind}", "-amdgpu-sched-strategy=max-ilp",
         *options, BLUR, "-o", "-"])


def test_compile_does_not_overwrite_its_input():
    run("compile", write("k.ll", BLUR.read_text()), "-o", "./k.ll", status=2)
    assert Path("k.ll").read_text() == BLUR.read_text()


def test_a_cached_run_starts_no_engine():
    program = Path("bin/lanewise")
    program.parent.mkdir()
    program.write_bytes(Path(LANEWISE).read_bytes())
    program.chmod(0o755)
    # This copy has the engine's fingerprint, but no permission to run.
    write("bin/lanewise-engine", Path(f"{LANEWISE}-engine").read_bytes())
    assert report(BLUR)["work"] == {"compiled_functions": 2, "reused_functions": 0}
    assert b"0 compiled, 2 reused" in subprocess.check_output([program, "analyze", BLUR])


def test_processes_share_a_new_database(spawn):
    for i in range(24):
        write(f"d/k{i}.ll", TRIPLE + kernel(f"k{i}"))
    processes = [spawn(LANEWISE, "analyze", "d", "--mcpu=gfx900", "--db=shared.db")
                 for _ in range(4)]
    tables = {process.communicate()[0].rpartition("24 modules")[0] for process in processes}
    assert [process.returncode for process in processes] == [0] * 4 and len(tables) == 1
    count = sqlite3.connect("shared.db").execute("SELECT count(*) FROM function_results")
    assert count.fetchone() == (24,)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_leaves_no_engine(how, spawn):
    command = spawn(LANEWISE, "analyze", BAD / "endless_multiply.ll", "--mcpu=gfx900", "--db=db")
    [engine] = wait_for(lambda: engines_of(command.pid))
    command.send_signal(how)
    assert command.wait(30) == -how
    wait_for(lambda: not is_running(engine))
    if how == signal.SIGINT:
        cancelled = 3
        assert sqlite3.connect("db").execute("SELECT state FROM runs").fetchall() == [(cancelled,)]


@pytest.mark.parametrize("caller", [
    """define amdgpu_cs void @caller() {
      call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(
          ptr @next, i32 -1, i32 inreg 1, i32 2, i32 0)
      unreachable
    }
    declare amdgpu_cs_chain void @next(i32 inreg, i32)""",
    """define amdgpu_gfx i32 @caller(i32 %x) {
      %y = call i32 (ptr, ...) @llvm.amdgcn.call.whole.wave(ptr @whole, i32 %x)
      ret i32 %y
    }
    declare amdgpu_gfx_whole_wave i32 @whole(i1, i32)""",
    """define void @caller() "instrument-function-entry-inlined"="__cyg_profile_func_enter_bare" {
      ret void
    }""",
])
def test_a_call_that_codegen_makes_is_charged_the_modules_registers(caller):
    for registers in (80, 100):
        write("m.ll", f"""{caller}
            define void @hungry() {{
              call void asm sideeffect "", "~{{v{registers - 1}}}"()
              ret void
            }}""")
        [module] = report("m.ll", "--mcpu=gfx1200", "--mtriple=amdgcn--amdpal")["modules"]
        assert module["functions"][0]["metrics"]["vgprs"] == registers
