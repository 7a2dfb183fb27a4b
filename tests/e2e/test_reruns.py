"""Which of a commit's runs counts, and what stays on record when another takes its place."""

import json
import os
import random

import pytest
from conftest import kernel, run, write
from repository import Repository, ask, git, module

CI = "--ci-url=https://ci.example/1"


@pytest.fixture
def repo(monkeypatch):
    return Repository(monkeypatch)


@pytest.fixture
def regressed(repo):
    repo.commit("m1", a=10, b=10)
    ask("submit")
    repo.commit("m2", b=100)
    ask("submit")
    assert repo.regressions() == [("b", "OPEN", "m2", "", "")]
    return repo


def test_a_retry_is_the_same_run_and_other_content_is_not(repo):
    repo.commit("m1", a=10)
    first, again = ask("submit"), ask("submit")
    assert (first["id"], first["branch"], first["work"]["compiled_functions"]) == ("1", "main", 1)
    assert (again["id"], again["modules"], again["work"]["compiled_functions"]) == ("1", 1, 0)
    write("ir/a.ll", module(11))
    assert ask("submit")["id"] == "2"


def test_uncommitted_changes_are_judged_against_head_and_leave_its_history(repo, monkeypatch):
    for name, vgprs in (("m1", 10), ("m2", 100)):
        repo.commit(name, a=vgprs)
        ask("submit")
    write("ir/a.ll", module(10, "a"))
    assert ask("submit", "--gate")["before"]["commit"] == repo.commits["m2"]
    assert ask("compare")["after"]["subject"] == "Uncommitted changes"
    assert repo.regressions() == [("a", "OPEN", "m2", "", "")]
    for name in ("main", repo.commits["m2"][:7]):
        assert ask("runs", name)["run"]["id"] == "2"
    monkeypatch.setenv("CI", "true")
    assert ask("submit")["commit"] == repo.commits["m2"]


def test_new_ir_is_an_edit_only_beside_tracked_ir(repo):
    repo.commit("m1", a=10)
    write("build/out.ll", module(10))
    assert ask("submit", "ir", "build")["commit"] == repo.commits["m1"]
    write("ir/new.ll", module(10))
    assert ask("submit", "ir/a.ll", "build")["commit"] == repo.commits["m1"]
    assert ask("submit")["commit"].startswith("uncommitted-")
    for options in ([], ["--config", write("../bare.toml", 'project = "demo"')]):
        assert ask("compare", *options)["after"]["commit"].startswith("uncommitted-")


def test_edits_that_come_back_are_the_latest(repo):
    repo.commit("m1", a=10)
    ask("submit")
    for vgprs, status in ((100, 1), (12, 0), (100, 1)):
        write("ir/a.ll", module(vgprs, "a"))
        ask("submit")
        run("compare", status=status)


@pytest.mark.parametrize("teams, mine", [([], ["--branch=mine"]),
                                         ([], ["--branch=mine", "--selector=dag,global"]),
                                         ([CI], []), ([CI], ["--selector=dag,global"])])
def test_a_part_that_someone_tries_does_not_become_the_baseline(repo, teams, mine):
    repo.commit("m1", a=10, b=10)
    ask("submit", *teams)
    ask("submit", "ir/a.ll", *mine)
    assert ask("runs", "main")["run"]["id"] == "1"
    repo.commit("m2", b=100)
    assert ask("submit", "--gate", status=1)["before"]["id"] == "1"
    assert repo.regressions() == [("b", "OPEN", "m2", "", "")]
    assert ask("compare", repo.commits["m1"], "3", status=1)["before"]["id"] == "1"
    assert [each["id"] for each in ask("history")["runs"]] == ["1", "3"]


def test_a_run_from_ci_keeps_its_link_and_its_rules(repo):
    for name, vgprs in (("m1", 10), ("m2", 100)):
        repo.commit(name, a=vgprs)
        ask("submit", CI)
    assert ask("submit")["ci_url"] == "https://ci.example/1"
    run("submit", "--gate", "--ignore=occupancy")
    assert repo.regressions() == [("a", "OPEN", "m2", "", "")]


@pytest.mark.parametrize("other", [["ir/a.ll"], ["--gate", "--ignore=occupancy"]])
def test_a_run_that_is_sent_again_comes_back_with_its_notes(regressed, other):
    run("regressions", "--accept=1", "--note=Needed.")
    run("submit", *other)
    assert ask("runs", "main")["run"]["id"] == "3"
    assert ask("regressions")["regressions"] == []
    assert ask("submit", "--gate", status=1)["after"]["id"] == "2"
    assert ask("runs", "main")["run"]["id"] == "2"
    assert [(found["id"], found["note"], found["state"])
            for found in ask("regressions", "--all")["regressions"]] == [
        ("1", "Needed.", "STATE_ACCEPTED")]


