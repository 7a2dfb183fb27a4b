"""A project of 1,000 runs of 10,000 functions, 1% changing in each: how fast a server answers.

The runs go through `lanewise submit` and real engines, from a real git repository. Making them
takes some minutes, so the directory is kept, and a second call only measures.
"""

import http.client
import json
import os
import random
import sqlite3
import statistics
import subprocess
import time
from contextlib import closing
from pathlib import Path

from tests.bench.harness import print_table, seconds, serving
from tests.bench.scaling import kernel

RUNS = 1000
MODULES = 100
FUNCTIONS = 100  # In each module.
CHANGED_MODULES = 10
CHANGED_FUNCTIONS = 10  # In each of those.


def git(*arguments: str) -> None:
    subprocess.run(["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid",
                    "-c", "gc.auto=0", *arguments], check=True, capture_output=True)


def used_bytes(database: str) -> int:
    with closing(sqlite3.connect(database)) as connection:
        return int(connection.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size").fetchone()[0])


def populate(lanewise: str, database: str, address: str) -> dict[str, float]:
    chance = random.Random(0)
    constants = [[3 + m * FUNCTIONS + f for f in range(FUNCTIONS)] for m in range(MODULES)]

    def submit(modules: list[int]) -> None:
        for m in modules:
            Path(f"ir/m{m}.ll").write_text(
                "".join(kernel(f"k{m}_{f}", constant) for f, constant in enumerate(constants[m])))
        git("commit", "--allow-empty", "-m", f"Edit {len(modules)} modules")
        seconds([lanewise, "submit", "ir", "--project", "bench", "--server", address])

    git("init", "-b", "main")
    Path("ir").mkdir()
    empty = used_bytes(database)
    submit(list(range(MODULES)))
    first = used_bytes(database)
    # The file grows by whole pages, so one run says little.
    unchanged_runs = 20
    for _ in range(unchanged_runs):
        submit([])
    sizes = {"first": first - empty, "unchanged": (used_bytes(database) - first) / unchanged_runs}
    for _ in range(RUNS):
        modules = chance.sample(range(MODULES), CHANGED_MODULES)
        for m in modules:
            for f in chance.sample(range(FUNCTIONS), CHANGED_FUNCTIONS):
                # A power of two becomes a shift, so the figures move now and then.
                constants[m][f] = chance.choice(
                    [chance.randrange(1 << 30), 1 << chance.randrange(30)])
        submit(modules)
    return sizes


def server_milliseconds(http_address: str, method: str) -> float:
    """The time that the server has spent in a method."""
    with closing(http.client.HTTPConnection(http_address)) as connection:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
    samples = dict(line.rsplit(" ", 1) for line in lines)
    return 1000 * float(samples.get(f'lanewise_call_seconds_sum{{method="{method}"}}', 0))


def run(lanewise: str, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    os.chdir(directory)
    database = "history.db"
    with serving(lanewise, database) as server:
        if not Path("sizes.json").exists():
            Path("sizes.json").write_text(json.dumps(populate(lanewise, database, server.address)))
        table = [["Request", "In the server", "The whole command", "Target"]]
        for what, method, target, arguments in [
            ("a function's history", "GetHistory", 20, ["history", "k7_7"]),
            ("the history of the totals", "GetHistory", 20, ["history"]),
            ("a query by metric, sorted", "Query", 100,
             ["query", "vgprs>=2", "--sort", "code_bytes", "--descending"]),
            ("a query by opcode and name", "Query", 100,
             ["query", "--opcode", "v_mul", "--name", "_7"]),
            ("a comparison with the baseline", "Compare", 200, ["compare", "main"]),
            ("the first run against the last", "Compare", 200, ["compare", "1", "main"]),
        ]:
            inside, whole = [], []
            for _ in range(9):
                before = server_milliseconds(server.http, method)
                start = time.perf_counter()
                seconds([lanewise, *arguments, "--project", "bench", "--server", server.address])
                whole.append(1000 * (time.perf_counter() - start))
                inside.append(server_milliseconds(server.http, method) - before)
            table.append([what, f"{statistics.median(inside):.1f} ms",
                          f"{statistics.median(whole):.1f} ms", f"{target} ms"])
    print_table(table)
    sizes = json.loads(Path("sizes.json").read_text())
    print(f"The first run takes {sizes['first'] / 1e6:.1f} MB and an unchanged one "
          f"{sizes['unchanged'] / 1e3:.1f} kB ({100 * sizes['unchanged'] / sizes['first']:.2f}%). "
          f"The database has {used_bytes(database) / 1e6:.0f} MB.")
