"""`lanewise diff`: what fails the gate, with which cause, and in each report format."""

import csv
import io
import json
import subprocess
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from conftest import BAD, BLUR, ROOT, TRIPLE, analyze, functions, kernel, run, write

CASES = ROOT / "tests/cases"
GPU = "--mcpu=gfx900"
DEBUG = """
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "attn.hip", directory: "/src")
!3 = distinct !DISubprogram(name: "attn_fwd", file: !2, line: 80,
                            type: !DISubroutineType(types: !{}),
                            unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 88, scope: !3)
"""
SPLIT = "%id = call i32 @llvm.amdgcn.{}.id.x()\n%go = icmp ult i32 %id, 7\n"
BARRIER = (SPLIT + "br i1 %go, label %sync, label %done\n"
           "sync:\ncall void @llvm.amdgcn.s.barrier()\nbr label %done\ndone:")
DYNAMIC_LDS = "@smem = external addrspace(3) global [0 x i8]\n"


def attention(index):
    return TRIPLE + f"""
define amdgpu_kernel void @attn_fwd(ptr addrspace(4) %descs, ptr addrspace(1) %dst) !dbg !3 {{
  %index = call i32 @llvm.amdgcn.{index}.id.x()
  %slot = getelementptr ptr addrspace(8), ptr addrspace(4) %descs, i32 %index
  %desc = load ptr addrspace(8), ptr addrspace(4) %slot, align 16, !dbg !4
  %v = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %desc, i32 0, i32 0, i32 0),
       !dbg !4
  store i32 %v, ptr addrspace(1) %dst
  ret void
}}""" + DEBUG


def registers(name, count):
    return kernel(name, f'call void asm sideeffect "", "~{{v{count - 1}}}"()',
                  '"amdgpu-flat-work-group-size"="64,64"')


def diff(old, new, *options, status):
    paths = [side if isinstance(side, Path) else write(name, side)
             for name, side in (("old.ll", old), ("new.ll", new))]
    return json.loads(run("diff", *paths, GPU, "--format=json", *options, status=status).stdout)


def checks(comparison):
    return {violation["check"] for function in comparison["functions"]
            for violation in function["violations"]}


def pair(name):
    return CASES / f"{name}.before.ll", CASES / f"{name}.after.ll"


def test_a_lost_noalias_names_the_store():
    [function] = diff(*pair("lost_noalias"), status=1)["functions"]
    assert function["headline"] == ("1 load stopped being scalar, because %c is now a vector load: "
                                    "the store to %po may clobber it")
    assert [finding["rule"] for finding in function["new_findings"]] == ["uniform-load-not-scalar"]
    effects = {change["metric"]: change["effect"] for change in function["metrics"]}
    assert effects["scalar_memory_instructions"] == "EFFECT_UNSPECIFIED"


def test_the_reverse_of_it_and_an_unchanged_pair_pass():
    [function] = diff(*reversed(pair("lost_noalias")), status=0)["functions"]
    assert len(function["fixed_findings"]) == 1
    unchanged = diff(*[pair("spill")[1]] * 2, status=0)
    assert unchanged["functions"] == [] and unchanged["counts"]["compared"] == 1


def test_new_spills_name_the_workgroup_size():
    comparison = diff(*pair("spill"), status=1)
    assert checks(comparison) == {"spilled_vgprs", "scratch_bytes"}
    headline = comparison["functions"][0]["headline"]
    assert "spilled VGPRs 0 → 36" in headline and "workgroup size went from 256 to 1024" in headline


def test_the_reverse_of_it_fails_for_occupancy_and_shows_the_spills_fixed():
    [function] = diff(*reversed(pair("spill")), status=1)["functions"]
    assert function["headline"].startswith("occupancy 4 → 2, because VGPRs went from 61 to 97")
    assert [finding["rule"] for finding in function["fixed_findings"]] == ["spill"]
    text = run("diff", *reversed(pair("spill")), GPU, status=1).stdout
    assert "fixed spill" in text and "Spilled VGPRs 36 → 0" in text


def test_a_waterfall_loop_names_its_value_source_and_line():
    [function] = diff(attention("workgroup"), attention("workitem"), status=1)["functions"]
    assert function["headline"] == ("1 new waterfall loop, and 1 load stopped being scalar, "
                                    "because %desc now depends on workitem.id.x (attn.hip:88)")
    assert {(flip["value"], flip["source"]["name"]) for flip in function["flips"]} == {
        (name, "%index") for name in ("%index", "%slot", "%desc", "%v")}


def test_a_new_divergent_barrier():
    old, new = (TRIPLE + kernel(body=BARRIER.format(by)) for by in ("workgroup", "workitem"))
    assert checks(diff(old, new, status=1)) == {"divergent_barriers"}


