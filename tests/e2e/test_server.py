"""`lanewise serve`, with clients in other processes."""

import os
import re
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from conftest import (BAD, BLUR, LANEWISE, ROOT, TRIPLE, analyze, engines_of, is_running, kernel,
                      report, run, wait_for, write)


def ask(sql):
    with closing(sqlite3.connect("server.db")) as database:
        return database.execute(sql).fetchone()


def cpu_seconds(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().split()[13]) / os.sysconf("SC_CLK_TCK")


def slow_batch(modules):
    stores = "\n".join(f"store volatile i32 {i}, ptr addrspace(1) %p" for i in range(300))
    for i in range(modules):
        write(f"batch/k{i:02}.ll", TRIPLE + kernel(f"k{i}", stores, '"target-cpu"="gfx900"'))
    return "batch"


def test_remote_and_embedded_results_are_the_same(serve):
    address = serve().address
    assert report(BLUR, "--server", address) == report(BLUR)
    assert report(BLUR, "--server", address)["work"]["compiled_functions"] == 0
    assert run("compile", BLUR, "--server", address).stdout == run("compile", BLUR).stdout
    example = subprocess.check_output([f"{LANEWISE}-example", address, BLUR], text=True)
    assert re.match(r"blur: \d+ VGPRs, occupancy 16\n", example)


def test_messages_over_4_mib(serve):
    comment = "x" * (5 << 20)
    module = write("k.ll", TRIPLE + kernel(body=f'call void asm sideeffect "; {comment}", ""()'))
    for where in ([], ["--server", serve().address]):
        assert comment in analyze(module, "--mcpu=gfx900", *where)["functions"][0]["isa"]
        assert comment in run("compile", module, "--mcpu=gfx900", *where).stdout


def test_a_server_that_is_not_there_exits_with_3(serve):
    server = serve()
    server.terminate()
    assert server.wait(30) == 0
    assert server.address in run("analyze", BLUR, "--server", server.address, status=3).stderr


def test_tls_to_a_server_that_has_none(serve):
    assert "pass --plaintext" in run("status", "--server", serve().address, "--tls",
                                     status=3).stderr


def test_a_port_is_not_shared(serve):
    assert "cannot listen" in run("serve", "--listen", serve().address, status=3).stderr


@pytest.mark.parametrize("address", ["[]:7450", ":7450", "[[::1]]:7450", "localhost", "a:65536",
                                     "http://localhost:7450"])
def test_a_wrong_address_is_an_error(address):
    assert "not an address" in run("analyze", BLUR, "--server", address, status=2).stderr


def test_a_database_has_one_server(serve):
    serve()
    assert "another server" in run("serve", "--db=server.db", "--listen=127.0.0.1:0",
                                   status=3).stderr


def test_a_long_error_reaches_the_client(serve):
    error = run("analyze", BLUR, "--toolchain", "é" * 9000, "--server", serve().address, status=2)
    assert "toolchain" in error.stderr and "…" in error.stderr


def test_two_versions_of_a_module_share_the_work_of_many_engines():
    stores = "\n".join(f"store volatile i32 {i}, ptr addrspace(1) %p" for i in range(1000))
    module = TRIPLE + "".join(kernel(f"k{i}", stores) for i in range(48))
    summary = run("submit", write("a.ll", module), write("b.ll", module + "; Edited."), "-j96",
                  "--mcpu=gfx900", "-O0", "--project=p").stdout
    assert "48 functions compiled, 48 reused" in summary


def test_the_default_address_is_loopback():
    assert "(default: 127.0.0.1:7450)" in run("serve", "--help").stdout


