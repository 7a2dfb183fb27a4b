"""Remote workers through NATS, and what happens when a part dies."""

import json
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from cluster import Cluster, events, kill, make_certificate, start_broker
from conftest import BAD, BLUR, LANEWISE, TRIPLE, engines_of, kernel, report, run, wait_for, write

ENDLESS = [BAD / "endless_multiply.ll", "--mcpu=gfx900"]
KILLS = int(os.environ.get("LANEWISE_KILLS", 8))
SEED = int(os.environ.get("LANEWISE_SEED", 0))


@pytest.fixture
def cluster(spawn):
    cluster = Cluster(spawn)
    cluster.start_server()
    return cluster


def batch(modules, folder="batch", first=0):
    stores = "\n".join(f"store volatile i32 {i}, ptr addrspace(1) %p" for i in range(100))
    for i in range(first, first + modules):
        write(f"{folder}/k{i:04}.ll", TRIPLE + kernel(f"k{i}", stores, '"target-cpu"="gfx900"'))
    return folder


def ask(sql, database="server.db"):
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return connection.execute(sql).fetchone()[0]


def finished(database="server.db"):
    return ask("SELECT total(finished_modules) FROM runs", database)


def expect_embedded_results(client, folder, modules):
    assert client.wait(120) == 0, client.stderr.read()
    assert json.loads(Path("client.out").read_text())["modules"] == report(folder)["modules"]
    assert ask("SELECT count(*) FROM function_results") == modules
    assert run("check", "--db=server.db").stdout == "ok\n"


def test_a_run_says_that_no_worker_can_serve_it_until_one_comes(cluster):
    client = cluster.client("analyze", BLUR, "--format=json")
    assert "no worker has the toolchain llvm-22" in client.stderr.readline()
    assert cluster.status()["missing_toolchains"] == ["llvm-22"]
    cluster.start_worker("--name=late")
    expect_embedded_results(client, BLUR, 2)
    assert [worker["name"] for worker in cluster.status()["workers"]] == ["late"]
    assert run("compile", BLUR, "--server", cluster.address).stdout == run("compile", BLUR).stdout


def test_a_compile_that_no_worker_can_serve_fails(cluster):
    error = run("compile", BLUR, "--server", cluster.address, status=3).stderr
    assert "no worker has the toolchain llvm-22" in error


@pytest.mark.parametrize("mistake, expected", [
    ("another broker", "no queue of this server"),
    ("no JetStream", "no queue of this server"),
    ("no broker", "cannot connect to nats://127.0.0.1"),
])
def test_a_run_says_that_its_worker_cannot_use_the_broker(cluster, mistake, expected):
    options = [] if mistake == "no JetStream" else ["-js", "-sd", "other"]
    broker, port = start_broker(cluster.spawn, -1, *options)
    if mistake == "no broker":
        kill(broker)
    right, cluster.nats = cluster.nats, f"nats://127.0.0.1:{port}"
    worker = cluster.start_worker("--name=astray")
    wait_for(lambda: expected in "".join(each["problem"] for each in cluster.status()["workers"]))
    client = cluster.client("analyze", BLUR, "--format=json")
    assert re.search(f"the worker astray .*{expected}", client.stderr.readline())
    assert [line["event"] for line in events(worker)] == ["worker_waiting"]
    cluster.nats = right
    cluster.start_worker()
    expect_embedded_results(client, BLUR, 2)


def test_all_reconnect_after_the_broker_has_refused_them(spawn):
    cluster = Cluster(spawn, ["--auth=right"])
    cluster.nats = cluster.nats.replace("//", "//right@")
    cluster.start_server()
    cluster.start_worker()
    run("compile", BLUR, "--server", cluster.address)
    kill(cluster.broker)
    cluster.broker_options = ["--auth=wrong"]
    cluster.start_broker()
    wait_for(lambda: "Violation" in cluster.status()["queue_problem"]
             and "Violation" in cluster.status()["workers"][0]["problem"])
    kill(cluster.broker)
    cluster.broker_options = ["--auth=right"]
    cluster.start_broker()
    expect_embedded_results(cluster.client("analyze", BLUR, "--format=json"), BLUR, 2)


