"""Runs in a project: baselines, history, queries and regressions, on real git repositories."""

import csv
import random
import sqlite3
from pathlib import Path

import pytest
from conftest import BLUR, ROOT, TRIPLE, kernel, run, write
from repository import Repository, ask, git, module

BACKREFERENCE = r"\0"


@pytest.fixture
def repo(monkeypatch):
    return Repository(monkeypatch)


@pytest.fixture
def history(repo):
    """
    m1 - m2 - m3 - m4 - merge - m5 - m6      b gets worse in m3 and is fixed in m6;
          \\             /                    a gets worse in f2.
           f1 - f2 - f3
    """
    repo.commit("m1", a=10, b=10)
    repo.commit("m2", b=12)
    git("checkout", "-b", "feature")
    repo.commit("f1", a=11)
    repo.commit("f2", a=100)
    repo.commit("f3")
    git("checkout", "main")
    repo.commit("m3", b=70)
    repo.commit("m4")
    repo.merge("merge", "feature")
    repo.commit("m5")
    repo.commit("m6", b=12)
    return repo


@pytest.mark.parametrize("seed", range(3))
def test_commits_in_any_order_give_the_right_baselines_and_first_bad_commits(
        history, seed, serve, monkeypatch):
    monkeypatch.setenv("LANEWISE_SERVER", serve().address)
    order = list(history.commits)
    random.Random(seed).shuffle(order)
    for name in order:
        history.submit(name, "--branch", "feature" if name[0] == "f" else "main")
        history.regressions()

    assert {name: history.baseline_of(name) for name in history.commits} == {
        "m1": None, "m2": "m1", "m3": "m2", "m4": "m3", "merge": "m4", "m5": "merge", "m6": "m5",
        "f1": "m2", "f2": "m2", "f3": "m2"}
    assert sorted(history.regressions()) == [("a", "OPEN", "f2", "merge", ""),
                                             ("b", "FIXED", "m3", "", "m6")]
    answer = ask("history", "b", "--metric=vgprs")
    assert [(answer["runs"][point["run"]]["subject"], point["metrics"]["vgprs"], point["changed"])
            for point in answer["series"][0]["points"]] == [
        ("m1", 10, False), ("m2", 12, True), ("m3", 70, True), ("m4", 70, False),
        ("merge", 70, False), ("m5", 70, False), ("m6", 12, True)]


def test_a_pull_request_is_judged_from_its_merge_base(repo):
    repo.commit("m1", a=10)
    repo.commit("m2")
    git("checkout", "-b", "feature")
    repo.commit("f1", a=100)
    repo.commit("f2")
    git("checkout", "main")
    repo.commit("m3", a=200)

    assert "--allow-missing-baseline" in repo.submit("m1", "--gate", status=2)["obstacles"][0]
    repo.submit("m1", "--gate", "--allow-missing-baseline")
    assert run("compare", status=2)
    repo.submit("m3")
    repo.submit("f1")
    git("checkout", "feature")
    text = run("submit", "--gate", status=1).stdout
    assert f"against run 1 ({repo.commits['m1'][:10]}): the nearest complete run before" in text
    assert "a on gfx900: occupancy 10 → 2, because VGPRs went from 10 to 100" in text
    assert run("compare", "main", "feature").stdout.count("gate: pass") == 1


def test_a_late_run_narrows_a_regression_and_keeps_its_note(history):
    for name in ("m1", "m4"):
        history.submit(name)
    assert history.regressions() == [("b", "OPEN", "m4", "", "")]
    run("regressions", "--accept=1", status=2)
    run("regressions", "--accept=1", "--note", "Needed for the new filter.")
    assert ask("regressions")["regressions"] == []
    history.submit("m3")
    assert history.regressions() == [("b", "ACCEPTED", "m3", "", "")]
    assert "Needed for the new filter." in run("regressions", "--all").stdout