def test_a_regression_opens_again_if_the_run_that_closed_it_is_replaced(regressed):
    regressed.commit("m3")
    ask("submit", "ir/a.ll")
    assert regressed.regressions() == [("b", "FIXED", "m2", "", "m3")]
    ask("submit")
    assert regressed.regressions() == [("b", "OPEN", "m2", "", "")]


@pytest.mark.parametrize("name", ["main", "HEAD"])
def test_a_baseline_that_is_the_run_itself_gives_way_to_its_parent(regressed, name):
    baseline = name if name == "main" else git("rev-parse", name)
    assert ask("submit", "--baseline", baseline, status=1)["before"]["id"] == "1"
    assert ask("compare", "2", "2")["before"]["id"] == "2"


def test_two_names_for_one_commit(regressed):
    ask("submit", "--branch=merged")
    assert ask("compare", "main", regressed.commits["m2"], status=1)["before"]["id"] == "1"
    ask("submit", "--branch=trial", "--toolchain=llvm-19")
    assert json.loads(run("compare", "main", "trial", "--format=json", status=None).stdout)[
        "before"]["id"] == "2"


def test_a_job_on_main_that_is_retried_late_fails_as_before(regressed):
    regressed.commit("m3")
    ask("submit")
    comparison = regressed.submit("m2", "--branch=main", "--baseline=main", status=1)
    assert comparison["before"]["id"] == "1"


def test_a_pipeline_judges_its_own_run(repo, monkeypatch):
    repo.commit("m1", a=10, b=10)
    ask("submit")
    git("checkout", "-b", "feature")
    repo.commit("f1", b=100)
    ask("submit", "ir/a.ll")
    ask("submit", "ir/b.ll", "--shard=2/2", CI)
    monkeypatch.setenv("CI_PIPELINE_URL", CI.partition("=")[2])
    assert "1 of its 2 shards" in ask("compare", status=2)["obstacles"][0]
    ask("submit", "ir/a.ll", "--shard=1/2")
    ask("submit", "ir/a.ll", "--ci-url=https://ci.example/2")
    assert ask("compare", status=1)["after"]["id"] == "3"


def test_the_jobs_of_a_matrix_all_count(repo, monkeypatch):
    def submit(gpus, *options, status=0):
        return ask("submit", "--retarget", "--allow-unfinished-ir", f"--mcpu={gpus}", *options,
                   status=status)

    monkeypatch.setenv("CI_PIPELINE_URL", "https://ci.example/1")
    repo.commit("m1", a=10)
    for gpu in ("gfx900", "gfx1100"):
        submit(gpu)
    assert [row["run"] for row in ask("query", "--gpu=gfx900")["rows"]] == ["1"]
    git("checkout", "-b", "feature")
    repo.commit("f1", a=40)  # That is too many only for gfx900.
    assert submit("gfx900", "--baseline=main", status=1)["before"]["id"] == "1"
    submit("gfx1100", "--gate")
    assert "run 3 of the same pipeline has gfx900" in ask("compare", status=2)["obstacles"][0]
    assert ask("compare", "--gpu=gfx900", status=1)["after"]["id"] == "3"
    git("checkout", "main")
    git("merge", "feature")
    comparison = submit("gfx900,gfx1100", "--gate", status=1)
    assert (comparison["counts"]["compared"], comparison["functions"][0]["run_before"]) == (2, "1")
    assert repo.regressions() == [("a", "OPEN", "f1", "", "")]


def test_two_runs_of_a_commit_record_a_regression_once(repo):
    repo.commit("m1", a=10)
    ask("submit")
    repo.commit("m2", a=100)
    for selectors in ("dag,global", "dag"):
        ask("submit", f"--selector={selectors}")
        assert repo.regressions() == [("a", "OPEN", "m2", "", "")]


def test_a_retry_leaves_each_note_with_its_commit(regressed):
    regressed.commit("m3", b=200)
    ask("submit")
    run("regressions", "--accept=1", "--note=Needed.")
    before = ask("regressions", "--all")
    regressed.submit("m2", "--branch=main")
    assert len(before["regressions"]) == 2 and ask("regressions", "--all") == before


def test_a_retry_after_pruning_keeps_its_regressions(regressed):
    assert ask("runs", "--prune=0")["ids"] == ["1"]
    ask("submit")
    assert regressed.regressions() == [("b", "OPEN", "m2", "", "")]


