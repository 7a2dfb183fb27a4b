"""Tokens, roles, projects and TLS."""

import hashlib
import importlib
import os
import re
import socket
import ssl
import subprocess
import sys
import urllib.request
from pathlib import Path

import grpc
import pytest
from cluster import Cluster, events, make_certificate
from conftest import BAD, BLUR, ROOT, report, run, write

READ = {"WatchRun", "Compare", "ListProjects", "ListRuns", "GetRun", "GetFunction", "Query",
        "GetHistory", "ListRegressions", "ListToolchains", "GetStatus", "GetMetrics"}
SUBMIT = {"FindMissingModules", "UploadModules", "Analyze", "Submit", "CancelRun", "Compile",
          "AcceptRegression"}
ADMINISTER = {"DeleteRuns", "CreateToken", "ListTokens", "RevokeToken"}
WORK = {"Heartbeat", "Claim", "Complete"}
ALLOWED = {"reader": READ, "submitter": READ | SUBMIT, "admin": READ | SUBMIT | ADMINISTER,
           "worker": WORK}


@pytest.fixture(scope="module")
def stubs(tmp_path_factory):
    """Made with the docs' command."""
    folder = tmp_path_factory.mktemp("stubs")
    [command] = re.findall(r"^protoc .*?\.proto$", (ROOT / "docs/api.md").read_text(), re.M | re.S)
    subprocess.run(["bash", "-c", command.replace("=stubs", f"={folder}")], cwd=ROOT, check=True)
    sys.path.insert(0, str(folder))
    return folder


class Api:
    def __init__(self, address):
        self.channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        self.methods = {}
        for name in ("service", "worker"):
            module = importlib.import_module(f"lanewise.v1.{name}_pb2")
            for service in module.DESCRIPTOR.services_by_name.values():
                self.methods.update({method.name: method for method in service.methods})

    def call(self, name, secret, /, **fields):
        """The name of the status, and the last response."""
        method = self.methods[name]
        request, response = (
            getattr(importlib.import_module(
                kind.file.name.replace("/", ".").replace(".proto", "_pb2")), kind.name)
            for kind in (method.input_type, method.output_type))
        call = self.channel.unary_stream(f"/{method.containing_service.full_name}/{name}",
                                         request.SerializeToString, response.FromString)
        metadata = [("authorization", f"Bearer {secret}")] if secret else []
        try:
            return "OK", list(call(request(**fields), metadata=metadata, timeout=60))[-1]
        except grpc.RpcError as error:
            return error.code().name, None

    def aimed_at(self, name, project):
        """Fields that make a request about a project, or about its run and its token."""
        fields = self.methods[name].input_type.fields_by_name
        if "project" in fields:
            return {"project": project, **({"role": "ROLE_READER"} if "role" in fields else {})}
        if "batch" in fields:
            return {"batch": {"project": project}}
        return {"id": 1} if "id" in fields else {}


def token(role, *options):
    return run("token", "create", role, "--role", role, "--db=server.db", *options).stdout.strip()


@pytest.fixture
def api(stubs, spawn):
    run("submit", BLUR, "--project=ours", "--db=server.db")
    token("reader", "--project=ours")
    cluster = Cluster(spawn)
    cluster.start_server("-j1")
    return Api(cluster.address)


def test_every_call_with_every_role_and_with_no_token(api):
    assert api.methods.keys() == READ | SUBMIT | ADMINISTER | WORK
    secrets = {role: token(role) for role in ALLOWED}
    for name in api.methods:
        fields = api.aimed_at(name, "ours")
        for secret in ("", "lw_guess"):
            assert api.call(name, secret, **fields)[0] == "UNAUTHENTICATED", name
        for role, secret in secrets.items():
            status = api.call(name, secret, **fields)[0]
            assert status not in ("UNAUTHENTICATED", "UNIMPLEMENTED", "INTERNAL"), (name, role)
            assert (status != "PERMISSION_DENIED") == (name in ALLOWED[role]), (name, role, status)


def test_every_call_with_another_projects_token(api):
    theirs = token("admin", "--project=theirs")
    harmless = {"ListProjects", "ListTokens", "ListToolchains", "GetStatus"}
    for name in api.methods:
        fields = api.aimed_at(name, "ours")
        status, response = api.call(name, theirs, **fields)
        if name in harmless:
            assert status == "OK" and "ours" not in str(response), name
        else:
            assert status == ("NOT_FOUND" if "id" in fields else "PERMISSION_DENIED"), name
            # A project that exists cannot be told from one that does not.
            absent = {"id": 99} if "id" in fields else api.aimed_at(name, "absent")
            assert api.call(name, theirs, **absent)[0] == status, name
    for escalation in ({"role": "ROLE_ADMIN"}, {"role": "ROLE_WORKER", "project": "theirs"}):
        assert api.call("CreateToken", theirs, **escalation)[0] == "PERMISSION_DENIED"


