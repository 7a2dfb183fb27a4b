"""Lanewise beside the opt + llc script, from an empty database, after an edit, and unchanged."""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from tests.bench.harness import print_table, script_seconds, seconds, serving


@dataclass(frozen=True)
class Row:
    work: str
    path: str
    target: float
    after: str = ""  # What is analysed first, untimed.


ROWS = [
    Row("small set, empty database", "small", 3),
    Row("medium set, empty database", "medium", 1.5),
    Row("large set, empty database", "large", 2.7),
    Row("`medium/basic.bc` alone, empty database", "medium/basic.bc", 2.2),
    Row("`edit/basic.bc` after that", "edit/basic.bc", 20, after="medium/basic.bc"),
    Row("the same pair with `-g`, every line shifted", "debug-edit/basic.bc", 10,
        after="debug/basic.bc"),
    Row("medium set again, unchanged", "medium", 100, after="medium"),
]
SETS = ROWS[:3]
MEAN_TARGET = 2.3


def time_lanewise(lanewise: str, corpus: Path, row: Row, interface: str) -> float:
    def timed(command: Callable[[str], list[str]]) -> float:
        if row.after:
            seconds(command(str(corpus / row.after)))
        return seconds(command(str(corpus / row.path)))

    with tempfile.TemporaryDirectory() as scratch:
        database = f"{scratch}/bench.db"
        if interface in ("text", "json"):
            return timed(lambda path: [lanewise, "analyze", path, "--db", database,
                                       "--format", interface])
        with serving(lanewise, database) as server:
            if interface == "server":
                return timed(lambda path: [lanewise, "analyze", path, "--server", server.address])
            return timed(lambda path: [f"{lanewise}-example", server.address, path])


def gpu_of(lanewise: str, file: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        report = subprocess.check_output(
            [lanewise, "analyze", str(file), "--db", f"{scratch}/db", "--format", "json"])
    return str(json.loads(report)["modules"][0]["target"]["cpu"])


def run(lanewise: str, corpus: Path, rounds: int, interfaces: list[str]) -> None:
    rows = [row for row in ROWS if (corpus / row.path).exists()]
    gpu = gpu_of(lanewise, min(corpus.glob("*/*.bc"), key=lambda file: file.stat().st_size))
    samples: dict[tuple[object, str], list[float]] = defaultdict(list)
    for number in range(rounds):
        print(f"round {number + 1} of {rounds}", file=sys.stderr)
        for row in rows:
            path = corpus / row.path
            files = sorted(path.glob("*.bc")) if path.is_dir() else [path]
            if len(samples[row.path, "script"]) == number:
                samples[row.path, "script"].append(script_seconds(files, gpu, with_opt=True))
                samples[row.path, "llc"].append(script_seconds(files, gpu, with_opt=False))
            for interface in ["text", *interfaces]:
                samples[row, interface].append(time_lanewise(lanewise, corpus, row, interface))
    median = {key: statistics.median(values) for key, values in samples.items()}

    def ratio(row: Row, reference: str) -> float:
        return median[row.path, reference] / median[row, "text"]

    def verdict(measured: float, target: float) -> str:
        return f"{target:g}×" + (" (missed)" if measured < target else "")

    table = [["Work", "Script", "Lanewise", "Against the script", "Target", "Against `llc` alone",
              *(f"{interface} / text" for interface in interfaces)]]
    for row in rows:
        table.append([row.work, f"{median[row.path, 'script']:.2f} s",
                      f"{median[row, 'text']:.3f} s",
                      f"{ratio(row, 'script'):.2f}×", verdict(ratio(row, "script"), row.target),
                      f"{ratio(row, 'llc'):.2f}×",
                      *(f"{median[row, each] / median[row, 'text']:.2f}" for each in interfaces)])
        if row == SETS[-1] and all(each in rows for each in SETS):
            script, llc = (statistics.geometric_mean(ratio(each, reference) for each in SETS)
                           for reference in ("script", "llc"))
            table.append(["geometric mean of those three", "", "", f"{script:.2f}×",
                          verdict(script, MEAN_TARGET), f"{llc:.2f}×", *[""] * len(interfaces)])
    print(f"{gpu}, median of {rounds} rounds\n")
    print_table(table)
