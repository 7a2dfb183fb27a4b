"""Checks --from-run-lines under two toolchains against the two llcs, on LLVM's own tests.

Each llc is run with the RUN line's own options. Every function's ISA and figures must be that
llc's, and the totals of `lanewise diff` must be the sums of their figures. Exits with 1 on any
difference, or if nothing could be compared.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tests.parity import llc_output, run_lines
from tests.parity.code import Json, compare_code, read_llc

Figures = dict[str, int]
# By the test, the RUN line and the function.
Side = dict[tuple[str, run_lines.Key, str], Figures]


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    differences: list[str] = field(default_factory=list)
    figures: Side = field(default_factory=dict)


def lanewise(arguments: argparse.Namespace, *words: str) -> Json:
    done = subprocess.run([arguments.lanewise, *words, "--from-run-lines", "--format", "json",
                           "--db", arguments.database], capture_output=True)
    if done.returncode > 2 or not done.stdout:
        sys.exit(f"lanewise failed: {done.stderr.decode(errors='replace')}")
    answer: Json = json.loads(done.stdout)
    return answer


def check_line(line: run_lines.Line, module: Json | None, version: str, tally: Tally) -> list[str]:
    assembly = line.run(f"llc-{version}")
    failed = module is None or any("error" in function for function in module["functions"])
    tally.counts["lines that llc rejects" if assembly is None else "lines compared"] += 1
    if module is None or (failed and assembly is not None):
        return [] if assembly is None else ["llc compiles it, and Lanewise does not"]
    reference = {}
    if assembly is not None:
        reference = read_llc(assembly, module["target"], version)
        tally.counts["functions compared"] += len(reference)
    for function in module["functions"]:
        if not function["reached"] or not function["isa"]:
            continue
        # llc gives up on a whole module for one function, and so has no figures for the rest.
        figures = (reference[function["name"]].figures if function["name"] in reference
                   else function["metrics"])
        tally.counts["functions with no figures from llc"] += function["name"] not in reference
        tally.figures[str(line.test), line.key(), function["name"]] = {
            metric: int(figures[metric]) for metric in llc_output.FIGURES if metric in figures}
    if assembly is None:
        return [] if failed else ["Lanewise compiles it, and llc does not"]
    return list(compare_code(module, reference))


def check_test(arguments: argparse.Namespace, test: Path, version: str) -> Tally:
    tally = Tally()
    lines = run_lines.distinct_lines(test)
    modules = [module for module in lanewise(
        arguments, "analyze", str(test), f"--toolchain=llvm-{version}")["modules"]
        if "no AMDGPU llc RUN line" not in module.get("error", {}).get("message", "")]
    targets = {run_lines.key_of(test, module["target"]): module
               for module in modules if "target" in module}
    if len(modules) != len(lines) or not targets.keys() <= lines.keys():
        tally.differences.append(f"{test}: Lanewise follows {len(modules)} lines, not these "
                                 f"{len(lines)}: {sorted(targets.keys() ^ lines.keys())}")
    for key, line in lines.items():
        tally.differences += [f"{test} llc-{version} {' '.join(line.options)}: {difference}"
                              for difference in check_line(line, targets.get(key), version, tally)]
    return tally


def compare_totals(comparison: Json, before: Side, after: Side) -> list[str]:
    totals = {total["metric"]: (int(total["before"]), int(total["after"]))
              for total in comparison["totals"]}
    differences = []
    for metric in llc_output.FIGURES:
        shared = [key for key in before if metric in before[key] and metric in after.get(key, {})]
        sums = (sum(before[key][metric] for key in shared),
                sum(after[key][metric] for key in shared))
        print(f"{metric}: {sums[0]} -> {sums[1]} over {len(shared)} functions")
        if totals.get(metric, (0, 0)) != sums:
            differences.append(f"the totals of {metric} are {totals.get(metric)}, not {sums}")
    return differences


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev parity-toolchains", description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--lanewise", required=True)
    parser.add_argument("--llvm", nargs=2, default=["19", "22"], help="the two versions")
    parser.add_argument("--sample", type=int, help="this many random files")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--database", help="one to reuse (default: an empty one)")
    parser.add_argument("-j", type=int, default=len(os.sched_getaffinity(0)))
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    directory = arguments.directory
    tests = sorted(directory.rglob("*.ll"))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.j) as pool:
        arguments.database = arguments.database or f"{scratch}/parity.db"
        if arguments.sample:
            tests = random.Random(arguments.seed).sample(tests, min(arguments.sample, len(tests)))
            directory = Path(scratch, "sample")
            directory.mkdir()
            for index, test in enumerate(tests):
                (directory / f"{index}-{test.name}").write_bytes(test.read_bytes())
        comparison = lanewise(arguments, "diff", str(directory), "--toolchains",
                              ",".join(f"llvm-{version}" for version in arguments.llvm))
        sides, differences = [], []
        for version in arguments.llvm:
            side = Tally()
            for tally in pool.map(lambda test: check_test(arguments, test, version), tests):
                side.counts += tally.counts
                side.figures |= tally.figures
                differences += tally.differences
            print(f"LLVM {version}", *(f"{count} {what}" for what, count in side.counts.items()),
                  sep=", ", flush=True)
            sides.append(side.figures)
    differences += compare_totals(comparison, *sides)
    print(*differences, f"{len(tests)} files, {len(differences)} differences", sep="\n")
    return 0 if sides[0].keys() & sides[1].keys() and not differences else 1


if __name__ == "__main__":
    sys.exit(main())
