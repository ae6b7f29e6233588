"""Files that a viewer sends to the server, and dropping them on the page."""

import json
import socket

import pytest
from playwright.sync_api import expect

from live import PATIENCE, until
from scene import US, known_target
from wire import Target

pytest_plugins = ["serving", "browsing"]

TEF = json.dumps([{"ph": "X", "name": "work", "pid": 1, "tid": 1, "ts": 0, "dur": 5}]).encode()


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """The server must leave nothing there."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert list(folder.glob("tracewire*")) == []


def body_of(files):
    listed = [{"name": name, "size": len(data)} for name, data in files.items()]
    return json.dumps(listed).encode() + b"\n" + b"".join(files.values())


def send(server, files, status=200, headers=None, **params):
    body = files if isinstance(files, bytes) else body_of(files)
    response = server.request("/api/open", "POST", headers, body, **params)
    assert response.status == status, response.body
    return json.loads(response.body).get("trace" if status == 200 else "error")


def test_each_format_opens_as_it_does_on_the_command_line(serve, tracewire, corpus, tmp_path):
    server = serve(known_target())
    ctf = corpus / "zephyr" / "philosophers-4.3" / "trace"
    psf, tracy = corpus / "percepio" / "freertos_stream.psf", corpus / "tracy" / "features" / "p82.client.bin"
    native = [tmp_path / "app.bin", "--elf", tmp_path / "app.elf"]
    tracewire("convert", *native, "-o", tmp_path / "saved.twt")
    for files, operands in (
        ({"app.elf": native[2], "app.bin": native[0]}, native),
        ({"saved.twt": tmp_path / "saved.twt", "app.elf": native[2]}, native),
        ({path.name: path for path in ctf.iterdir()}, [ctf]),
        ({f"my trace/{path.name}": path for path in ctf.iterdir()}, [ctf]),
        ({"listen:0": psf}, [psf]),
        ({"--force": tracy}, [tracy]),
        ({"-": psf}, [psf]),
    ):
        trace = send(server, {name: path.read_bytes() for name, path in files.items()})
        expected = json.loads(tracewire("stats", *operands, "--json").stdout)
        assert server.api("stats", trace=trace, exact=1)["zones"] == expected["zones"]
        events = json.loads(tracewire("info", *operands, "--json").stdout)["events"]
        assert server.api("status", trace=trace)["events"] == events > 0
    assert server.api("status")["title"] == "app.bin"


def test_what_cannot_be_opened_is_refused_with_its_cause(serve, tracewire, corpus, tmp_path):
    server = serve(known_target())
    tracewire("convert", tmp_path / "app.bin", "-o", tmp_path / "a.twt")
    stream, elf, saved = ((tmp_path / name).read_bytes() for name in ("app.bin", "app.elf", "a.twt"))
    ctf = {path.name: path.read_bytes() for path in corpus.glob("zephyr/philosophers-4.3/trace/*")}
    other = Target().write_elf(tmp_path / "other.elf").read_bytes()
    for files, cause in (
        ({"notes.txt": b"shopping list\n" * 9}, "notes.txt: "),
        ({"empty": b""}, "empty: is empty"),
        ({"app.elf": elf}, "give the trace together with it"),
        ({"app.bin": stream, "other.elf": other}, "other.elf"),
        ({"app.bin": stream, "app.elf": elf, "other.elf": other}, "--elf is given twice"),
        ({"a.twt": saved, "b.json": TEF}, "a.twt: is a .twt, which cannot be combined"),
        ({**ctf, "a.json": TEF}, "a.json: is no CTF stream"),
        ({**ctf, "a.twt": saved}, "a.twt: is no CTF stream"),
        ({**ctf, "app.bin": stream}, "app.bin: is no CTF stream"),
        ({"a": TEF, "a/b": TEF}, "is given twice"),
        (b"", "one line of JSON"),
        (TEF, "one line of JSON"),
        (body_of({"a": TEF})[:-1], "just their bytes"),
        ({str(n): b"" for n in range(1025)}, "1 to 1024 files"),
        *(
            ({name: TEF}, "plain relative names")
            for name in ("", "..", "../a", "a/../b", "a/", f"{tmp_path}/a")
        ),
    ):
        assert cause in send(server, files, 400)
    assert "2 GiB" in send(server, b"", 413, {"Content-Length": str(2**31 + 1)})
    assert server.request("/api/open").status == 405


def test_it_has_the_guards_of_every_route_and_keeps_the_last_eight(serve):
    server = serve(known_target(), "--token", "sesame")
    files, token = {"a.json": TEF}, server.credentials
    send(server, files, 401)
    for headers in {"Origin": "http://other.test"}, {"Host": "other.test"}, {"Sec-Fetch-Site": "cross-site"}:
        send(server, files, 403, headers, **token)

    first, second, *_ = (send(server, files, **token) for _ in range(8))
    server.api("info", trace=first, status=401)
    server.api("info", trace=first, **token)
    send(server, files, **token)
    assert server.api("info", trace=first, **token)["events"] == 1
    assert "not open" in server.api("info", trace=second, status=404, **token)["error"]


def test_a_sender_that_leaves_midway_leaves_no_file(serve, temporary):
    server = serve(known_target())
    body = body_of({"a.json": TEF})
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as peer:
        head = f"POST /api/open HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        peer.sendall(head.encode() + body[:-9])
        until(lambda: list(temporary.glob("*/files/a.json")))
    until(lambda: not list(temporary.glob("tracewire*")))


@pytest.mark.once
def test_dropped_files_open_while_the_capture_goes_on(serve, browse, corpus, tmp_path):
    target = known_target()
    server = serve(target, "--token", "sesame", live=True)
    viewer = browse(server)
    page = viewer.page
    browser = page.context.new_cdp_session(page)

    def drop(*paths):
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for kind in "dragEnter", "dragOver", "drop":
            browser.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})
            if kind == "dragOver":
                expect(page.get_by_label("Opening")).to_contain_text("Drop to open")

    drop(tmp_path / "app.elf")
    expect(page.get_by_role("alert")).to_contain_text("Not opened: app.elf: is an ELF file")
    drop(corpus / "zephyr" / "philosophers-4.3" / "trace")
    expect(page).to_have_title("trace · Tracewire")
    expect(page.get_by_role("tab", name="Locks")).to_be_visible()

    (tmp_path / "<b>.bin").write_bytes(stream := target.take())
    with page.expect_file_chooser() as chooser:
        viewer.button("Open a trace").click()
    chooser.value.set_files([tmp_path / "<b>.bin", tmp_path / "app.elf"])
    expect(viewer.lane("<b>.bin")).to_be_visible()
    assert viewer.pixel("main", 4200 * US) == viewer.colour_of("outer")

    server.peer.sendall(stream)
    page.get_by_role("link", name="Back to the first trace").click()
    expect(page.get_by_test_id("link")).to_have_text("Connected")
    viewer.wait_for_events(target.events)