def test_a_killed_engine_costs_only_its_task(serve, spawn):
    server = serve("-j1")
    client = spawn(LANEWISE, "analyze", BAD / "endless_multiply.ll", write("k.ll", kernel()),
                   "--mcpu=gfx900", "--server", server.address)
    [engine] = wait_for(lambda: engines_of(server.pid))
    wait_for(lambda: cpu_seconds(engine) > 0.1)
    status = Path(f"/proc/{engine}/status").read_text()
    assert re.search(r"^Seccomp:\s+2$", status, re.M)
    assert Path(f"/proc/{engine}/environ").read_text() == "GLIBC_TUNABLES=glibc.malloc.hugetlb=1\0"
    assert len(os.listdir(f"/proc/{engine}/fd")) == 4
    os.kill(engine, signal.SIGKILL)
    text = client.communicate(timeout=60)[0]
    assert "SIGKILL" in text and "2 modules" in text and "1 module failed" in text


def test_a_killed_engine_is_not_an_expected_failure(spawn):
    write("t.ll", "; RUN: not llc -mtriple=amdgcn -mcpu=gfx900 %s\n" +
          (BAD / "endless_multiply.ll").read_text())
    client = spawn(LANEWISE, "analyze", "t.ll", "--from-run-lines", "-j1")
    [engine] = wait_for(lambda: engines_of(client.pid))
    wait_for(lambda: cpu_seconds(engine) > 0.1)
    os.kill(engine, signal.SIGKILL)
    assert "SIGKILL" in client.communicate(timeout=60)[0] and client.returncode == 2


@pytest.mark.parametrize("seconds", [0.0002, 0.0005, 0.001, 0.0015, 0.002])
def test_a_client_that_asks_again_while_the_server_shuts_down(seconds, serve, spawn):
    server = serve("-j0")
    client = spawn(LANEWISE, "analyze", BLUR, "--server", server.address)
    client.stderr.readline()
    server.terminate()
    time.sleep(seconds)
    server.send_signal(signal.SIGSTOP)
    time.sleep(0.1)  # The client's first pause.
    server.send_signal(signal.SIGCONT)
    server.wait(30)
    serve(listen=server.address)
    assert client.wait(60) == 0, client.stderr.read()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_restarted_server_finishes_the_batch(how, serve, spawn):
    server = serve("-j1")
    client = spawn(LANEWISE, "analyze", slow_batch(40), "--server", server.address)
    wait_for(lambda: ask("SELECT 1 FROM runs WHERE finished_modules >= 2"))
    engines = engines_of(server.pid)
    server.send_signal(how)
    assert server.wait(30) == (0 if how == signal.SIGTERM else -how)
    wait_for(lambda: not any(map(is_running, engines)))
    assert ask("SELECT finished_modules < 40 FROM runs") == (1,)

    server = serve(listen=server.address)
    output, errors = client.communicate(timeout=60)
    assert output.count("batch/k") == 40 and client.returncode == 0, errors
    resumed = report("batch", "--server", server.address)
    assert resumed["work"]["compiled_functions"] == 0
    assert resumed["modules"] == report("batch")["modules"]
    assert ask("SELECT count(*) FROM function_results") == (40,)
    assert ask("PRAGMA integrity_check") == ("ok",)


def test_a_client_that_dies_frees_its_engine(serve, spawn):
    server = serve()
    client = spawn(LANEWISE, "analyze", BAD / "endless_multiply.ll", "--mcpu=gfx900",
                   "--server", server.address)
    wait_for(lambda: engines_of(server.pid))
    client.kill()
    wait_for(lambda: not engines_of(server.pid))


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
def test_the_grpcurl_examples_in_the_docs(serve):
    docs = (ROOT / "docs/api.md").read_text()
    section = docs.partition("## With grpcurl")[2].partition("\n## ")[0]
    script = "\n".join(re.findall(r"```sh\n(.*?)```", section, re.S))
    output = subprocess.check_output(
        ["bash", "-euo", "pipefail", "-c", script.replace("localhost:7450", serve().address)],
        cwd=ROOT, text=True)
    assert "lanewise.v1.Lanewise" in output and '"SERVING"' in output
    assert "s_endpgm" in output and output.count('"name": "brighten"') == 2