def test_a_client_and_a_worker_wait_for_a_server_with_tls(spawn):
    make_certificate("tls")
    tls = ["--tls-cert=tls.crt", "--tls-key=tls.key"]
    cluster = Cluster(spawn, client_options=["--tls-ca=tls.crt"])
    cluster.start_server(*tls)
    client = cluster.client("analyze", BLUR, "--format=json")
    client.stderr.readline()
    kill(cluster.server)
    worker = cluster.start_worker()
    wait_for(lambda: "cannot reach the server" in worker.log.read_text())
    time.sleep(2)
    cluster.start_server(*tls)
    expect_embedded_results(client, BLUR, 2)


def test_a_toolchain_that_only_one_worker_has(cluster, tmp_path):
    theirs = {**os.environ, "XDG_DATA_HOME": str(tmp_path / "theirs")}
    run("toolchains", "add", "special", f"{LANEWISE}-engine-llvm-19", env=theirs)
    run("analyze", BLUR, "--toolchain=special", "--server", cluster.address, status=2)
    Path("without").mkdir()
    Path("without/lanewise-engine").symlink_to(f"{LANEWISE}-engine")
    cluster.start_worker(program=shutil.copy(LANEWISE, "without"))
    cluster.start_worker(env=theirs)
    cluster.start_worker()  # It has the same build, as llvm-19.
    wait_for(lambda: len(cluster.status()["workers"]) == 3)
    modules = report(batch(6), "--toolchain=special", "--server", cluster.address)["modules"]
    assert {module["target"]["llvm_version"][:2] for module in modules} == {"19"}


def test_a_worker_serves_a_build_that_it_knows_by_another_name(cluster):
    Path("old").mkdir()
    Path("old/lanewise-engine").symlink_to(f"{LANEWISE}-engine-llvm-19")
    client = cluster.client("analyze", *ENDLESS, "--toolchain=llvm-19")
    assert "no worker has the toolchain llvm-19" in client.stderr.readline()
    worker = cluster.start_worker(program=shutil.copy(LANEWISE, "old"))
    wait_for(lambda: engines_of(worker.pid))
    wait_for(lambda: cluster.status()["missing_toolchains"] == [])
    assert finished() == 0


def test_work_moves_to_the_build_that_the_workers_have(cluster):
    client = cluster.client("analyze", BLUR, "--format=json")
    client.stderr.readline()
    compiling = cluster.spawn(LANEWISE, "compile", BLUR, "--server", cluster.address)
    wait_for(lambda: cluster.status()["waiting_interactive_tasks"] == 2)
    Path("other").mkdir()
    shutil.copy(LANEWISE, "other/lanewise")
    Path("other/lanewise-engine").symlink_to(f"{LANEWISE}-engine-llvm-19")
    cluster.start_worker(program="other/lanewise")
    assert client.wait(60) == 0
    assert json.loads(Path("client.out").read_text())["modules"][0]["target"]["llvm_version"] < "20"
    expected = run("compile", BLUR, "--toolchain=llvm-19").stdout
    assert compiling.communicate(timeout=60)[0] == expected


@pytest.mark.parametrize("victim", ["worker", "broker", "broker's store", "server"])
def test_a_batch_survives_the_death_of(victim, cluster):
    worker = cluster.start_worker()
    client = cluster.client("analyze", batch(60), "--format=json")
    wait_for(lambda: finished() >= 3)
    worker.send_signal(signal.SIGSTOP)
    assert finished() < 60
    if victim == "worker":
        kill(worker)
        cluster.start_worker()
    elif victim == "server":
        kill(cluster.server)
        cluster.start_server()
    else:
        kill(cluster.broker)
        cluster.start_broker(wipe=victim != "broker")
    worker.send_signal(signal.SIGCONT)
    expect_embedded_results(client, "batch", 60)
    if victim == "broker's store":
        assert "tasks_queued_again" in {event["event"] for event in events(cluster.server)}


def test_a_worker_drains_on_sigterm(cluster):
    worker = cluster.start_worker()
    client = cluster.client("analyze", *ENDLESS, "--max-task-seconds=2")
    wait_for(lambda: engines_of(worker.pid) and cluster.status()["completed_tasks"] == "1")
    worker.terminate()
    assert worker.wait(60) == 0 and client.wait(60) == 2
    assert "time limit" in Path("client.out").read_text()
    status = cluster.status()
    assert (status["workers"], status["lost_tasks"]) == ([], "0")


