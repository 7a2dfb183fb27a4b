"""Compares Lanewise with llc (ISA and figures) and opt (LLVM's verdicts) on directories of IR.

Both get the effective options that Lanewise reports. Exits with 1 on any difference, or if no
file could be compared.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from tests.parity import opt_output
from tests.parity.code import Json, compare_code, read_llc, symbols

FILES_PER_CALL = 20


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    differences: list[str] = field(default_factory=list)


@dataclass
class Check:
    """One batch of files in one configuration."""

    arguments: argparse.Namespace
    options: list[str]
    files: list[str]

    def tool(self, name: str) -> str:
        return f"{name}-{self.arguments.llvm}"

    def lanewise(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([self.arguments.lanewise, *arguments, *self.options, "-j1"],
                              capture_output=True)

    def analyze(self, database: str, *arguments: str) -> list[Json]:
        done = self.lanewise("analyze", "--db", database, "--format", "json", *arguments)
        if done.returncode not in (0, 2) or not done.stdout:
            sys.exit(f"lanewise failed: {done.stderr.decode(errors='replace')}")
        modules: list[Json] = json.loads(done.stdout)["modules"]
        return modules

    def run(self) -> Tally:
        tally = Tally()
        with tempfile.TemporaryDirectory() as scratch:
            for module in self.analyze(f"{scratch}/cold.db", *self.files):
                outcome, differences = self.compare(module, scratch)
                tally.counts[outcome] += 1
                if outcome == "compared":
                    tally.counts["functions"] += len(module["functions"])
                tally.differences += [f"{module['name']} {' '.join(self.options)}: {difference}"
                                      for difference in differences]
        return tally

    def compare(self, module: Json, scratch: str) -> tuple[str, list[str]]:
        errors = [holder["error"] for holder in [*module["functions"], module] if "error" in holder]
        if any(error["kind"] == "KIND_INPUT" or "LLVM deletes" in error["message"]
               for error in errors):
            return "skipped (refused as input)", []
        if "target" not in module:
            return "compared", [errors[0]["message"]]
        if any(note["kind"] == "KIND_RETARGETED" for note in module["notes"]):
            return "skipped (retargeted)", []

        target = module["target"]
        machine = [f"-mcpu={target['cpu']}", f"-mattr={target['features']}"]
        triple = f"-mtriple={target['triple']}"
        llc = [self.tool("llc"), triple, *machine, f"-O{target['opt_level']}",
               *["-global-isel"] * target["global_isel"], *target["llc_options"], module["name"]]
        compiled = subprocess.run([*llc, "-o", "-"], capture_output=True)
        if compiled.returncode != 0:
            return "skipped (llc fails)" if errors else "skipped (only llc fails)", []
        if errors:
            return "compared", [f"llc compiles it, but: {errors[0]['message']}"]

        reference = read_llc(compiled.stdout.decode(errors="replace"), target, self.arguments.llvm)
        printed = subprocess.run(
            [self.tool("opt"), triple, *machine, "-passes=print<uniformity>", "-disable-output",
             module["name"]], capture_output=True, text=True, errors="replace").stderr
        differences = [*compare_code(module, reference),
                       *compare_verdicts(module, opt_output.read_divergent(printed))]
        if self.arguments.compile:
            differences += self.compare_files(module["name"], triple, llc, scratch)
        if self.arguments.warm:
            differences += self.compare_warm(module, scratch)
        return "compared", differences

    def compare_files(self, name: str, triple: str, llc: list[str], scratch: str) -> Iterator[str]:
        for kind in ("asm", "obj"):
            theirs = subprocess.run([*llc, f"-filetype={kind}", "-o", "-"], capture_output=True)
            ours = self.lanewise("compile", name, triple, "--filetype", kind,
                                 "--db", f"{scratch}/cold.db")
            if ours.stdout != (theirs.stdout if theirs.returncode == 0 else b""):
                yield f"compile --filetype {kind} differs from llc"

    def compare_warm(self, cold: Json, scratch: str) -> Iterator[str]:
        """Fills a cache with the module's functions in a few random groups, then reads it whole."""
        names = [function["name"] for function in cold["functions"]]
        random.Random(Path(cold["name"]).name).shuffle(names)
        database = f"{scratch}/warm.db"
        for group in filter(None, (names[0::3], names[1::3])):
            self.analyze(database, cold["name"], *(f"--function={name}" for name in group[:200]))
        warm = self.analyze(database, cold["name"])[0]
        for fresh, cached in zip(cold["functions"], warm["functions"], strict=True):
            if fresh != cached:
                keys = [key for key in fresh.keys() | cached if fresh.get(key) != cached.get(key)]
                yield f"@{fresh['name']}: from a warm cache, {', '.join(keys)} differ"


