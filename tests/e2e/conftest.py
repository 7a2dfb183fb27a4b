"""Fixtures that run the real program, each test in its own directory with its own database."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LANEWISE = os.environ.get("LANEWISE", str(ROOT / "build/bin/lanewise"))
BLUR = ROOT / "examples/blur.ll"
BAD = ROOT / "tests/bad"
TRIPLE = 'target triple = "amdgcn-amd-amdhsa"\n'


def kernel(name="k", body="store i32 1, ptr addrspace(1) %p", attributes=""):
    return (f"define amdgpu_kernel void @{name}(ptr addrspace(1) %p) {attributes} {{\n"
            f"  {body}\n  ret void\n}}\n")


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def run(*arguments, status=0, **options):
    done = subprocess.run([LANEWISE, *map(str, arguments)], capture_output=True, timeout=120,
                          **{"text": True, **options})
    assert status is None or done.returncode == status, (done.stdout[-2000:], done.stderr)
    return done


def report(*arguments, status=0):
    return json.loads(run("analyze", "--format", "json", *arguments, status=status).stdout)


def analyze(*arguments, status=0):
    """The result of the only module."""
    [module] = report(*arguments, status=status)["modules"]
    return module


def error_of(*arguments):
    return analyze(*arguments, status=2)["error"]["message"]


def functions(module):
    return {function["name"]: function for function in module["functions"]}


def note_kinds(module):
    return {note["kind"].removeprefix("KIND_") for note in module["notes"]}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def engines_of(pid):
    """The live engines that a process has started."""
    found = []
    for task in Path(f"/proc/{pid}/task").glob("*/children"):
        try:
            found += map(int, task.read_text().split())
        except OSError:  # The thread has ended.
            continue
    return found


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture(autouse=True)
def own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    for name in list(os.environ):
        if name == "CI" or name.startswith(("CI_", "GITHUB_", "GITLAB_", "GIT_", "LANEWISE_")):
            monkeypatch.delenv(name)


@pytest.fixture
def spawn():
    """Starts processes that are killed when the test ends."""
    processes = []

    def start(*command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(list(map(str, command)), **{**pipes, **options}))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def serve(spawn):
    def start(*options, listen="127.0.0.1:0", **popen):
        server = spawn(LANEWISE, "serve", "--db", "server.db", "--listen", listen, *options,
                       **popen)
        line = server.stderr.readline()
        server.address = re.search(r"listening on (\S+)", line)[1]
        return server

    return start
