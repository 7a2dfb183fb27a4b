"""Benchmarks Lanewise on a corpus from `./dev corpus`. Run it on an otherwise idle machine."""

import argparse
from pathlib import Path

from tests.bench import history, scaling, speed, workers

parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
parser.add_argument("corpus", type=Path)
parser.add_argument("--lanewise", required=True)
parser.add_argument("--rounds", type=int, default=5)
parser.add_argument("--also", nargs="+", default=[], choices=["json", "server", "library"],
                    help="also time these interfaces, as a ratio to embedded text output")
parser.add_argument("--suite", choices=["speed", "scaling", "workers", "history"], default="speed",
                    help="for history, the directory is where it keeps its database")
arguments = parser.parse_args()

if arguments.suite == "speed":
    speed.run(arguments.lanewise, arguments.corpus, arguments.rounds, arguments.also)
elif arguments.suite == "workers":
    workers.run(arguments.lanewise, arguments.corpus, arguments.rounds)
else:
    {"scaling": scaling.run, "history": history.run}[arguments.suite](arguments.lanewise,
                                                                      arguments.corpus)
