"""Who the server answers, and with what."""

import contextlib
import re
import socket
from pathlib import Path

import pytest

from live import PATIENCE
from scene import known_target

pytest_plugins = ["serving"]


def status_with(server, path="/api/info", **headers):
    return server.request(path, headers=headers).status


def test_it_listens_on_loopback_and_checks_the_host(serve):
    server = serve(known_target())
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/", server.url)
    with socket.socket() as other:
        other.bind(("127.0.0.2", server.port))  # refused if the server had every address
    for path in "/", "/viewer.js", "/api/info":
        for host in "localhost:9000", "LOCALHOST", "[::1]:9000":
            assert status_with(server, path, Host=host) == 200
        for host in "other.test", "localhost.other.test", "127.0.0.1.other.test", "other.test@localhost", "":
            assert status_with(server, path, Host=host) == 403


def test_only_its_own_and_the_allowed_origins_may_ask(serve):
    server = serve(known_target(), "--allow-origin", "HTTPS://Tools.test:443/")
    assert status_with(server, Origin=server.url.rstrip("/")) == 200
    for origin in (
        "http://other.test",
        "http://127.0.0.1:1",
        "null",
        "http://tools.test",
        "https://tools.test:1",
    ):
        refused = server.request("/api/info", headers={"Origin": origin})
        assert (refused.status, refused.getheader("Access-Control-Allow-Origin")) == (403, None)
        assert b"--allow-origin" in refused.body

    from_afar = {"Sec-Fetch-Site": "cross-site"}
    allowed = server.request("/api/info", headers={"Origin": "https://tools.test", **from_afar})
    assert (allowed.status, allowed.getheader("Access-Control-Allow-Origin")) == (200, "https://tools.test")
    assert status_with(server, Host="tools.test") == 200
    assert status_with(server, **from_afar) == 403
    assert status_with(server, "/", **from_afar) == 200, "a link to the viewer works"


@pytest.mark.parametrize("options", [("--host", "0.0.0.0"), ("--token", "sesame")])
def test_a_token_guards_the_page_and_the_api(serve, options):
    server = serve(known_target(), *options)
    token = server.credentials["token"]
    assert re.fullmatch("[0-9a-f]{32}" if "--host" in options else "sesame", token)
    for path in "/", "/index.html", "/api/info", "/api/status", "/api/../api/messages":
        assert server.request(path).status == 401
        for wrong in "", token[:-1], token[:-1] + "x", token + "0":
            assert server.request(path, token=wrong).status == 401
        assert server.request(path, token=token).status == 200


def test_every_route_has_the_guards(serve):
    server = serve(known_target(), "--token", "sesame")
    source = (Path(__file__).resolve().parents[2] / "host" / "server" / "api.c").read_text()
    routes = [*re.findall(r'{"(GET|POST)", "(/api/[^"]+)"', source), ("POST", "/api/open")]
    assert {"/api/control", "/api/services", "/api/export", "/api/query"} < {path for _, path in routes}
    for method, path in routes:
        assert server.request(path, method).status == 401
        for header in (
            {"Origin": "http://other.test"},
            {"Host": "other.test"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert server.request(path, method, header, token="sesame").status == 403
        other = "POST" if method == "GET" else "GET"
        assert server.request(path, other, token="sesame").status == 405, "a link must change nothing"


@pytest.mark.parametrize("padding", [0, 40_000])
def test_the_body_of_a_refused_request_is_not_taken_for_another(serve, padding):
    server = serve(known_target())
    inner = b"GET /api/info HTTP/1.1\r\nHost: localhost\r\n\r\n"
    body = b"\r\n" * padding + inner
    head = b"POST /api/control HTTP/1.1\r\nHost: localhost\r\nOrigin: http://other.test\r\n"
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as connection:
        connection.sendall(head + b"Content-Length: %d\r\n\r\n" % len(body))
        answers = connection.recv(1 << 16)
        with contextlib.suppress(ConnectionError):
            connection.sendall(body + b"GET /absent HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            while more := connection.recv(1 << 16):
                answers += more
    assert re.findall(rb"HTTP/1.1 (\d+)", answers) in ([b"403"], [b"403", b"404"])


def test_only_embedded_files_are_served_under_a_strict_policy(serve, tmp_path):
    server = serve(known_target())
    for path in "/app.elf", "/../app.elf", "/%2e%2e/app.elf", f"/{tmp_path}/app.elf", "/api/", "/viewer.js/":
        assert server.request(path).status == 404
    for method in "PUT", "DELETE", "POST":
        assert server.request("/", method).status == 405

    for path, kind in ("/", "text/html"), ("/viewer.js", "javascript"), ("/viewer.css", "text/css"):
        response = server.request(path)
        policy = response.getheader("Content-Security-Policy")
        assert kind in response.getheader("Content-Type")
        assert policy.startswith("default-src 'none';") and "unsafe" not in policy
        assert response.getheader("X-Content-Type-Options") == "nosniff"


def test_a_server_that_cannot_start_says_why(serve, tracewire, tmp_path):
    port = serve(known_target()).port
    for options, status, complaint in [
        (["--port", port], 1, rf"127\.0\.0\.1:{port}\b.*already in use.*--port"),
        (["--allow-origin", "tools.test"], 2, "'tools.test' is not an origin"),
        (["--allow-origin", "http://*.test"], 2, "is not an origin"),
        (["--host", "::1"], 2, "IPv4"),
    ]:
        command = ["view", "app.bin", "--elf", "app.elf", "--no-open", *options]
        assert re.search(complaint, tracewire(*command, status=status, cwd=tmp_path).stderr)
