"""The public API over HTTP. Parameters are read from the code of the server, and fields from its answers."""

import contextlib
import http.client
import json
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from c_text import declarations, without_comments

SERVER = Path(__file__).resolve().parent.parent / "host" / "server"
ROUTES = re.findall(r'{"([A-Z]+)", "/api/(.+?)", \w+, (\w+)}', (SERVER / "api.c").read_text())
Parameters = Mapping[str, object]

# The first gives a file. The others need a target or a network, and answer with the fields of their commands.
UNASKED = {"export", "control", "services"}


def functions() -> dict[tuple[str, str], str]:
    """The body of each function of the server, by file and name."""
    return {
        (path.name, name[1]): body
        for path in SERVER.glob("*.c")
        for head, body in declarations(without_comments(path.read_text()))
        if body and (name := re.search(r"(\w+)\(", head))
    }


def parameters() -> Iterator[str]:
    bodies = functions()
    homes = {name: file for file, name in bodies if name.startswith("tw_")}

    def read_by(file: str, name: str, seen: set[tuple[str, str]]) -> Iterator[str]:
        key = (homes.get(name, file), name)
        if key in bodies and key not in seen:
            seen.add(key)
            for second_argument in re.findall(r"request,\s*([^,()]*)", bodies[key]):
                yield from re.findall(r'"(\w+)"', second_argument)
            for word in re.findall(r"\w+", bodies[key]):
                yield from read_by(key[0], word, seen)

    for method, path, handler in ROUTES:
        yield f"route {method} /api/{path}"
        for name in read_by("api.c", "run" if path == "status" else handler, set()):
            yield f"route {method} /api/{path} ?{name}"
    yield "route POST /api/open"
    yield from (f"route (any) ?{name}" for name in read_by("api.c", "parse_job", set()))
    for body in bodies.values():
        yield from (f"route (any) ?{name}" for name in re.findall(r'lookup\([\w>-]*params, "(\w+)"', body))


class Client:
    def __init__(self, url: str) -> None:
        self.address = urlsplit(url).netloc

    def ask(self, method: str, path: str, given: Parameters, body: bytes = b"") -> Any:
        """The JSON of the answer; None if it is a refusal."""
        with contextlib.closing(http.client.HTTPConnection(self.address, timeout=120)) as connection:
            connection.request(method, f"/api/{path}?{urlencode(given)}", body or None)
            reply = connection.getresponse()
            return json.loads(reply.read().partition(b"\n")[0]) if reply.status == 200 else None

    def await_the_end(self) -> None:
        status = self.ask("GET", "status", {})
        while status["growing"]:
            status = self.ask("GET", "status", {"after": status["change"]})


@contextlib.contextmanager
def serving(tracewire: Path, folder: Path, words: Sequence[str | Path]) -> Iterator[Client]:
    command = [tracewire, *words, "--port", "0", "--no-open"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, cwd=folder
    ) as server:
        try:
            assert server.stdout is not None
            yield Client(next(line for line in server.stdout if line.startswith("http")).strip())
        finally:
            server.kill()


def questions(info: Any, tables: Sequence[str]) -> Mapping[str, Sequence[Parameters]]:
    """For the routes that need parameters. One that does not fit the trace is refused, which does no harm."""
    ids = {(track["kind"], track["role"]): track["id"] for track in reversed(info["tracks"])}.values()
    tracks = [{"track": track, "columns": 2, "limit": 5} for track in ids]
    start, length = info["start_ns"], info["duration_ns"] + 1
    whole = {"start_ns": start, "end_ns": start + length, "resolution_ns": length // 100 + 1}
    zone = [{"subject": "control", "group": "thread"}]
    return {
        "take": [{"viewer": "a"}],
        "leave": [{"viewer": "a"}],
        "timeline": [{**whole, "rows": f"spans.{track}.0"} for track in ids],
        "span": [{"track": track, "time_ns": start + length // 2} for track in ids],
        "histogram": zone,
        "explain": zone,
        "search": [{"text": "e"}],
        "table": [{"name": name} for name in tables],
        "object": tracks,
        "lengths": tracks,
        "jobs": tracks,
        "query": [{"sql": "SELECT * FROM zones", "limit": 1}],
        "export/preview": [{"format": "firefox"}],
        "gauges": [{"subject": subject} for subject in ("memory", "cpu_load", "die_temp")],
    }


def answers(
    tracewire: Path,
    folder: Path,
    commands: Sequence[Sequence[str | Path]],
    tables: Sequence[str],
    upload: Path,
) -> Iterator[tuple[str, object]]:
    """Each route with an answer of the servers that these commands start."""
    answered = set(UNASKED)
    for words in commands:
        with serving(tracewire, folder, words) as client:
            client.await_the_end()
            asked = questions(client.ask("GET", "info", {}), tables)
            for method, path, _ in ROUTES:
                for given in () if path in UNASKED else asked.get(path, [{}]):
                    if (answer := client.ask(method, path, given)) is not None:
                        answered.add(path)
                        yield f"{method} /api/{path}", answer
    if silent := {path for _, path, _ in ROUTES} - answered:
        raise RuntimeError(f"these routes refused every request; add theirs to questions(): {silent}")
    with serving(tracewire, folder, ["demo"]) as client:
        status = client.ask("GET", "status", {})
        while not status["links"]:
            status = client.ask("GET", "status", {"after": status["change"]})
        yield "GET /api/status", status
        listing = json.dumps([{"name": upload.name, "size": upload.stat().st_size}])
        yield "POST /api/open", client.ask("POST", "open", {}, listing.encode() + b"\n" + upload.read_bytes())