def test_a_shallow_clone_is_told_what_it_lacks(repo, monkeypatch):
    repo.commit("m1", a=10)
    ask("submit")
    repo.commit("m2")
    repo.commit("m3")
    git("clone", "--depth=1", "--branch=main", f"file://{Path.cwd()}", "../shallow")
    monkeypatch.chdir("../shallow")
    assert "shallow" in ask("submit", "--gate", status=2)["obstacles"][0]


def test_a_config_outside_the_checkout_keeps_its_commit_and_branch(repo):
    repo.commit("m1", a=10)
    ask("submit")
    git("checkout", "-b", "feature")
    repo.commit("f1", a=100)
    config = write("../shared.toml", 'project = "demo"')
    for _ in range(2):
        comparison = ask("submit", "ir", "--gate", "--config", config, status=1)
        assert (comparison["after"]["branch"], comparison["before"]["id"]) == ("feature", "1")
    assert repo.regressions() == []


def test_a_first_run_does_not_pass_with_a_module_that_fails(repo):
    write("ir/spills.ll", (ROOT / "tests/cases/spill.after.ll").read_text())
    repo.commit("m1", a=10)
    first = ["submit", "--gate", "--allow-missing-baseline", "--mcpu=gfx900"]
    run(*first)
    write("ir/bad.ll", "this is not IR")
    [function] = ask(*first, status=1)["functions"]
    assert function["id"]["module"] == "ir/bad.ll" and "line 1" in function["error"]["message"]
    run(*first, "--ignore=new-failure")


def test_two_parts_of_the_checkouts_run(repo):
    repo.commit("m1", a=10)
    ask("submit")
    git("checkout", "-b", "feature")
    repo.commit("f1")
    ask("submit", "--selector=dag,global")
    comparison = ask("compare", "--selectors=dag,global")
    assert comparison["after"]["branch"] == "feature"
    assert [change["metric"] for change in comparison["functions"][0]["metrics"]] == ["sgprs"]
    assert "SelectionDAG" in comparison["baseline_reason"]
    assert ask("compare", "--toolchains=llvm-19,llvm-22", status=2)["obstacles"] == [
        "the old side has no results for llvm-19"]


def test_reading_does_not_create_a_database():
    for command in ("runs", "token"):
        assert "no database at typo.db" in run(command, "--db=typo.db", status=2).stderr
    assert not Path("typo.db").exists()


def test_rewrites_cannot_grow_a_name_without_bound():
    def submit(copies, status):
        write("lanewise.toml", f"""
            [[identity.functions]]
            pattern = '.+'
            replacement = '{BACKREFERENCE * copies}'
            """ * 8)
        return run("submit", write("k.ll", module(10)), "--project=p", status=status)

    submit(100, status=0)
    assert [row["id"]["function"] for row in ask("query", "--project=p")["rows"]] == ["k" * 100]
    assert "at most 256 bytes" in submit(1000, status=2).stderr


def test_shards_make_one_run_which_is_judged_only_when_whole(repo, monkeypatch):
    repo.commit("m1", a=10, b=10)
    ask("submit")
    repo.commit("m2", b=100)
    assert not ask("submit", "ir/a.ll", "--shard=1/2")["complete"]
    assert "1 of its 2 shards" in ask("compare", status=2)["obstacles"][0]
    monkeypatch.chdir("ir")
    for _ in range(2):
        whole = ask("submit", "b.ll", "--shard=2/2")
        assert (whole["id"], whole["complete"], whole["modules"]) == ("2", True, 2)
    [function] = ask("compare", status=1)["functions"]
    assert function["id"]["module"] == "ir/b.ll"


def test_the_ci_supplies_branch_and_link(repo, monkeypatch):
    repo.commit("m1", a=10)
    for name, value in {"HEAD_REF": "main", "REF_NAME": "7/merge", "RUN_ID": "42",
                        "SERVER_URL": "https://ci.example", "REPOSITORY": "o/r"}.items():
        monkeypatch.setenv(f"GITHUB_{name}", value)
    submitted = repo.submit("m1")
    assert submitted["branch"] == "fork/main"
    assert submitted["ci_url"] == "https://ci.example/o/r/actions/runs/42"
    assert "http" in run("submit", "--ci-url=javascript:alert(1)", status=2).stderr