def test_regressions_outlive_their_runs_until_they_are_fixed(repo):
    for name, vgprs in (("m1", 10), ("m2", 12), ("m3", 12), ("m4", 12), ("m5", 10)):
        repo.commit(name, a=vgprs)
        for selector in ("dag", "global"):
            ask("submit", f"--selector={selector}", "--allow=vgprs=0")
        ask("runs", "--prune=0")
        fixed = ("FIXED", "m2", "", "m5") if name == "m5" else ("OPEN", "m2", "", "")
        assert repo.regressions() == ([] if name == "m1" else [("a", *fixed)] * 2)


def test_a_module_that_one_compiler_cannot_read_is_not_mended_by_another(repo):
    too_new = module(10).replace("%p)", "captures(none) %p)", 1)
    for name, content in (("m1", module(10)), ("m2", too_new), ("m3", too_new)):
        write("ir/k.ll", content)
        repo.commit(name, a=10)
        for toolchain in ("llvm-19", "llvm-22"):
            run("submit", f"--toolchain={toolchain}", status=None)
    assert repo.regressions() == [("", "OPEN", "m2", "", "")]


def test_deleting_a_mistaken_run_undoes_it(regressed):
    ask("submit", "ir/a.ll")
    assert regressed.regressions() == []
    ask("runs", "3", "--delete")
    assert regressed.regressions() == [("b", "OPEN", "m2", "", "")]
    regressed.commit("m3")
    ask("submit", "ir/a.ll")
    ask("runs", "4", "--delete")
    ask("submit")
    assert regressed.regressions() == [("b", "OPEN", "m2", "", "")]


def test_a_branch_is_read_at_its_latest_complete_run(regressed):
    regressed.commit("m3")
    ask("submit", "ir/a.ll", "--shard=1/2")
    for where in ([], ["--run=main"]):
        assert [row["run"] for row in ask("query", "vgprs>64", *where)["rows"]] == ["2"]
        assert ask("show", "b", *where)["run"]["id"] == "2"
    assert "is not complete" in run("query", "vgprs>64", "--run=3").stderr
    ask("submit", "ir/a.ll", "--shard=1/2", "--branch=feature")
    assert ask("query", "--run=feature")["run"]["id"] == "4"


def test_a_module_that_breaks_is_mended_once_it_is_no_worse_than_before(repo):
    partly = module(10, "fine") + "declare void @llvm.amdgcn.nothing()\n" + kernel(
        body="call void @llvm.amdgcn.nothing()")
    for name, content in (("m1", partly), ("m2", "junk"), ("m3", partly)):
        write("ir/k.ll", content)
        repo.commit(name)
        run("submit", status=2)
    run("compare", "2", status=1)
    assert repo.regressions() == [("", "FIXED", "m2", "", "m3")]


def test_the_regressions_of_a_deleted_run_move_to_the_next(regressed):
    regressed.commit("m3")
    ask("submit")
    run("regressions", "--accept=1", "--note=Needed.")
    ask("runs", "2", "--delete")
    assert regressed.regressions() == [("b", "ACCEPTED", "m3", "", "")]


@pytest.mark.parametrize("seed", range(20, 20 + int(os.environ.get("LANEWISE_RERUN_SEEDS", 3))))
def test_the_record_follows_from_the_runs_that_count_however_they_came(seed, serve):
    chance = random.Random(seed)
    where = ["--server", serve().address]
    commits = range(5)
    for commit in commits:
        for name in "ab":
            write(f"{commit}/{name}.ll", module(chance.choice([10, 100, 200]), name))

    def submit(project, commit, selectors, *options, path=""):
        parent = [f"--parent=commit{commit - 1}"] if commit else []
        return ask("submit", f"{commit}/{path}", "-p", project, f"--commit=commit{commit}", *parent,
                   f"--selector={selectors}", "--config=names.toml", *options, *where)["id"]

    def record(project):
        listed = ask("regressions", "--all", "-p", project, *where)["regressions"]
        return sorted((*found["function"].values(), found["first_bad_commit"],
                       found["last_good_commit"], found["fixed_commit"]) for found in listed)

    write("names.toml", "[[identity.modules]]\npattern = '.*/'")
    jobs = [(commit, selector) for commit in commits for selector in ("dag", "global")]
    for job in jobs:
        submit("tidy", *job, CI)
    steps = jobs + chance.choices(jobs, k=4) + [(chance.choice(commits), None) for _ in range(8)]
    chance.shuffle(steps)
    for commit, selector in steps:
        if selector:
            submit("messy", commit, selector, CI)
        else:
            by_hand = submit("messy", commit, chance.choice(["dag", "global", "dag,global"]),
                             path=chance.choice(["a.ll", "b.ll"]))
            record("messy")
            if chance.random() < 0.3:
                ask("runs", by_hand, "--delete", "-p", "messy", *where)
        record("messy")
    assert record("messy") == record("tidy")