def test_a_project_cannot_probe_for_anothers_modules_or_results(api):
    ours, theirs = (token("submitter", f"--project={name}") for name in ("ours", "theirs"))
    content = BLUR.read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    scratch = api.call("Analyze", ours, batch={"modules": [{"content": content}]})[1].run
    for project in ("theirs", ""):
        missing = api.call("FindMissingModules", theirs, project=project, digests=[digest])[1]
        assert missing.digests == [digest]
        assert api.call("Submit", theirs, project=project,
                        modules=[{"digest": digest}])[0] == "NOT_FOUND"
        done = api.call("Analyze", theirs,
                        batch={"project": project, "modules": [{"content": content}]})[1].run
        assert done.work.reused_functions == 0
    assert api.call("WatchRun", theirs, id=scratch.id)[0] == "NOT_FOUND"
    assert api.call("GetRun", theirs, run={"name": str(scratch.id)})[0] == "NOT_FOUND"
    assert api.call("ListRuns", theirs, project="\nours")[0] == "INVALID_ARGUMENT"


def test_a_project_cannot_spoil_anothers_configuration(api):
    ours, theirs = (token("submitter", f"--project={name}") for name in ("ours", "theirs"))
    lookalike = {"as_llc": True, "mcpu": "gfx1100", "llc_options": ["-global-isel"]}
    for secret, project, content, options in ((theirs, "theirs", b"junk", lookalike),
                                              (ours, "ours", BLUR.read_bytes(),
                                               {"global_isel": True})):
        assert api.call("Analyze", secret, batch={
            "project": project, "modules": [{"content": content, "options": options}]})[0] == "OK"
    found = api.call("Query", ours, project="ours",
                     run={"name": "3", "only": {"global_isel": True}})[1]
    assert found.total_rows == 2


def test_an_admin_for_all_projects_can_cancel_any_scratch_run(api):
    endless = {"content": (BAD / "endless_multiply.ll").read_bytes(), "options": {"mcpu": "gfx900"}}
    started = api.call("Submit", token("submitter", "--project=ours"), modules=[endless])[1]
    assert api.call("CancelRun", token("submitter"), id=started.id)[0] == "NOT_FOUND"
    assert api.call("CancelRun", token("admin"), id=started.id)[1].state == started.STATE_CANCELLED