def test_without_git_runs_follow_each_other():
    write("k.ll", module(10))
    run("submit", "k.ll", "--project=p")
    write("k.ll", module(100))
    assert "no git history" in run("submit", "k.ll", "--project=p", "--gate", status=1).stdout
    assert [found["bad_run"] for found in ask("regressions", "-p", "p")["regressions"]] == ["2"]
    assert "p" in run("runs").stdout.split()


def test_a_matrix_with_options_by_path(repo):
    write("ir/any.ll", TRIPLE + kernel())
    write("ir/rdna/wave.ll", TRIPLE + kernel())
    write("lanewise.toml", """
        project = "demo"
        paths = "ir"
        [matrix]
        mcpu = ["gfx900", "gfx942"]
        selector = ["dag", "global"]
        [[path]]
        match = "ir/rdna/*"
        mcpu = "gfx1100"
        selector = "dag"
        llc_options = ["", "-fp-contract=fast"]
        [[identity.modules]]
        pattern = '^ir/'
        """)
    repo.commit("m1")
    ask("submit")
    assert [(row["id"]["module"], row["id"]["configuration"]) for row in ask("query")["rows"]] == [
        ("any.ll", "gfx900 llvm-22"), ("any.ll", "gfx900 llvm-22 -global-isel"),
        ("any.ll", "gfx942 llvm-22"), ("any.ll", "gfx942 llvm-22 -global-isel"),
        ("rdna/wave.ll", "gfx1100 llvm-22"), ("rdna/wave.ll", "gfx1100 llvm-22 -fp-contract=fast")]
    counts = ask("compare", "--selectors=dag,global")["counts"]
    assert (counts["compared"], counts["removed"]) == (2, 2)
    assert ask("submit", "ir/any.ll", "--mcpu=gfx90a,gfx1030", "--selector=dag")["modules"] == 2


@pytest.mark.parametrize("match", ["ir/*", "gpu/ir/*"])
def test_a_path_may_be_written_from_its_config_or_from_the_root(repo, monkeypatch, match):
    write("gpu/ir/k.ll", TRIPLE + kernel())
    write("gpu/lanewise.toml",
          f'project = "p"\npaths = "ir"\n[[path]]\nmatch = "{match}"\nmcpu = ["gfx900", "gfx942"]')
    monkeypatch.chdir("gpu")
    assert ask("submit")["modules"] == 2


def test_queries_count_dynamic_lds_in_every_format():
    write("k.ll", TRIPLE + "@lds = external addrspace(3) global [0 x i8]\n"
          + kernel(body="store volatile i8 0, ptr addrspace(3) @lds"))
    run("submit", "k.ll", "--project=p", "--mcpu=gfx900", "--dynamic-lds=32768")
    [row] = csv.DictReader(run("query", "--project=p", "--format=csv").stdout.splitlines())
    assert row["lds_bytes"] == "32768"


def test_cancelling(serve):
    where = ["--server", serve("-j0").address]
    run("submit", BLUR, "--project=p", "--detach", *where)
    assert "--dry-run" in run("runs", "1", "--cancel", "--dry-run", "-pp", *where, status=2).stderr
    assert ask("runs", "1", "-pp", *where)["run"]["state"] == "STATE_RUNNING"
    assert ask("runs", "1", "--cancel", *where)["run"]["state"] == "STATE_CANCELLED"


@pytest.fixture
def stored(repo):
    write("ir/blur.ll", BLUR.read_text())
    repo.commit("m1", a=10, b=100, _Z4axpyPf=50)
    ask("submit")
    repo.commit("m2", a=30)
    ask("submit")
    return repo


def names(*options):
    return [row["function"]["demangled_name"] for row in ask("query", *options)["rows"]]