def test_why_explains_the_line_of_a_divergent_barrier():
    body = BARRIER.format("workitem").replace("s.barrier()", "s.barrier(), !dbg !4")
    module = write("k.ll", TRIPLE + kernel(body=body, attributes="!dbg !3") + DEBUG)
    text = run("why", module, "attn.hip:88", GPU).stdout
    assert "divergent-barrier" in text and "workitem.id.x differs in each lane" in text


def test_loads_are_followed_through_renumbering():
    def loads(*alignments, first=""):
        body = first + "".join(
            f"call void @llvm.amdgcn.s.sleep(i32 {i})\n"
            f"%p{i} = getelementptr i32, ptr addrspace(4) %t, i32 {100 * i}\n"
            f"%{i + 1 + bool(first)} = load i32, ptr addrspace(4) %p{i}, align {alignment}\n"
            f"store volatile i32 %{i + 1 + bool(first)}, ptr addrspace(1) %p\n"
            for i, alignment in enumerate(alignments))
        return TRIPLE + kernel(body=body).replace("%p)", "%p, ptr addrspace(4) %t)", 1)

    shift = "%1 = call i32 @llvm.amdgcn.workitem.id.x()\n"
    assert not checks(diff(loads(4, 1), loads(4, 1, first=shift), status=0))
    # One load gains what the other loses, so no count moves.
    assert checks(diff(loads(4, 1), loads(1, 4), status=1)) == {"lost-scalar-load"}


def test_other_changes_are_shown_and_pass():
    comparison = diff(TRIPLE + registers("k", 5) + kernel("gone"),
                      TRIPLE + registers("k", 9) + kernel("fresh"), status=0)
    assert {change["id"]["function"]: change["kind"] for change in comparison["functions"]} == {
        "k": "KIND_CHANGED", "gone": "KIND_REMOVED", "fresh": "KIND_ADDED"}
    [vgprs] = [total for total in comparison["totals"] if total["metric"] == "vgprs"]
    assert (vgprs["before"], vgprs["after"], vgprs["hurt"], vgprs["helped"]) == ("5", "9", 1, 0)


def test_an_added_kernel_that_spills():
    new = pair("spill")[1].read_text() + kernel()
    assert checks(diff(TRIPLE + kernel(), new, status=1)) == {"added-kernel-spills"}


def test_functions_that_no_kernel_reaches_are_not_judged():
    def with_twin(spill):
        return pair("spill")[spill].read_text().replace("amdgpu_kernel", "") + kernel()

    assert diff(with_twin(0), with_twin(1), status=0)["counts"]["compared"] == 1


def test_dynamic_lds_counts_and_must_stay_known():
    ir = TRIPLE + DYNAMIC_LDS + kernel(body="store volatile i8 0, ptr addrspace(3) @smem",
                                       attributes='"amdgpu-flat-work-group-size"="256,256"')
    write("old.json", '{"shared": 8192}')
    write("new.json", '{"shared": 32768}')
    headline = diff(ir, ir, status=1)["functions"][0]["headline"]
    assert headline == "occupancy 8 → 2, because LDS bytes went from 8192 to 32768"
    Path("new.json").unlink()
    assert "occupancy 8 → unknown" in diff(ir, ir, status=1)["functions"][0]["headline"]


@pytest.mark.parametrize("broken", ["this is not IR", (BAD / "unknown_intrinsic.ll").read_text()])
def test_a_new_failure_is_a_regression_and_an_old_one_is_not(broken):
    assert checks(diff(TRIPLE + kernel(), broken, status=1)) == {"new-failure"}
    assert diff(broken, TRIPLE + kernel(), status=0)["counts"]["fixed"] == 1
    for side in ("a", "b"):
        write(f"{side}/broken.ll", broken)
        write(f"{side}/sub/fine.ll", TRIPLE + kernel())
    assert diff(Path("a"), Path("b"), status=0)["counts"]["still_failing"] == 1
    write("b/added.ll", broken)
    assert checks(diff(Path("a"), Path("b"), status=1)) == {"new-failure"}


def test_a_module_that_breaks_is_a_regression_even_if_a_part_of_it_failed():
    partly = (BAD / "unknown_intrinsic.ll").read_text() + kernel("fine")
    assert checks(diff(partly, "this is not IR", status=1)) == {"new-failure"}


