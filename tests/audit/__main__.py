"""Checks that the analysis explains all that it says of the IR in some directories.

At each stage, every divergent value must have a chain that ends at a source, and every
disagreement with LLVM must be of a known kind. Of the uniform loads that are not scalar, 99% must
have a specific reason. It reads only the JSON report, as any other client would.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

Message = dict[str, Any]

STAGES = ("input", "selected", "machine")
DIVERGENT = "UNIFORMITY_DIVERGENT"


def broken_chains(function: Message) -> list[str]:
    """Returns the divergent values and branches whose chains do not end at a source."""
    entries = {(kind, entry["name"]): entry
               for kind in ("values", "branches") for entry in function[kind]}
    ends_at_source: dict[tuple[str, str], bool] = {}
    for start in (key for key, entry in entries.items() if entry["uniformity"] == DIVERGENT):
        key, path = start, []
        while key not in ends_at_source:
            ends_at_source[key] = False  # Until shown otherwise, which a circle never is.
            path.append(key)
            entry = entries.get(key, {})
            cause = entry.get("cause")
            if cause is None or entry["uniformity"] != DIVERGENT:
                break
            if cause["kind"] == "KIND_SOURCE":
                ends_at_source[key] = bool(cause.get("detail"))
            elif "branch" in cause:
                key = ("branches", cause["branch"])
            else:
                key = ("values", cause.get("operand", ""))
        ends_at_source.update(dict.fromkeys(path, ends_at_source[key]))
    return [name for (_, name), ends in ends_at_source.items() if not ends]


class Audit:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self.failures: list[str] = []

    def add(self, where: str, stage: str, function: Message) -> None:
        self.counts[f"{stage}: functions"] += bool(function["values"])
        self.failures += [f"{where}: the chain of {name} does not end at a source"
                          for name in broken_chains(function)]
        for value in function["values"] + function["branches"]:
            self.counts[f"{stage}: values and branches"] += 1
            self.counts[f"{stage}: divergent"] += value["uniformity"] == DIVERGENT
            if value["uniformity"] == value["compiler_uniformity"]:
                continue
            kind = value.get("disagreement", "DISAGREEMENT_UNSPECIFIED")
            self.counts[f"{stage}: {kind}"] += 1
            if kind == "DISAGREEMENT_UNSPECIFIED":
                self.failures.append(f"{where}: the verdicts on {value['name']} differ unexplained")
        if stage != "input":
            return
        self.counts.update(f"loads: {load['outcome']}" for load in function["loads"])
        for finding in function["findings"]:
            self.counts[f"findings: {finding['rule']}"] += 1
            if finding["rule"] == "uniform-load-not-scalar":
                self.reasons[finding["load_reason"]] += 1

    def finish(self) -> int:
        if self.reasons["REASON_UNKNOWN"] * 100 > self.reasons.total():
            self.failures.append("over 1% of the uniform loads that are not scalar have no reason")
        if not self.counts["input: functions"]:
            self.failures.append("no function was analysed")
        for name, count in sorted(self.counts.items()):
            print(f"{count:10} {name}")
        for name, count in self.reasons.most_common():
            print(f"{count:10} uniform loads that are not scalar: {name}")
        for failure in self.failures[:50]:
            print("FAILED", failure)
        print(f"{len(self.failures)} failures")
        return 1 if self.failures else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev audit", description=__doc__,
                                     epilog="Other options, such as --mcpu=GPU, go to lanewise.")
    parser.add_argument("--lanewise", type=Path, required=True)
    parser.add_argument("directories", type=Path, nargs="+")
    arguments, options = parser.parse_known_args()
    audit = Audit()
    with tempfile.TemporaryDirectory() as scratch:
        for stage in STAGES:
            command = [arguments.lanewise, "analyze", "--db", f"{scratch}/{stage}.db", "--format",
                       "json", "--stage", stage, *options, *arguments.directories]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                assert process.stdout is not None
                # The report is too large to parse at once, but has a line for each module.
                for line in process.stdout:
                    if not line.startswith('{"name"'):
                        continue
                    module = json.loads(line.rstrip(",\n"))
                    audit.counts[f"{stage}: modules with an error"] += "error" in module
                    for function in module["functions"]:
                        audit.add(f"{module['name']} {function['name']} ({stage})", stage, function)
            if process.returncode not in (0, 2):
                audit.failures.append(f"lanewise exited with {process.returncode}")
    return audit.finish()


if __name__ == "__main__":
    sys.exit(main())
