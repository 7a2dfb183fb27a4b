"""A broker, a server and workers, as real processes on loopback that a test can kill."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from conftest import LANEWISE, run, wait_for


def logged(spawn, *command, **options):
    log = Path(f"{len(list(Path().glob('*.log'))) + 1}.log")
    with log.open("w") as file:
        process = spawn(*command, stdout=file, stderr=file, **options)
    process.log = log
    return process


def start_broker(spawn, port, *options):
    broker = logged(spawn, "/usr/sbin/nats-server", "-a", "127.0.0.1", "-p", port, *options)
    ready = r"client connections on \S+:(\d+).*Server is ready"
    return broker, wait_for(lambda: re.search(ready, broker.log.read_text(), re.S))[1]


class Cluster:
    def __init__(self, spawn, broker_options=(), scheme="nats", client_options=()):
        self.spawn = spawn
        self.broker_options, self.scheme = list(broker_options), scheme
        self.client_options = list(client_options)
        self.broker_port = -1
        self.address = "127.0.0.1:0"
        self.start_broker()

    def start_broker(self, wipe=False):
        if wipe:
            shutil.rmtree("jetstream")
        self.broker, self.broker_port = start_broker(self.spawn, self.broker_port, "-js", "-sd",
                                                     "jetstream", *self.broker_options)
        self.nats = f"{self.scheme}://127.0.0.1:{self.broker_port}"

    def start_server(self, *options, database="server.db"):
        self.server = logged(self.spawn, LANEWISE, "serve", "-j0", "--db", database, "--listen",
                             self.address, "--http=127.0.0.1:0", "--nats", self.nats, *options)
        self.address = wait_for(
            lambda: re.search(r"listening on (\S+)", self.server.log.read_text()))[1]

    def start_worker(self, *options, program=LANEWISE, **popen):
        return logged(self.spawn, program, "worker", "-j1", "--server", self.address,
                      "--nats", self.nats, *self.client_options, *options, **popen)

    def client(self, *arguments):
        with open("client.out", "w") as output:
            return self.spawn(LANEWISE, *arguments, "--server", self.address, *self.client_options,
                              stdout=output)

    def status(self):
        return json.loads(run("status", "--server", self.address, "--format=json",
                              *self.client_options).stdout)


def kill(process):
    process.kill()
    process.wait()


def events(process):
    return [json.loads(line) for line in process.log.read_text().splitlines()
            if line.startswith("{")]


def make_certificate(name):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-days", "2", "-subj", "/CN=localhost",
                    "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1",
                    "-keyout", f"{name}.key", "-out", f"{name}.crt"],
                   check=True, capture_output=True)
