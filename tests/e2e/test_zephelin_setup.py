"""The flags and variables of `tracewire zephelin`, and the pages that it serves."""

import http.client
import shutil

import pytest
import requests
import websocket

from live import PATIENCE, reserved_port, until
from zephelin_peers import FREE_PORTS, TAG, backend, environment, scopes

__all__ = ["backend"]


def bt_port(server):
    return int(server.client().succeed("trace.connect")["message"].split()[-1].rstrip("."))


def model_count(server):
    return len(server.viewer().succeed("trace.metadata")["data"]["events"])


def test_a_flag_beats_a_variable_which_beats_the_file(backend, corpus, tmp_path):
    shutil.copy(corpus / "zephelin/models/sine.tflite", tmp_path / "a #1.tflite")
    shutil.copy(corpus / "zephelin/models/magic-wand.tflite", tmp_path / "b.tflite")
    assert bt_port(backend()) == 42674
    lines = [
        "zephelin_tcp_port=0",
        "# a comment",
        "",
        "export ZEPHELIN_BACKEND_PORT = '0'",
        "ZEPHELIN_BT_PORT=11 # eleven",
        "SECOND=b",
        'ZEPHELIN_TFLM_MODEL_PATHS="a #1.tflite, ${SECOND}.tflite,"',
        "ZEPHELIN_FRONTEND_DIR=",
    ]
    (tmp_path / ".env").write_text("\n".join(lines), encoding="utf-8-sig", newline="\r\n")
    server = backend(ports=[])
    assert server.told["tcp_port"] != 5000
    assert (bt_port(server), model_count(server)) == (11, 2)
    server = backend(ZEPHELIN_BT_PORT="12", ZEPHELIN_TFLM_MODEL_PATHS="")
    assert (bt_port(server), model_count(server)) == (12, 0)
    server = backend("--bt-port", 1, "--bt-port=13", "--tflm-model-paths", "b.tflite", ZEPHELIN_BT_PORT="x")
    assert (bt_port(server), model_count(server)) == (13, 1)


def test_the_patterns_come_from_flags_or_variables(backend, corpus):
    def first_operator(*flags, **variables):
        server = backend(
            "--tvm-model-paths", corpus / "zephelin/models/magic-wand-graph.json", *flags, **variables
        )
        return server.viewer().succeed("trace.metadata")["data"]["events"][0]["args"]["ops"][0]["op_name"]

    name = first_operator()
    assert first_operator("--tvm-model-op-remove-prefix", "") == "tvmgen_default_" + name
    variables = {"ZEPHELIN_TVM_DEFAULT_OP_PREFIX_RE": "^.{1,7}", "ZEPHELIN_TVM_DEFAULT_OP_SUFFIX_RE": ".$"}
    assert first_operator(**variables) == "default_" + name[:-1]


def test_unknown_words_are_ignored_and_verbosity_is_kept(backend):
    told = {}
    for level in ["debug", "WARNING", "CRITICAL"]:
        server = backend("server/run_backend.py", "--backend", "--colour=blue", "--verbosity", level)
        server.viewer("reset")
        if level == "debug":
            server.run.err.wait_for("trace.reset")
        server.stop()
        told[level] = server.run.err.text
    assert "listening on" in told["debug"]
    assert told["WARNING"].count("no such option; it is ignored") == len(told["WARNING"].splitlines()) == 3
    assert told["CRITICAL"] == ""


@pytest.mark.parametrize(
    ("flags", "status", "text"),
    [
        (["--backend-port", 70000], 2, "--backend-port 70000: must be a number up to 65535"),
        (["--tflm-model-paths", "--json"], 2, "--tflm-model-paths needs a value"),
        (["--verbosity", "LOUD"], 2, "must be DEBUG, INFO"),
        (["--mock-playback-speed", -1], 2, "must be a number above 0"),
        (["--tflm-model-paths", "absent.tflite"], 1, "absent.tflite"),
        (["--frontend-directory", "absent"], 1, "absent: cannot serve the folder"),
        (["--frontend-directory", "."], 1, "holds no index.html"),
        (["--mock-trace-file", "cut.json"], 1, "the text breaks off in an event"),
        (["--mock-trace-file", "nan.json"], 1, "byte 24: this event is not JSON"),
    ],
)
def test_a_bad_setup_is_named(tracewire, corpus, tmp_path, flags, status, text):
    (tmp_path / "cut.json").write_text('[{"ph": "B", "ts": 1}, {"ph"')
    (tmp_path / "nan.json").write_text('[{"ph": "B", "ts": 1}, \n{"ph": "C", "ts": 2, "args": {"x": NaN}}]')
    words = ["--metadata", corpus / "zephelin/live/metadata", *FREE_PORTS, *flags]
    assert text in tracewire("zephelin", *words, status=status, cwd=tmp_path, env=environment()).stderr
    assert {path.name for path in tmp_path.iterdir()} == {"cut.json", "nan.json"}


