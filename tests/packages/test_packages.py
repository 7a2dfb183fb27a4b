"""The Debian packages and the library, used from outside the checkout: `./dev test-packages`."""

import json
import re
import shutil
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def output(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def unpack(pattern, folder):
    [package] = ROOT.glob(pattern)
    output("dpkg-deb", "--extract", package, folder)
    return folder / "usr", output("dpkg-deb", "--field", package, "Depends")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return unpack("build/lanewise_*.deb", tmp_path_factory.mktemp("full"))[0]


@pytest.fixture(scope="module")
def blur(prefix):
    return prefix / "share/doc/lanewise/examples/blur.ll"


@pytest.fixture
def server(prefix, tmp_path):
    command = [prefix / "bin/lanewise", "serve", "--db", tmp_path / "server.db",
               "--listen=127.0.0.1:0", "--http=127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as process:
        lines = process.stderr.readline() + process.stderr.readline()
        process.address = re.search(r"listening on (\S+)", lines)[1]
        process.url = re.search(r"dashboard at (\S+)", lines)[1]
        yield process
        process.terminate()


def occupancies(program, *arguments):
    [module] = json.loads(output(program, "analyze", "--format=json", *arguments))["modules"]
    return [function["metrics"]["occupancy"] for function in module["functions"]]


def test_the_package_analyses_and_serves_the_dashboard(prefix, blur, server, tmp_path):
    assert occupancies(prefix / "bin/lanewise", blur, "--db", tmp_path / "own.db") == [16, 16]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    script = re.search(r'<script[^>]* src="([^"]+)"', opener.open(server.url).read().decode())[1]
    assert "javascript" in opener.open(urllib.parse.urljoin(server.url, script)).getheader(
        "Content-Type")


def test_the_client_package_needs_a_server_and_no_llvm(blur, server, tmp_path):
    client, depends = unpack("build-client/lanewise-client_*.deb", tmp_path / "client")
    assert "llvm" not in depends and not (client / "bin/lanewise-engine").exists()
    assert occupancies(client / "bin/lanewise", blur, "--server", server.address) == [16, 16]
    alone = subprocess.run([client / "bin/lanewise", "analyze", blur], capture_output=True,
                           text=True)
    assert alone.returncode != 0 and "--server" in alone.stderr


@pytest.mark.parametrize("way", ["find_package", "FetchContent"])
def test_an_outside_project_uses_the_library(way, prefix, blur, server, tmp_path):
    commit = output("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    options = ([f"-DCMAKE_PREFIX_PATH={prefix}"] if way == "find_package" else
               [f"-DLANEWISE_GIT={ROOT.as_uri()}", f"-DLANEWISE_TAG={commit}"])
    source, build = shutil.copytree(ROOT / "examples/client", tmp_path / "source"), tmp_path / "out"
    output("cmake", "-S", source, "-B", build, "-G", "Ninja", *options)
    output("cmake", "--build", build)
    assert re.fullmatch(r"blur: \d+ VGPRs, occupancy 16\nbrighten: \d+ VGPRs, occupancy 16\n",
                        output(build / "lanewise-example", server.address, blur))
