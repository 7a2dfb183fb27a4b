"""The HTTP side of `lanewise serve`: the gateway, its guards, and outlines through it."""

import base64
import http.client
import json
import re
import socket
import subprocess
from contextlib import closing

import pytest
from conftest import BAD, BLUR, ROOT, engines_of, run, wait_for

JSON = {"Content-Type": "application/json"}


class Site:
    def __init__(self, server):
        self.server = server
        self.notice = server.stderr.readline()
        self.address = re.search(r"127\.0\.0\.1:\d+$", self.notice)[0]

    def request(self, method, path, body=None, headers={}):
        with closing(http.client.HTTPConnection(self.address, timeout=60)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.text = response.read().decode(errors="replace")
            return response

    def post(self, method, body="{}", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.request("POST", f"/api/v1/{method}", body, {**JSON, **headers})

    def call(self, method, **request):
        response = self.post(method, json.dumps(request))
        assert response.status == 200, response.text
        return [json.loads(line) for line in response.text.splitlines()]

    def connect(self):
        host, port = self.address.split(":")
        return socket.create_connection((host, int(port)), timeout=60)


@pytest.fixture
def site(serve):
    return Site(serve())


def batch(path, **options):
    content = base64.b64encode(path.read_bytes()).decode()
    return {"modules": [{"name": path.name, "content": content, "options": options}]}


def test_the_curl_examples_in_the_docs(site):
    section = (ROOT / "docs/dashboard.md").read_text().partition("## The HTTP gateway")[2]
    script = "\n".join(re.findall(r"```sh\n(.*?)```", section.partition("\n## ")[0], re.S))
    output = subprocess.check_output(
        ["bash", "-euo", "pipefail", "-c", script.replace("127.0.0.1:7451", site.address)],
        cwd=ROOT, text=True)
    projects, first, module, last = map(json.loads, output.splitlines())
    assert projects == {"projects": []}
    assert last["run"]["url"] == f"http://{site.address}/#/run?project=&run={first['run']['id']}"
    assert module["finished"]["module"]["functions"][0]["metrics"]["occupancy"] == 16


@pytest.mark.parametrize("method, body, status, code", [
    ("Nothing", "{}", 404, "NOT_FOUND"),
    ("GetRun", '{"project": "none"}', 404, "NOT_FOUND"),
    ("WatchRun", '{"id": 7}', 404, "NOT_FOUND"),
    ("GetRun", '{"porject": "p"}', 400, "INVALID_ARGUMENT"),
    ("GetRun", b'{"\xff', 400, "INVALID_ARGUMENT"),
    pytest.param("GetRun", '{"run":' * 100_000, 400, "INVALID_ARGUMENT", id="deep"),
])
def test_errors_are_json_with_a_status(site, method, body, status, code):
    response = site.post(method, body)
    assert (response.status, json.loads(response.text)["error"]["code"]) == (status, code)


def test_a_binary_body_that_is_no_message_is_the_callers_fault(site):
    response = site.post("GetRun", b"\xff", Content_Type="application/x-protobuf")
    assert response.status == 400 and "GetRunRequest" in response.text


def test_only_known_hosts_are_served(site):
    def status(host):
        return site.request("GET", "/", headers={"Host": host}).status

    for host in [site.address, "localhost:8000", "LOCALHOST", "[::1]:7451", "[::1]"]:
        assert status(host) == 200, host
    for host in ["evil.example", "localhost.evil.example:7451", "127.0.0.1.evil.example", "",
                 "192.0.2.1", "localhost:80@evil.example"]:
        assert status(host) == 403, host


def test_other_sites_cannot_write(site):
    assert site.post("ListProjects", Origin=f"http://{site.address}").status == 200
    for origin in ["http://evil.example", "null", "http://127.0.0.1:1", f"https://{site.address}"]:
        assert site.post("ListProjects", Origin=origin).status == 403, origin
    assert site.post("ListProjects", Sec_Fetch_Site="same-site").status == 403
    assert site.post("ListProjects", Content_Type="text/plain").status == 415
    assert site.request("GET", "/api/v1/DeleteRuns").status == 405
    asked = site.request("OPTIONS", "/api/v1/Submit", headers={"Origin": "http://evil.example"})
    assert asked.status == 403 and not asked.getheader("Access-Control-Allow-Origin")


def test_a_public_url_is_a_known_host_and_goes_into_links(serve):
    site = Site(serve("--public-url", "https://GPU.example:443/lanewise/"))
    assert site.post("ListProjects", Host="gpu.example", Origin="https://gpu.example").status == 200
    assert site.post("ListProjects", Origin="https://gpu.example").status == 200
    assert site.post("ListProjects", Origin="http://gpu.example").status == 403
    [submitted] = site.call("Submit", **batch(BLUR))
    assert submitted["url"].startswith("https://GPU.example:443/lanewise/#/run?")
    refused = run("serve", "--listen", "127.0.0.1:0", "--public-url", "gpu.example", status=2)
    assert "not a public URL" in refused.stderr


def test_files_are_confined_and_cached(site):
    page = site.request("GET", "/?ignored")
    policy = page.getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert site.request("GET", "/", headers={"If-None-Match": page.getheader("ETag")}).status == 304
    assert site.request("HEAD", "/app.js").status == 200
    assert site.request("GET", "/../../etc/passwd").status == 404
    assert "react-dom" in site.request("GET", "/licenses.txt").text


def test_a_token_is_passed_on(site):
    [token] = site.call("CreateToken", role="ROLE_ADMIN")
    assert site.request("GET", "/healthz").text == "ok\n"
    for secret, status in [("", 401), ("wrong", 401), ("caf\xe9", 401), (token["secret"], 200)]:
        assert site.post("ListProjects", Authorization=f"Bearer {secret}").status == status, secret
        metrics = site.request("GET", "/metrics", headers={"Authorization": f"Bearer {secret}"})
        assert metrics.status == status, secret
    assert "# TYPE lanewise_" in metrics.text


@pytest.mark.parametrize("rest, status", [
    pytest.param(b"Content-Length: 999999999999\r\n\r\n", b"413", id="long body"),
    pytest.param(b"X: " + b"x" * 100_000 + b"\r\n\r\n", b"431", id="long header"),
    pytest.param(b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n{}", b"400", id="two lengths"),
    pytest.param(b"Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n", b"200", id="chunks"),
    pytest.param(b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", b"400", id="bad chunk"),
])
def test_odd_requests_get_an_answer(site, rest, status):
    with site.connect() as connection:
        connection.sendall(b"POST /api/v1/ListProjects HTTP/1.1\r\nHost: localhost\r\n"
                           b"Content-Type: application/json\r\n" + rest)
        assert connection.recv(100).split()[1] == status


def test_a_client_that_leaves_frees_its_engine(site):
    with closing(http.client.HTTPConnection(site.address)) as connection:
        body = json.dumps({"batch": batch(BAD / "endless_multiply.ll", mcpu="gfx900")})
        connection.request("POST", "/api/v1/Analyze", body, JSON)
        wait_for(lambda: engines_of(site.server.pid))
    wait_for(lambda: not engines_of(site.server.pid))


def test_an_open_connection_does_not_delay_stopping(site):
    with site.connect():
        site.server.terminate()
        assert site.server.wait(10) == 0


def test_the_port_is_not_shared(site):
    refused = run("serve", "--listen", "127.0.0.1:0", "--http", site.address, status=3)
    assert "--http" in refused.stderr


@pytest.mark.parametrize("global_isel", [False, True])
def test_an_outline_links_the_stored_isa_to_values(site, global_isel):
    events = site.call("Analyze", batch=batch(BLUR, global_isel=global_isel))
    stored = events[1]["finished"]["module"]["functions"][0]
    assert "outline" not in stored
    [answer] = site.call("GetFunction", run={"name": events[0]["run"]["id"]},
                         id={"function": "blur"}, with_outline=True)
    [function] = answer["module"]["functions"]
    outline = function.pop("outline")
    assert function == stored

    blocks = outline["blocks"]
    assert [block["successors"] for block in blocks] == [[1, 2], [2], [3], [3, 4], []]
    assert [block["joined_branches"] for block in blocks] == [[], [], [0], [], []]
    assert [block.get("cycle_header") for block in blocks] == [None, None, None, 3, None]

    names = {each["link"]: function["values"][each["value"]]["name"] if "value" in each
             else each.get("text", "br").split()[0]
             for each in outline["arguments"] + sum((b["instructions"] for b in blocks), [])}
    lines = list(zip(function["isa"].splitlines(), outline["isa_links"], strict=True))

    def sources(mnemonic):
        return {names.get(link) for line, link in lines if line.strip().startswith(mnemonic)}

    assert sources("global_load") == {"%weight", "%pixel"}
    assert sources("global_store") == {"store"}
    assert sources(("v_fmac", "v_dual_fmac")) == {"%total"}
    assert sources("s_load") <= {"%src", "%dst", "%weights", "%taps", None}
    assert sources(".LBB") == {None}
