"""Input as people have it."""

import json
import subprocess

import pytest
from conftest import (BLUR, TRIPLE, analyze, error_of, functions, kernel, note_kinds, report, run,
                      write)

GFX90A = '"target-cpu"="gfx90a" "target-features"="+wavefrontsize64,+xnack"'
TRITON = """
@global_smem = external addrspace(3) global [0 x i8], align 16
""" + kernel(body="store volatile i8 1, ptr addrspace(3) @global_smem",
             attributes='"amdgpu-flat-work-group-size"="1,256"')


def sidecar(shared=32768, arch="gfx942", warp_size=64, backend="hip"):
    return json.dumps({"shared": shared, "num_warps": 4, "extern_libs": None,
                       "target": {"backend": backend, "arch": arch, "warp_size": warp_size}})


def bitcode(source):
    return subprocess.run(["llvm-as-22", "-o", "-"], input=source.encode(), check=True,
                          capture_output=True).stdout


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: ("; Größe\n" + text).encode("latin-1"),
    lambda text: text.rstrip().encode(),
    bitcode,
], ids=["crlf", "bom", "utf-16", "latin-1", "no-newline", "bitcode"])
def test_a_file_as_people_save_it_gives_the_clean_result(save):
    saved = analyze(write("my kernels/blür (1).ll", save(BLUR.read_text())))
    assert saved["name"] == "my kernels/blür (1).ll"
    assert saved["functions"] == analyze(BLUR)["functions"]


def test_typed_pointers_give_the_clean_result():
    clean = TRIPLE + kernel()
    typed = clean.replace("ptr addrspace(1)", "i32 addrspace(1)*")
    old, new = report(write("old.ll", typed), write("new.ll", clean), "--mcpu=gfx900")["modules"]
    assert old["functions"] == new["functions"]


def test_old_tritons_annotations_give_the_clean_result():
    annotated = kernel() + '!nvvm.annotations = !{!0}\n!0 = !{ptr @k, !"kernel", i32 1}\n'
    old, new = report(write("a.llir", annotated), write("b.llir", kernel()),
                      "--mcpu=gfx942")["modules"]
    assert old["functions"] == new["functions"]
    assert old["functions"][0]["entry_point"]


def test_a_wrong_data_layout_is_replaced():
    module = write("k.ll", 'target datalayout = "e-p:16:16-p1:16:16"\n' + TRIPLE + kernel())
    assert "global_store_dword" in analyze(module, "--mcpu=gfx900")["functions"][0]["isa"]


def test_names_that_are_not_utf8_are_escaped():
    module = analyze(write("k.ll", TRIPLE + kernel('"caf\\E9\\1B[0m"')), "--mcpu=gfx900")
    assert list(functions(module)) == ["caf\\E9\x1b[0m"]
    assert "\x1b" not in run("analyze", "k.ll", "--mcpu=gfx900", "--isa", "--values").stdout


def test_the_gpu_is_never_guessed():
    assert "pass --mcpu" in error_of(write("k.ll", TRIPLE + kernel()))


def test_the_gpu_comes_from_the_module():
    module = analyze(write("k.ll", TRIPLE + kernel(attributes=GFX90A) + kernel("plain")))
    assert module["target"]["cpu"] == "gfx90a"
    assert all("agprs" in function["metrics"] for function in module["functions"])


def test_a_target_id_sets_features():
    target = analyze(write("k.ll", TRIPLE + kernel()), "--mcpu", "gfx90a:sramecc-:xnack+")["target"]
    assert (target["cpu"], target["features"]) == ("gfx90a", "-sramecc,+xnack")


def test_wave64_on_rdna():
    module = analyze(BLUR, "--mattr=+wavefrontsize64")
    assert module["target"]["wave_size"] == 64
    assert "s_or_b64 exec" in functions(module)["blur"]["isa"]


@pytest.mark.parametrize("option, named", [
    ("--mcpu=gfx942", "gfx90a"),
    ("--mcpu=gfx90a:xnack-", "+xnack"),
    ("--mattr=+wavefrontsize32", "+wavefrontsize64"),
])
def test_a_conflict_with_the_module_is_an_error(option, named):
    message = error_of(write("k.ll", TRIPLE + kernel(attributes=GFX90A)), option)
    assert named in message and "--retarget" in message


def test_functions_for_two_gpus_are_an_error():
    module = TRIPLE + kernel("a", attributes=GFX90A)
    module += kernel("b", attributes='"target-cpu"="gfx942"')
    assert "@b names gfx942" in error_of(write("k.ll", module))


def test_retargeting_drops_the_old_features_and_is_marked():
    write("k.ll", TRIPLE + kernel(attributes=GFX90A))
    module = analyze("k.ll", "--mcpu=gfx1100", "--retarget")
    assert module["target"]["wave_size"] == 32
    assert "global_store_b32" in module["functions"][0]["isa"]
    assert [note["not_what_ships"] for note in module["notes"]] == [True]


