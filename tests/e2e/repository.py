"""A real git repository of kernels, each with a chosen number of VGPRs."""

import json
import subprocess
from pathlib import Path

from conftest import TRIPLE, kernel, run, write


def git(*arguments):
    return subprocess.check_output(
        ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments],
        text=True, stderr=subprocess.DEVNULL).strip()


def module(vgprs, name="k"):
    return TRIPLE + kernel(name, f'call void asm sideeffect "", "~{{v{vgprs - 1}}}"()',
                           '"target-cpu"="gfx900" "amdgpu-flat-work-group-size"="64,64"')


def ask(*arguments, status=0):
    return json.loads(run(*arguments, "--format=json", status=status).stdout)


class Repository:
    def __init__(self, monkeypatch):
        Path("repo").mkdir()
        monkeypatch.chdir("repo")
        git("init", "-b", "main")
        write("lanewise.toml", 'project = "demo"\npaths = ["ir"]\n')
        self.commits = {}

    def commit(self, name, **vgprs):
        for file, count in vgprs.items():
            write(f"ir/{file}.ll", module(count, file))
        git("add", "-A")
        git("commit", "--allow-empty", "-m", name)
        self.commits[name] = git("rev-parse", "HEAD")

    def merge(self, name, branch):
        git("merge", "--no-ff", "-m", name, branch)
        self.commits[name] = git("rev-parse", "HEAD")

    def submit(self, name, *options, status=0):
        git("checkout", "--detach", self.commits[name])
        return ask("submit", *options, status=status)

    def name_of(self, commit):
        return {sha: name for name, sha in self.commits.items()}.get(commit, commit)

    def baseline_of(self, name):
        done = run("compare", self.commits[name][:9], "--format=json", status=None)
        return self.name_of(json.loads(done.stdout).get("before", {}).get("commit"))

    def regressions(self):
        return [(found["function"]["function"], found["state"].removeprefix("STATE_"),
                 *(self.name_of(found[key])
                   for key in ("first_bad_commit", "merge_commit", "fixed_commit")))
                for found in ask("regressions", "--all")["regressions"]]
