"""Remote workers through NATS: their cost, how they scale, the rate of dispatch, many clients."""

import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Iterator

from tests.bench.harness import CORES, print_table, seconds, serving
from tests.bench.scaling import write_modules

TRIVIAL_TASKS = 5000
CLIENTS = 50


@contextmanager
def running(*command: str) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def status(lanewise: str, address: str) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(
        subprocess.check_output([lanewise, "status", "--server", address, "--format", "json"]))
    return answer


@contextmanager
def cluster(lanewise: str, workers: int) -> Iterator[str]:
    """A server with an empty database and no engines, and workers that each keep to one core."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        broker = stack.enter_context(
            running("/usr/sbin/nats-server", "-js", "-sd", scratch, "-a", "127.0.0.1", "-p", "-1"))
        assert broker.stderr is not None
        url = next(f"nats://{found[1]}" for line in broker.stderr
                   if (found := re.search(r"client connections on (\S+)", line)))
        server = stack.enter_context(serving(lanewise, f"{scratch}/db", "-j0", "--nats", url))
        for core in sorted(os.sched_getaffinity(0))[:workers]:
            stack.enter_context(running("taskset", "-c", str(core), lanewise, "worker",
                                        "--server", server.address, "--nats", url))
        while len(status(lanewise, server.address)["workers"]) < workers:
            time.sleep(0.05)
        yield server.address


def run(lanewise: str, corpus: Path, rounds: int) -> None:
    analyze = [lanewise, "analyze", str(corpus / "medium")]
    samples: dict[int, list[float]] = defaultdict(list)
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as scratch:
            samples[0].append(seconds([*analyze, "--db", f"{scratch}/db"]))
        for workers in sorted({1, 2, CORES}):
            with cluster(lanewise, workers) as address:
                samples[workers].append(seconds([*analyze, "--server", address]))
    median = {workers: statistics.median(times) for workers, times in samples.items()}
    table = [["Measure", "Result", "Target"],
             ["medium set through NATS / embedded",
              f"{median[CORES]:.2f} s / {median[0]:.2f} s = {median[CORES] / median[0]:.2f}",
              "at most 1.1"],
             ["one one-core worker / two",
              f"{median[1]:.2f} s / {median[2]:.2f} s = {median[1] / median[2]:.2f}", "1.8"]]

    with tempfile.TemporaryDirectory() as scratch, cluster(lanewise, CORES) as address:
        # A module with no function is one task, which takes its engine next to no time.
        for number in range(TRIVIAL_TASKS):
            Path(f"{scratch}/{number}.ll").write_text(f"; {number}\n")
        elapsed = seconds([lanewise, "analyze", scratch, "--mcpu=gfx1100", "--server", address])
        tasks = int(status(lanewise, address)["completed_tasks"])
        table.append(["trivial tasks", f"{tasks / elapsed:.0f} a second", "500"])

        paths = [write_modules(Path(scratch) / f"client{n}", 1 + n % 12, 1 + n)
                 for n in range(CLIENTS)]
        clients = [subprocess.Popen([lanewise, "analyze", path, "--server", address],
                                    stdout=subprocess.DEVNULL) for path in paths]
        errors = sum(client.wait() != 0 for client in clients)
        table.append([f"{CLIENTS} clients at once", f"{errors} errors", "none"])
    print_table(table)