def compare_verdicts(module: Json, reference: dict[str, opt_output.Divergent]) -> Iterator[str]:
    def divergent(values: list[Json]) -> set[str]:
        return {value["name"] for value in values
                if value["compiler_uniformity"] == "UNIFORMITY_DIVERGENT"}

    if not reference and any(function["values"] for function in module["functions"]):
        yield "opt printed nothing"
    for name, function in symbols(module):
        if not name or name not in reference:
            continue
        if unequal := divergent(function["values"]) ^ reference[name].values:
            yield f"@{name}: LLVM's verdict differs for {sorted(unequal)[:5]}"
        blocks = {block[1:].strip('"') for block in divergent(function["branches"])}
        if unequal := blocks ^ reference[name].blocks:
            yield f"@{name}: LLVM's verdict differs for the branches of {sorted(unequal)[:5]}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev parity", description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--lanewise", required=True)
    parser.add_argument("--llvm", default="22", help="the suffix of llc and opt")
    parser.add_argument("--mcpu", default="", help="GPUs, with commas (default: the modules' own)")
    parser.add_argument("--selector", choices=["dag", "global", "both"], default="both")
    parser.add_argument("--sample", type=int, help="this many random files in each configuration")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--compile", action="store_true",
                        help="also compare the output of `lanewise compile` byte for byte")
    parser.add_argument("--warm", action="store_true",
                        help="also compare with results put together from a cache of functions")
    parser.add_argument("--option", action="append", default=[], help="for lanewise; repeatable")
    parser.add_argument("-j", type=int, default=len(os.sched_getaffinity(0)))
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    files = sorted(str(path) for directory in arguments.directories for path in directory.rglob("*")
                   if path.suffix in (".ll", ".bc", ".llir"))
    selectors: dict[str, list[list[str]]] = {
        "dag": [[]], "global": [["--global-isel"]], "both": [[], ["--global-isel"]]}
    chance = random.Random(arguments.seed)
    compared = differences = 0
    with ProcessPoolExecutor(arguments.j) as pool:
        for gpu in arguments.mcpu.split(","):
            for selector in selectors[arguments.selector]:
                options = [*[f"--mcpu={gpu}"] * bool(gpu), *selector, *arguments.option]
                chosen = chance.sample(files, min(arguments.sample or len(files), len(files)))
                calls = max(arguments.j, len(chosen) // FILES_PER_CALL)
                checks = [Check(arguments, options, chosen[i::calls])
                          for i in range(min(calls, len(chosen)))]
                counts: Counter[str] = Counter()
                for tally in pool.map(Check.run, checks):
                    counts += tally.counts
                    differences += len(tally.differences)
                    for difference in tally.differences:
                        print(difference, flush=True)
                compared += counts["compared"]
                print(f"{' '.join(options) or 'as the modules say'}: "
                      f"{counts.pop('compared', 0)} files compared "
                      f"({counts.pop('functions', 0)} functions)",
                      *(f"{count} {why}" for why, count in sorted(counts.items())),
                      sep=", ", flush=True)
    print(f"{compared} files compared, {differences} differences")
    return 0 if compared and not differences else 1


if __name__ == "__main__":
    sys.exit(main())