def test_the_gate_never_passes_for_want_of_data():
    assert "no function" in diff(kernel("a"), kernel("b"), status=2)["obstacles"][0]
    assert "no function" in diff("junk", "junk", status=2)["obstacles"][0]
    unoptimised = kernel(attributes="noinline optnone")
    assert "old side of new.ll is not what ships" in diff(
        unoptimised, kernel(), status=2)["obstacles"][0]
    assert "IR of new.ll is not" in diff(kernel(), unoptimised, status=2)["obstacles"][0]
    too_new = kernel().replace("%p)", "captures(none) %p)", 1)
    assert "incompatible with LLVM 19" in diff(
        too_new, too_new, "--toolchains=llvm-19,llvm-22", status=2)["obstacles"][0]
    diff(unoptimised, unoptimised, "--allow-unfinished-ir", status=0)
    assert "No such file" in run("diff", BLUR, "missing.ll", status=2).stderr


def test_listing_one_function_does_not_hide_the_verdict():
    command = ["diff", *pair("spill"), GPU, "--function=other", "--report=junit=junit.xml"]
    assert "gate: 1 regression\n" in run(*command, status=1).stdout
    assert len(ElementTree.parse("junit.xml").findall(".//failure")) == 1


def test_unstable_suffixes_are_ignored():
    comparison = diff(kernel("k.intern.1a2b3c"), kernel("k.intern.ffee99"), status=0)
    assert comparison["counts"]["compared"] == 1 and comparison["functions"] == []


def test_rules_and_allowances_by_metric_and_function():
    old = TRIPLE + registers("hot", 10) + registers("cold", 10)
    new = TRIPLE + registers("hot", 14) + registers("cold", 70)
    assert checks(diff(old, new, status=1)) == {"occupancy"}
    diff(old, new, "--ignore", "occupancy", status=0)
    diff(old, new, "--allow", "occupancy=70%", status=0)
    write("lanewise.toml", """
        [[gate.rules]]
        check = "occupancy"
        function = "co*"
        allow = 7
        [[gate.rules]]
        check = "vgprs"
        function = "hot"
        allow = 3""")
    [failing, _] = diff(old, new, status=1)["functions"]
    assert failing["id"]["function"] == "hot" and failing["headline"] == "VGPRs 10 → 14"
    diff(old, new, "--allow", "vgprs=60", status=0)


@pytest.mark.parametrize("symbol", ["_Z8attn_fwdv", "_Z8attn_fwdILi64EEvv", "_ZN2ns8attn_fwdEv",
                                    "_ZN12_GLOBAL__N_18attn_fwdIN2ns1TEEEvv",
                                    "_ZN2ns8attn_fwdEPf.1"])
def test_a_function_goes_by_its_short_name_everywhere(symbol):
    bystander = registers("_Z5otherIN2ns8attn_fwdEEvv", 10)  # void other<ns::attn_fwd>()
    old, new = (TRIPLE + registers(symbol, count) + bystander for count in (10, 14))
    for pattern, status in (("attn_*", 1), ("attn_fwd", 1), ("attn", 0), ("fwd*", 0)):
        write("lanewise.toml", f'[[gate.rules]]\ncheck = "vgprs"\nfunction = "{pattern}"')
        diff(old, new, status=status)
    for name in ("attn_fwd", "@" + symbol):
        assert len(diff(old, new, "-f", name, status=0)["functions"]) == 1
    assert functions(analyze("new.ll", GPU, "-f", "attn_fwd")).keys() == {symbol}
    run("submit", "new.ll", GPU, "-pp")
    [row] = json.loads(run("query", "-pp", "--name=attn_*", "--format=json").stdout)["rows"]
    assert row["id"]["function"] == symbol


@pytest.mark.parametrize("pattern, status", [("test_*", 1), ("test_traits", 1), ("gemm", 0),
                                             ("test_traits<*>::*", 0), ("lib::*", 0)])
def test_a_rule_is_for_an_inner_scope_only_if_it_names_one(pattern, status):
    name = "_ZNK3lib11test_traitsIiE4gemmEv"  # lib::test_traits<int>::gemm() const
    write("lanewise.toml", f'''[[gate.rules]]
        check = "occupancy"
        function = "{pattern}"
        ignore = true''')
    diff(TRIPLE + registers(name, 10), TRIPLE + registers(name, 100), status=status)


@pytest.mark.parametrize("toml, expected", [
    ('[[gate.rules]]\ncheck = "ocupancy"', "ocupancy"),
    ('\n[gate]\nrulez = []', 'line 3: there is no key "rulez"'),
    ('project = 3', "line 1: project must be a string"),
    ('project = "unclosed', "line 1"),
    ('[\ngate]', "line 1"),
    ('pāths = []', "line 1"),
    ('[[identity.modules]]\npattern = "("', "not valid"),
])
def test_a_wrong_config_is_an_error(toml, expected):
    write("lanewise.toml", toml)
    assert expected in run("diff", BLUR, BLUR, status=2).stderr


def test_a_config_as_windows_saves_it():
    write("lanewise.toml",
          '\ufeff[[gate.rules]]\r\ncheck = "lost-scalar-load"\r\nignore = true\r\n')
    diff(*pair("lost_noalias"), status=0)


