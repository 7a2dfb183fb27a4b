"""The files in deploy/: checked by their own tools, and their commands run natively on loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
import yaml
from cluster import logged, make_certificate
from conftest import BLUR, LANEWISE, ROOT, report, run, wait_for, write

DEPLOY = ROOT / "deploy"


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


def compose_commands():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    return {name: service["command"] for name, service in services.items()}


def kubernetes_commands():
    return {container["name"]: container["args"]
            for file in (DEPLOY / "kubernetes").iterdir()
            for resource in yaml.safe_load_all(file.read_text()) if "template" in resource["spec"]
            for container in resource["spec"]["template"]["spec"]["containers"]}


@pytest.mark.parametrize("commands", [compose_commands, kubernetes_commands])
def test_the_containers_commands_make_a_working_service(commands, spawn, monkeypatch):
    make_certificate("tls")
    shutil.copy("tls.crt", "ca.crt")
    for role in ("worker", "submitter"):
        write(f"{role}.token",
              run("token", "create", role, "--role", role, "--db=lanewise.db").stdout)
    native = {r"/run/secrets/|/var/lib/lanewise/": "", r"0\.0\.0\.0:\d+": "127.0.0.1:0",
              r"\$.NATS_TOKEN.*": "hush", r"\$.PUBLIC_URL.*": "https://localhost", "=8222": "=-1"}

    def start(program, name, *more):
        words = commands()[name]
        for pattern, replacement in native.items():
            words = [re.sub(pattern, replacement, word) for word in words]
        return logged(spawn, program, *words, *more)

    def announced(process, pattern):
        return wait_for(lambda: re.search(pattern, process.log.read_text(), re.S))[1]

    broker = start("/usr/sbin/nats-server", "nats", "-a", "127.0.0.1", "-p", "-1", "-sd", "store")
    port = announced(broker, r"client connections on \S+:(\d+).*Server is ready")
    monkeypatch.setenv("LANEWISE_NATS", f"tls://hush@localhost:{port}")
    native["server:7450"] = announced(start(LANEWISE, "server"), r"listening on (\S+)")
    start(LANEWISE, "worker")
    assert report(BLUR, "--server", native["server:7450"], "--tls-ca=ca.crt",
                  "--token-file=submitter.token") == report(BLUR)


def test_the_init_container_makes_the_first_tokens_once():
    server = next(yaml.safe_load_all((DEPLOY / "kubernetes/server.yaml").read_text()))
    [init] = server["spec"]["template"]["spec"]["initContainers"]
    for _ in range(2):
        subprocess.run(init["command"] + init["args"], check=True,
                       env={"PATH": f"{Path(LANEWISE).parent}:{os.defpath}"})
    tokens = json.loads(run("token", "--db=lanewise.db", "--format=json").stdout)["tokens"]
    assert sorted(token["role"] for token in tokens) == ["ROLE_ADMIN", "ROLE_WORKER"]
    assert Path("worker.token").read_text().startswith("lw_")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def kubectl(spawn):
    """Calls a real API server. It has no nodes, so it admits resources and runs nothing."""
    make_certificate("api")
    write("tokens.csv", "hush,admin,1,system:masters")
    store, port = f"http://127.0.0.1:{free_port()}", free_port()
    logged(spawn, "etcd", f"--listen-client-urls={store}", f"--advertise-client-urls={store}",
           "--listen-peer-urls=http://127.0.0.1:0")
    logged(spawn, "kube-apiserver", f"--etcd-servers={store}", f"--secure-port={port}",
           "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
           "--endpoint-reconciler-type=none", "--token-auth-file=tokens.csv",
           "--tls-cert-file=api.crt", "--tls-private-key-file=api.key",
           "--service-account-issuer=test", "--service-account-key-file=api.crt",
           "--service-account-signing-key-file=api.key", "--service-cluster-ip-range=10.0.0.0/24")

    def call(*arguments):
        return subprocess.run(["kubectl", "--kubeconfig=/dev/null", "--cache-dir=cache",
                               f"--server=https://127.0.0.1:{port}", "--token=hush",
                               "--certificate-authority=api.crt", "--warnings-as-errors",
                               *arguments], capture_output=True, text=True)

    wait_for(lambda: time.sleep(0.5) or call("get", "namespace", "default").returncode == 0)
    return call


@needs("etcd")
@needs("kube-apiserver")
@needs("kubectl")
def test_kubernetes_admits_the_manifests_under_its_strictest_policy(kubectl):
    policy = "pod-security.kubernetes.io/warn=restricted"
    assert kubectl("label", "namespace", "default", policy).returncode == 0
    worker = (DEPLOY / "kubernetes/worker.yaml").read_text()

    def complaint(right, wrong):
        changed = write("changed.yaml", worker.replace(right, wrong))
        return kubectl("apply", "--dry-run=server", "-f", changed).stderr

    assert "unknown field" in complaint("maxReplicas", "maxReplica")
    wait_for(lambda: "PodSecurity" in complaint("runAsNonRoot: true", "runAsNonRoot: false"))
    applied = kubectl("apply", "-f", DEPLOY / "kubernetes")
    assert (applied.stderr, applied.stdout.count(" created\n")) == ("", 6)


@needs("docker-compose")
def test_compose_accepts_its_file():
    subprocess.run(["docker-compose", "-f", DEPLOY / "compose.yaml", "config", "--quiet"],
                   env={**os.environ, "NATS_TOKEN": "hush", "PUBLIC_URL": "https://localhost"},
                   check=True)


@needs("systemd-analyze")
@pytest.mark.parametrize("unit", ["lanewise-server.service", "lanewise-worker.service"])
def test_systemd_accepts_its_units(unit):
    write(unit, (DEPLOY / "systemd" / unit).read_text().replace("/usr/bin/lanewise", LANEWISE))
    done = subprocess.run(["systemd-analyze", "verify", Path(unit).resolve()], capture_output=True,
                          text=True, check=True)
    assert unit not in done.stderr


@needs("actionlint")
def test_actionlint_accepts_the_workflow():
    subprocess.run(["actionlint", DEPLOY / "ci/github-actions.yml"], check=True)