def test_cancelling_stops_a_remote_engine(cluster):
    worker = cluster.start_worker()
    client = cluster.client("analyze", *ENDLESS)
    wait_for(lambda: engines_of(worker.pid))
    client.terminate()
    wait_for(lambda: not engines_of(worker.pid))


def test_a_task_that_keeps_killing_workers_fails(cluster):
    client = cluster.client("analyze", *ENDLESS)
    for deaths in range(4):
        worker = cluster.start_worker()
        wait_for(lambda: engines_of(worker.pid) and cluster.status()["completed_tasks"] == "1")
        assert cluster.status()["lost_tasks"] == str(deaths)
        kill(worker)
    cluster.start_worker()
    assert client.wait(60) == 2
    assert "4 workers in a row died" in Path("client.out").read_text()


def test_an_interactive_request_does_not_wait_behind_a_batch(cluster):
    run("submit", batch(300), "--project=p", "--detach", "--server", cluster.address)
    cluster.start_worker()
    wait_for(lambda: finished() > 0)
    run("analyze", BLUR, "--server", cluster.address)
    assert finished() < 300


def test_a_full_queue_pushes_back_and_the_client_tries_again(spawn):
    cluster = Cluster(spawn)
    cluster.start_server("--max-queued-modules=12")
    run("submit", batch(10), "--project=p", "--detach", "--server", cluster.address)
    client = cluster.client("analyze", batch(10, "second", first=10))
    wait_for(lambda: "RESOURCE_EXHAUSTED" in {line.get("code") for line in events(cluster.server)})
    cluster.start_worker()
    assert client.wait(120) == 0
    assert "at most 12" in run("analyze", batch(13), "--server", cluster.address, status=2).stderr


@pytest.fixture
def small_disk():
    disk = Path("disk").resolve()
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk],
                      capture_output=True).returncode != 0:
        pytest.skip("mounting a small file system needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_fails_clearly_and_the_run_finishes_once_there_is_room(small_disk, spawn):
    database = small_disk / "server.db"
    cluster = Cluster(spawn)
    cluster.start_server(database=database)
    client = cluster.client("submit", batch(40), "--project=p")
    client.stderr.readline()
    subprocess.run(["dd", "if=/dev/zero", f"of={small_disk}/filler", "bs=64k"], capture_output=True)
    cluster.start_worker()
    assert client.wait(60) == 3 and "disk is full" in client.stderr.read()

    (small_disk / "filler").unlink()
    wait_for(lambda: finished(database) == 40)
    assert ask("SELECT count(*) FROM function_results", database) == 40
    assert run("check", "--db", database).stdout == "ok\n"


def test_random_kills(cluster):
    """LANEWISE_KILLS=200 is the long version, and LANEWISE_SEED takes another course."""
    chance = random.Random(SEED)
    workers = [cluster.start_worker() for _ in range(2)]
    per_run = 12
    for number in range(KILLS):
        folder = batch(per_run, f"batch/{number:03}", first=number * per_run)
        run("submit", folder, "--project=p", "--detach", "--server", cluster.address)
        time.sleep(chance.random() * 0.2)
        victim = chance.choice(["worker", "worker", "broker", "store", "server"])
        if victim == "worker":
            kill(workers.pop(chance.randrange(2)))
            workers.append(cluster.start_worker())
        elif victim == "server":
            kill(cluster.server)
            cluster.start_server()
        else:
            kill(cluster.broker)
            cluster.start_broker(wipe=victim == "store")

    for done in range(per_run, KILLS * per_run + 1, per_run):
        wait_for(lambda: finished() >= done)
    assert ask("SELECT count(*) FROM v_runs WHERE complete AND failed_modules = 0") == KILLS
    assert ask("SELECT count(*) FROM function_results") == KILLS * per_run
    with closing(sqlite3.connect("server.db")) as connection:
        stored = dict(connection.execute("SELECT function, code_bytes FROM v_functions"))
    assert stored == {function["name"]: function["metrics"]["code_bytes"]
                      for module in report("batch")["modules"] for function in module["functions"]}
    assert run("check", "--db=server.db").stdout == "ok\n"