def test_queries(stored):
    assert names("vgprs>=30", "occupancy > 2", "--sort=vgprs", "--descending") == [
        "axpy(float*)", "a"]
    assert names("--finding=uniform-load-not-scalar") == ["brighten"]
    assert names("--name=axpy") == names("--name=*(float?)") == ["axpy(float*)"]
    assert names("--opcode=v_fmac") == names("--opcode=s_cbranch_*1") == ["blur"]
    assert names("--opcode=s_load*endpgm") == names("--name", "' OR 1=1 --") == []
    assert names("--name=a", "--module=ir/a*", "--earlier=1") == ["a", "a"]
    assert names("vgprs=10", "--run", stored.commits["m1"]) == ["a"]
    page = ask("query", "--sort=name", "--limit=3")
    assert page["total_rows"] == 5
    assert names("--sort=name", "--page", page["next_page_token"]) == ["blur", "brighten"]
    assert len(run("query", "--format=csv").stdout.splitlines()) == 6
    for wrong in (["vgprs;1"], ["vgpr>1"], ["--sort=1; DROP TABLE runs"], ["--finding=nope"]):
        run("query", *wrong, status=2)


def test_show_prints_a_stored_function_at_any_stage(stored):
    Path("ir/blur.ll").unlink()
    text = run("show", "blur").stdout
    assert "%weight = load" in text and "v_fmac_f32" in text
    assert "V_FMAC_F32" in run("show", "blur", "--stage=machine").stdout
    assert ask("show", "axpy", "--run=1")["module"]["functions"][0]["metrics"]["vgprs"] == 50
    assert "no function nope" in run("show", "nope", status=2).stderr


def test_the_history_of_totals_and_the_sql_views(stored, tmp_path):
    [gfx1100, gfx900] = ask("history", "--metric=vgprs")["series"]
    assert [point["metrics"]["vgprs"] for point in gfx900["points"]] == [160, 180]
    assert not gfx1100["points"][1]["changed"]
    database = sqlite3.connect(tmp_path / "data/lanewise/lanewise.db")
    assert database.execute(
        "SELECT commit_id, vgprs FROM v_functions WHERE function = 'a' ORDER BY run"
    ).fetchall() == [
        (stored.commits["m1"], 10), (stored.commits["m2"], 30)]
    assert database.execute("SELECT sum(complete) FROM v_runs").fetchone() == (2,)
    assert database.execute("SELECT state, check_name FROM v_regressions").fetchall() == [
        ("open", "occupancy")]


def test_a_failure_marks_only_the_totals_that_lack_its_module():
    def submit(content):
        write("ir/a.ll", TRIPLE + kernel())
        write("ir/b.ll", content)
        run("submit", "ir", "--project=p", "--mcpu=gfx90a,gfx1100", status=2)

    submit((ROOT / "tests/bad/intrinsic_not_on_cpu.ll").read_text())
    submit("not IR")
    assert {series["id"]["configuration"]: [point["failed"] for point in series["points"]]
            for series in ask("history", "--project=p")["series"]} == {
        "gfx90a llvm-22": [False, True], "gfx1100 llvm-22": [True, True]}


def test_pruning_spares_the_baseline_and_collects_what_is_unused(stored, tmp_path):
    def count(table):
        database = sqlite3.connect(tmp_path / "data/lanewise/lanewise.db")
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    assert ask("runs", "--prune=1")["ids"] == []
    assert ask("runs", "--prune=0", "--dry-run")["ids"] == ["1"] and count("runs") == 2
    assert int(ask("runs", "--prune=0")["freed_bytes"]) > 0
    assert (count("function_results"), count("sources")) == (5, 4)
    assert "s_endpgm" in run("show", "b").stdout
    assert stored.regressions() == [("a", "OPEN", "m2", "", "")]
    ask("runs", "2", "--delete")
    assert [count(table) for table in ("function_details", "sources", "units")] == [0, 0, 0]
