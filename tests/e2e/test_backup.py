"""Backups, restores and the integrity check."""

import json
import sqlite3
from pathlib import Path

import pytest
from conftest import BLUR, ROOT, run


def test_a_backup_of_a_busy_server_restores(serve):
    where = ["--project=p", "--server", serve().address]
    run("submit", BLUR, *where)
    run("submit", ROOT / "tests/cases", "--mcpu=gfx900", "--detach", *where)
    run("backup", "copy.db", "--db=server.db")
    assert Path("copy.db").stat().st_mode & 0o777 == 0o600
    assert "exists" in run("restore", "copy.db", "--db=server.db", status=2).stderr
    run("restore", "copy.db", "--db=new/place.db")
    ours, theirs = (json.loads(run("show", "blur", "--run=1", "--format=json", *place).stdout)
                    for place in (["--project=p", "--db=new/place.db"], where))
    assert ours["module"] == theirs["module"]
    queues = {sqlite3.connect(file).execute("SELECT id FROM instance").fetchone()
              for file in ("server.db", "new/place.db")}
    assert len(queues) == 2


def test_a_server_stops_if_a_restore_takes_its_databases_place(serve):
    server = serve()
    run("backup", "copy.db", "--db=server.db")
    for file in Path().glob("server.db*"):
        file.rename(f"old-{file}")
    run("restore", "copy.db", "--db=server.db")
    assert server.wait(60) == 3 and "moved or replaced" in server.stderr.read()
    assert run("check", "--db=server.db").stdout == "ok\n"


@pytest.mark.parametrize("damage, expected", [
    ("UPDATE function_details SET detail = substr(detail, 1, 90) || 'x' || substr(detail, 92)",
     "function_details"),
    ("DELETE FROM function_summaries", "a function is missing"),
    ("DELETE FROM sources", "a module is missing"),
])
def test_the_check_finds_damage(damage, expected):
    run("submit", BLUR, "--project=p", "--db=db")
    assert run("check", "--db=db").stdout == "ok\n"
    sqlite3.connect("db", isolation_level=None).execute(damage)
    assert expected in run("check", "--db=db", status=3).stdout
    assert "damaged" in run("backup", "copy.db", "--db=db", status=3).stderr
    assert not list(Path().glob("copy.db*"))
