"""A database of each released format opens, whole. A release with a new format adds its dump."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from conftest import BLUR, run, wait_for

DUMPS = sorted((Path(__file__).parent / "databases").glob("format-*.sql"))


@pytest.fixture(params=DUMPS, ids=lambda dump: dump.stem)
def ask(request, serve, monkeypatch):
    with closing(sqlite3.connect("server.db")) as database:
        database.executescript(request.param.read_text())
    monkeypatch.setenv("LANEWISE_TOKEN", "lw_test")
    where = ["--project=demo", "--format=json", "--server", serve().address]
    return lambda *arguments, status=0: json.loads(run(*arguments, *where, status=status).stdout)


def layout(path):
    with closing(sqlite3.connect(path)) as database:
        columns = database.execute("""
            SELECT s.name, c.name, c.type, c."notnull", c.dflt_value, c.pk
            FROM sqlite_schema s LEFT JOIN pragma_table_info(s.name) c ORDER BY 1, 2""").fetchall()
        return database.execute("PRAGMA user_version").fetchone()[0], columns


def test_it_ends_up_like_a_new_database(ask):
    run("analyze", BLUR, "--db=new.db")
    assert layout("server.db") == layout("new.db")
    assert layout("new.db")[0] == len(DUMPS)
    assert run("check", "--db=server.db").stdout == "ok\n"


def test_its_results_can_be_read(ask):
    [function] = ask("show", "rows", "--run=2")["module"]["functions"]
    assert (function["metrics"]["vgprs"], function["metrics"]["code_bytes"]) == (6, 124)
    assert "global_load_dword v5, v1, s[8:9]" in function["isa"]
    assert [(found["rule"], found["value"]) for found in function["findings"]] == [
        ("uniform-load-not-scalar", "%c")]
    assert [value["name"] for value in function["values"]
            if value["uniformity"] == "UNIFORMITY_DIVERGENT"] == ["%lane", "%slot", "%po", "%v"]
    [change] = ask("compare", "2", status=1)["functions"]
    assert {violation["check"] for violation in change["violations"]} == {
        "lost-scalar-load", "vgprs"}


def test_its_unfinished_run_finishes_and_joins_its_history(ask):
    wait_for(lambda: ask("runs")["runs"][0]["complete"])
    history = ask("history", "--metric=scalar_loads")
    assert [each["subject"] for each in history["runs"]] == [
        "Add rows", "Drop noalias", "Restore noalias"]
    assert [point["metrics"]["scalar_loads"] for point in history["series"][0]["points"]] == [
        1, 0, 1]
    [accepted] = [found for found in ask("regressions", "--all")["regressions"] if found["note"]]
    assert (accepted["note"], accepted["state"], accepted["first_bad_commit"]) == (
        "The rows may overlap.", "STATE_FIXED", history["runs"][1]["commit"])