@pytest.mark.parametrize("options, expected", [
    (["--mcpu=gfx9999"], "gfx9999"),
    (["--mcpu=generic"], "not a GPU"),
    (["--mcpu=gfx1100:xnack+"], "no xnack"),
    (["--mcpu=gfx90a:xnack"], "target id"),
    (["--mcpu=gfx90a:"], "target id"),
    (["--mcpu=gfx900", "--mattr=+warp-drive"], "+warp-drive"),
    (["--mcpu=gfx900", "--mtriple=nvptx64"], "not an amdgcn triple"),
    (["--retarget"], "needs --mcpu"),
    (["--mcpu=gfx900", "--llc-option", "-no-such-option"], "no such option"),
    (["--mcpu=gfx900", "--llc-option", "-stop-after=greedy"], "whole pipeline"),
    (["--mcpu=gfx900", "--llc-option", "-print-after-all"], "refused"),
    (["--mcpu=gfx900", "--llc-option", "-mcpu=gfx942"], "option of its own"),
    (["--mcpu=gfx900", "--llc-option", "@options.txt"], "refused"),
    (["--mcpu=gfx900", "--llc-option", "-fp-contract=sloppy"], "-fp-contract=sloppy"),
])
def test_wrong_options_are_named(options, expected):
    assert expected in error_of(write("k.ll", TRIPLE + kernel()), *options)


def test_an_unknown_feature_in_the_module_is_reported():
    module = analyze(write("k.ll", TRIPLE + kernel(attributes='"target-features"="+bygone"')),
                     "--mcpu=gfx900")
    assert "+bygone" in module["notes"][0]["message"]


@pytest.mark.parametrize("source, triple", [
    (kernel(body="%id = call i32 @llvm.amdgcn.workitem.id.x()"), "amdgcn-amd-amdhsa"),
    ("define amdgpu_ps float @s(float %id) { ret float %id }", "amdgcn-amd-amdpal"),
])
def test_a_missing_triple_is_assumed_and_said(source, triple):
    module = analyze(write("k.ll", source), "--mcpu=gfx1100")
    assert module["target"]["triple"] == triple
    assert triple in module["notes"][0]["message"]
    assert module["functions"][0]["values"][-1]["compiler_uniformity"] == "UNIFORMITY_DIVERGENT"


@pytest.mark.parametrize("content, expected", [
    ("", "empty"),
    ("__global__ void k() {}", "line 1, column 1"),
    (TRIPLE + kernel(body="%x = frobnicate i32 1") + '!0 = !{!"clang version 99.0.0"}', "newer"),
    ('target triple = "amdgpu9.42-amd-amdhsa"', "newer"),
    (TRIPLE + "declare float @llvm.amdgcn.workitem.id.x(i8)\n"
     + kernel(body="%x = call float @llvm.amdgcn.workitem.id.x(i8 1)"), "incompatible"),
    (bitcode(BLUR.read_text())[:600], "damaged"),
    (b"\x7fELF\x02\x01\x01" + bytes(9) + b"\x01\x00" + bytes(46), "compiled code"),
    (TRIPLE + "@g = global " + "[1 x " * 100_000 + "i8" + "]" * 100_000 + " undef", "SIGSEGV"),
], ids=["empty", "source", "newer", "new-triple", "signature", "cut", "object", "deep"])
def test_what_is_not_usable_ir_says_why(content, expected):
    assert expected in error_of(write("k.ll", content), "--mcpu=gfx900")


def test_a_module_over_the_limit_is_refused_unread():
    with open("huge.bc", "wb") as file:
        file.truncate(1 << 40)
    assert "256 MiB" in error_of("huge.bc")


def test_tritons_json_gives_the_gpu_and_the_dynamic_lds():
    write("k.json", "\ufeff" + sidecar())
    module = analyze(write("k.llir", TRIPLE + TRITON))
    metrics = module["functions"][0]["metrics"]
    assert module["target"]["cpu"] == "gfx942"
    assert (metrics["lds_bytes"], metrics["occupancy"]) == (0, 8)
    assert (metrics["lds_bytes_with_dynamic"], metrics["occupancy_with_dynamic_lds"]) == (32768, 2)
    assert run("analyze", "k.llir").stdout.split("\n")[2].split()[-4::2] == ["32768", "2"]

    overridden = analyze("k.llir", "--dynamic-lds", "16384")["functions"][0]["metrics"]
    assert overridden["occupancy_with_dynamic_lds"] == 4
    write("k.json", sidecar(arch="gfx1100"))
    assert analyze("k.llir")["target"]["wave_size"] == 64


def test_without_a_size_occupancy_is_an_upper_bound():
    text = run("analyze", write("k.llir", TRIPLE + TRITON), "--mcpu=gfx942").stdout
    assert "≤8" in text and "--dynamic-lds" in text


@pytest.mark.parametrize("content, options, expected", [
    (sidecar(), ["--mcpu=gfx90a"], "k.json names gfx942"),
    (sidecar(backend="cuda", arch=90), [], "cuda"),
    (sidecar(shared="lots"), [], "shared"),
    (sidecar(warp_size=32), [], "wave size of 32"),
    (sidecar()[:30], [], "k.json"),
])
def test_a_wrong_json_is_an_error(content, options, expected):
    write("k.json", content)
    assert expected in error_of(write("k.llir", TRIPLE + TRITON), *options)


def test_other_json_beside_a_module_is_passed_over():
    write("k.json", '{"traceEvents": []}')
    assert not note_kinds(analyze(write("k.ll", BLUR.read_text())))


def test_a_dead_or_inlined_function_is_no_error():
    module = analyze(write("k.ll", TRIPLE + kernel(body="call void @small()") + """
        define internal void @small() alwaysinline { ret void }
        define internal void @dead() { ret void }"""), "--mcpu=gfx900")
    for name in ("small", "dead"):
        assert note_kinds(functions(module)[name]) == {"NO_CODE"}
        assert "vgprs" not in functions(module)[name]["metrics"]
    assert [function["reached"] for function in module["functions"]] == [True, True, False]
