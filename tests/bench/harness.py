"""Runs and times the programs that the benchmarks compare."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

CORES = len(os.sched_getaffinity(0))


def seconds(command: Sequence[str], stdin: str = "") -> float:
    """The wall time of a command that must succeed, with its output sent to a file."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        done = subprocess.run(command, input=stdin.encode(), stdout=output, stderr=output)
        elapsed = time.perf_counter() - start
        if done.returncode != 0:
            output.seek(max(0, output.tell() - 2000))
            sys.exit(f"{command[0]} failed:\n{output.read().decode(errors='replace')}")
    return elapsed


def script_seconds(files: Sequence[Path], gpu: str, with_opt: bool) -> float:
    """What users do today: opt and then llc for each file, largest first, on every core."""
    step = f'llc-22 -O3 -mcpu={gpu} "$0" -o /dev/null 2>/dev/null'
    if with_opt:
        step = f'opt-22 -passes="print<uniformity>" -disable-output "$0" 2>/dev/null && {step}'
    largest_first = sorted(files, key=lambda file: -file.stat().st_size)
    return seconds(["xargs", "-0", "-n1", f"-P{CORES}", "sh", "-c", step],
                   "\0".join(map(str, largest_first)))


def peak_mib(pid: int) -> float:
    """The most memory that a live process has had resident, or 0 if it has gone."""
    try:
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return 0
    return int(found[1]) / 1024 if found else 0


def tree_peak_mib(command: Sequence[str]) -> float:
    """The peak memory of the largest process among a command and its children."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command[0]} failed")
    return int(usage.ru_maxrss) / 1024


@dataclass
class Server:
    address: str
    http: str
    pid: int


@contextmanager
def serving(lanewise: str, database: str, *options: str) -> Iterator[Server]:
    command = [lanewise, "serve", "--db", database, "--listen", "127.0.0.1:0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            line = process.stderr.readline()
            address = re.search(r"listening on (\S+)", line)
            if address is None:
                sys.exit(f"the server did not start: {line}")
            dashboard = process.stderr.readline().strip()
            yield Server(address[1], dashboard.rpartition("//")[2], process.pid)
        finally:
            process.terminate()


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """As Markdown; the first row is the heading."""
    widths = [max(len(row[i]) for row in rows) for i in range(len(rows[0]))]
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
    print(flush=True)