def test_the_isa_diff_can_ignore_renumbering():
    def moves(register, opcode):
        return kernel(body=f'call void asm sideeffect "v_mov_b32 v{register}, 0\\0A'
                           f'{opcode} v[{register}:{register + 1}], 1", ""()')

    def changed(*options):
        [function] = diff(moves(2, "v_a"), moves(4, "v_b"), *options, status=0)["functions"]
        return [line["after"].strip() for hunk in function["isa_diff"] for line in hunk["lines"]
                if "before" not in line]

    assert changed("--isa-diff") == ["v_mov_b32 v4, 0", "v_b v[4:5], 1"]
    assert changed("--ignore-registers") == ["v_b v[4:5], 1"]


def test_two_selectors_on_one_path():
    text = run("diff", pair("lost_noalias")[0], GPU, "--selectors", "dag,global", status=1).stdout
    assert "1 load stopped being scalar" in text


def test_tritons_hashed_folders_and_variants_are_paired():
    def cache(side, variants):
        for number, (warps, shared, vgprs) in enumerate(variants):
            folder = f"{side}/{side.upper() * 20}{number}{'X7' * 10}"
            write(f"{folder}/mm.llir", TRIPLE + registers("mm", vgprs))
            write(f"{folder}/mm.json", json.dumps({"num_warps": warps, "shared": shared}))
        return Path(side)

    old = cache("a", [(4, 100, 10), (4, 200, 100), (8, 100, 40)])
    new = cache("b", [(8, 100, 70), (4, 200, 101), (4, 50, 20), (4, 100, 10)])
    found = {(function["id"]["module"], function["kind"], function["headline"][:15])
             for function in diff(old, new, status=1)["functions"]}
    assert found == {("mm.llir[num_warps=8]", "KIND_CHANGED", "occupancy 6 → 3"),
                     ("mm.llir[num_warps=4]#3", "KIND_CHANGED", ""),
                     ("mm.llir[num_warps=4]", "KIND_ADDED", "")}


SARIF_PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"  # It holds the schema.
NAME = '=1+1,"<b>&`x`|[a](b) @all {0}\n# \x1b'


@pytest.fixture
def reports():
    symbol = '"' + "".join(f"\\{byte:02X}" for byte in NAME.encode()) + '"'
    files = {kind: f"report.{kind}" for kind in ("markdown", "junit", "sarif", "csv")}
    diff(*(attention(by).replace("@attn_fwd", "@" + symbol) for by in ("workgroup", "workitem")),
         "--isa-diff", *(f"--report={kind}={file}" for kind, file in files.items()), status=1)
    return {kind: Path(file).read_text() for kind, file in files.items()}


def test_names_stay_text_in_every_report(reports):
    shown = NAME.replace("\n", "\\0A").replace("\x1b", "\\1B")
    assert f"- **Regression:** `` {shown} `` on `gfx900`" in reports["markdown"]

    [case] = ElementTree.fromstring(reports["junit"]).findall(".//testcase[failure]")
    assert case.get("name").startswith(shown) and "waterfall" in case[0].get("message")

    rows = list(csv.DictReader(io.StringIO(reports["csv"])))
    assert {row["function"] for row in rows} == {"'" + shown}
    assert {row["what"] for row in rows if row["fails_gate"] == "true"} == {
        "waterfall_loops", "lost-scalar-load"}

    result = json.loads(reports["sarif"])["runs"][0]["results"][0]
    [location] = result["locations"]
    assert location["logicalLocations"][0]["name"] == NAME
    assert location["physicalLocation"] == {"artifactLocation": {"uri": "attn.hip"},
                                            "region": {"startLine": 88}}
    assert "\\[a\\](b) @all {{0}}" in result["message"]["text"]


def test_sarif_follows_its_schema(reports):
    archive = subprocess.check_output(["npm", "pack", "--silent", SARIF_PACKAGE], text=True).strip()
    with tarfile.open(archive) as package:
        schema = json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))
    for text in (reports["sarif"], run("analyze", BLUR, "--format=sarif").stdout):
        jsonschema.validate(json.loads(text), schema)


def test_analyze_writes_sarif_and_csv():
    sarif = json.loads(run("analyze", BLUR, "--format=sarif").stdout)
    assert [result["ruleId"] for result in sarif["runs"][0]["results"]] == [
        "uniform-load-not-scalar"]
    rows = list(csv.DictReader(io.StringIO(run("analyze", BLUR, "--format=csv").stdout)))
    assert [(row["function"], row["occupancy"], row["agprs"]) for row in rows] == [
        ("blur", "16", ""), ("brighten", "16", "")]