def test_a_request_with_no_token_is_refused_before_it_is_read(serve):
    token("admin")
    server = serve()
    channel = grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)])
    with pytest.raises(grpc.RpcError) as error:
        channel.unary_unary("/lanewise.v1.Lanewise/Submit")(b"\xff is not a message")
    assert error.value.code().name == "UNAUTHENTICATED"
    assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == b"\x08\x01"

    port = int(server.stderr.readline().rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(b"POST /api/v1/Submit HTTP/1.1\r\nHost: localhost\r\n"
                           b"Content-Type: application/json\r\nContent-Length: 1000\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_tokens_are_hashed_and_revoking_the_last_does_not_open_the_server(serve, monkeypatch):
    secret = token("admin")
    where = ["--server", serve().address]
    assert "LANEWISE_TOKEN" in run("runs", *where, status=3).stderr
    monkeypatch.setenv("LANEWISE_TOKEN", secret)
    assert secret not in run("token", *where, "--format=json").stdout
    assert all(secret[3:].encode() not in file.read_bytes() for file in Path().glob("server.db*"))
    run("token", "revoke", "1", *where)
    assert "revoked" in run("runs", *where, status=3).stderr
    monkeypatch.delenv("LANEWISE_TOKEN")
    run("runs", *where, status=3)


@pytest.mark.parametrize("where", [["--listen=0.0.0.0:0"],
                                   ["--listen=127.0.0.1:0", "--http=[::]:0"]])
def test_the_server_does_not_listen_beyond_loopback_unprotected(where):
    assert "token create" in run("serve", "--db=server.db", *where, status=2).stderr
    token("admin")
    assert "--tls-cert" in run("serve", "--db=server.db", *where, status=2).stderr


def test_a_proxy_in_front_needs_tokens_too():
    assert "token create" in run("serve", "--listen=127.0.0.1:0", "--behind-tls-proxy",
                                 status=2).stderr


def test_tls_for_grpc_http_and_nats(spawn, monkeypatch):
    for name in ("tls", "stranger"):
        make_certificate(name)
    Path("worker.token").write_text(token("worker") + "\r\n")
    monkeypatch.setenv("LANEWISE_TOKEN", token("submitter"))
    cluster = Cluster(spawn, ["--tls", "--tlscert=tls.crt", "--tlskey=tls.key", "--auth=hush"],
                      "tls", ["--tls-ca=tls.crt"])
    cluster.nats = cluster.nats.replace("127.0.0.1", "hush@localhost")
    refused = run("serve", "--listen=127.0.0.1:0", "--nats", cluster.nats, "--nats-ca=stranger.crt",
                  status=3).stderr
    assert "connect to localhost:" in refused and "hush" not in refused
    assert "self-signed certificate" in refused

    cluster.start_server("--tls-cert=tls.crt", "--tls-key=tls.key", "--nats-ca=tls.crt")
    assert cluster.start_worker("--nats-ca=tls.crt").wait(60) == 3, "a submitter is no worker"
    cluster.start_worker("--nats-ca=tls.crt", "--token-file=worker.token")
    where = ["--server", cluster.address]
    assert report(BLUR, *where, "--tls-ca=tls.crt") == report(BLUR)
    for distrust in ([], ["--tls"], ["--tls-ca=stranger.crt"]):
        [error] = run("analyze", BLUR, *where, *distrust, status=3).stderr.splitlines()
        assert "pass --tls-ca" in error
    assert "has no certificate" in run("status", *where, "--tls-ca=tls.key", status=2).stderr

    log = cluster.server.log.read_text()
    assert len(events(cluster.server)) == len(log.splitlines()) - 2
    assert "hush" not in log and os.environ["LANEWISE_TOKEN"] not in log
    trusting = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile="tls.crt"))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), trusting)
    metrics = opener.open(urllib.request.Request(
        re.search(r"dashboard at (https://\S+)", log)[1] + "/metrics",
        headers={"Authorization": f"Bearer {os.environ['LANEWISE_TOKEN']}"})).read().decode()
    assert 'lanewise_calls_total{code="OK",method="Analyze"} 1\n' in metrics
    assert "\nlanewise_workers 1\n" in metrics


def test_the_certificate_that_the_docs_make(serve):
    docs = (ROOT / "docs/service.md").read_text()
    script = re.search(r"```sh\n(openssl req.*?)```", docs, re.S)[1]
    subprocess.run(["bash", "-ec", script], check=True, capture_output=True)
    address = serve("--tls-cert=tls.crt", "--tls-key=tls.key").address
    run("status", "--server", address, "--tls-ca=ca.crt")

    subprocess.run(["openssl", "x509", "-in", "ca.crt", "-key", "tls.key", "-days", "-1",
                    "-out", "old.crt"], check=True, capture_output=True)
    assert "old.crt has expired" in run("serve", "--listen=127.0.0.1:0", "--tls-cert=old.crt",
                                        "--tls-key=tls.key", status=2).stderr


def test_token_files_as_people_save_them(serve):
    secret = token("reader")
    status = ["status", "--server", serve().address, "--token-file"]
    run(*status, write("windows", f"\ufeff{secret}\r\n"))
    assert "empty has no token" in run(*status, write("empty", "\n"), status=2).stderr
    for slip in ([*status, secret], ["status", "--token", secret],
                 ["status", f"--server=nats://{secret[3:]}@127.0.0.1:1"]):
        error = run(*slip, status=2).stderr
        assert "…" in error and secret[3:] not in error


@pytest.mark.parametrize("option", ["--nats-ca", "--nats-creds"])
def test_a_worker_does_not_wait_for_a_file_that_is_missing(spawn, option):
    cluster = Cluster(spawn)
    cluster.start_server()
    worker = cluster.start_worker(option, "nope")
    assert worker.wait(60) == 2 and "cannot read nope" in worker.log.read_text()


def test_the_python_example(stubs, serve):
    output = subprocess.check_output(
        [sys.executable, ROOT / "examples/python/occupancy.py", serve().address, BLUR], text=True,
        env={"PYTHONPATH": stubs})
    assert output == "blur: occupancy 16\nbrighten: occupancy 16\n"