def test_a_busy_port_is_named(tracewire, corpus, tmp_path):
    metadata = corpus / "zephelin/live/metadata"
    with reserved_port() as busy:
        busy.listen()
        for flag, text in [("--backend-port", "another --backend-port"), ("--tcp-server-port", "listen")]:
            words = ["--metadata", metadata, *FREE_PORTS, flag, busy.getsockname()[1]]
            assert text in tracewire("zephelin", *words, status=1, cwd=tmp_path, env=environment()).stderr


def test_the_metadata_is_found_as_zephelin_finds_it(backend, tracewire, corpus, tmp_path):
    refusal = tracewire("zephelin", *FREE_PORTS, status=1, cwd=tmp_path, env=environment())
    assert "ZEPHYR_BASE" in refusal.stderr

    text = (corpus / "zephelin/live/metadata").read_text()
    cut = text.rindex("event {", 0, text.index("zpl_scope_enter"))
    for path, part in [("zephyr/subsys/tracing/ctf/tsdl/metadata", text[:cut]), ("zpl/metadata", text[cut:])]:
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(part)
    server = backend(metadata=(), ZEPHYR_BASE=str(tmp_path / "zephyr"))
    server.send(TAG, scopes(1))
    assert server.viewer("collect").events()[0]["name"] == "SCOPE::work"


def write_files(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


@pytest.mark.parametrize("build", ["none", "without Zephelin", "of the instrumentation"])
def test_a_workspace_is_enough_whatever_was_built_last(backend, corpus, tmp_path, build):
    text = (corpus / "zephelin/live/metadata").read_text()
    cut = text.rindex("stream {")
    builds = {
        "without Zephelin": {"build/zephyr_modules.txt": f'"cmsis":"{tmp_path}":"{tmp_path}"\n'},
        "of the instrumentation": {
            "build/ctf_metadata": (corpus / "zephelin/instrumentation-uart/metadata").read_text()
        },
    }
    parts = {"zephyr/subsys/tracing/ctf/tsdl/metadata": text[:cut], "zephelin/zpl/metadata": text[cut:]}
    write_files(tmp_path, parts | builds.get(build, {}))
    server = backend(metadata=())
    server.send(TAG, scopes(1))
    assert [event["name"] for event in server.viewer("collect").events()] == ["SCOPE::work"] * 2
    assert "none of Zephelin's events" not in server.run.err.text


def test_metadata_without_zephelin_is_a_warning(backend, corpus, tmp_path):
    text = (corpus / "zephelin/live/metadata").read_text()
    write_files(tmp_path, {"zephyr/subsys/tracing/ctf/tsdl/metadata": text[: text.rindex("stream {")]})
    backend(metadata=()).run.err.wait_for("none of Zephelin's events.*zpl/metadata")


def test_our_viewer_is_served_live(backend):
    server = backend()
    assert "Tracewire" in requests.get(server.url, timeout=PATIENCE).text
    server.send(TAG, scopes(3))
    until(lambda: requests.get(f"{server.url}api/info", timeout=PATIENCE).json()["events"] == 6)


def test_the_frontend_directory_cannot_be_left(backend, tmp_path):
    pages = tmp_path / "dist"
    for name in ["dist/index.html", "dist/assets/a b.js", "dist/sub/index.html", "dist-private/index.html"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (pages / "empty.css").touch()
    (pages / "inside.js").symlink_to("assets/a b.js")
    (pages / "outside").symlink_to("../dist-private")
    (pages / "assets/index.html").symlink_to(tmp_path / "dist-private/index.html")
    server = backend("--frontend-directory", "dist")

    def get(path):
        connection = http.client.HTTPConnection(server.address, timeout=PATIENCE)
        connection.request("GET", path)
        answer = connection.getresponse()
        result = answer.status, answer.read().decode(), answer.headers["Content-Type"]
        connection.close()
        return result

    assert get("/?view=1") == (200, "dist/index.html", "text/html")
    assert get("/sub/")[1] == "dist/sub/index.html"
    assert get("/empty.css") == (200, "", "text/css")
    assert get("/assets/a%20b.js") == get("/inside.js")
    assert "javascript" in get("/inside.js")[2]
    for path in ["/outside/", "/outside/index.html", "/assets/", "/../dist-private", "/%2e%2e/dist-private"]:
        assert get(path)[0] == 404, path
    assert get(f"/{tmp_path}/dist-private/index.html")[0] == 404


def test_a_page_that_was_opened_with_the_token_may_connect(backend, tmp_path):
    (tmp_path / "index.html").write_text("page")
    server = backend("--token", "a b;c", "--frontend-directory", tmp_path)
    assert requests.get(f"http://{server.address}/", timeout=PATIENCE).status_code == 401
    for cookie in [None, "tracewire-token=wrong"]:
        with pytest.raises(websocket.WebSocketBadStatusException, match="401"):
            server.websocket(cookie=cookie)
    server.joined(cookie=requests.get(server.url, timeout=PATIENCE).headers["Set-Cookie"].split(";")[0])
    server.viewer()  # The address that was printed has the token in it.
