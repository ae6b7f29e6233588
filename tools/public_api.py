"""Prints the public API, a promise to a line. Usage: public_api.py TRACEWIRE"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import public_routes
from c_text import declarations, without_comments

ROOT = Path(__file__).resolve().parent.parent
GOLDEN = ROOT / "tests" / "golden"
HEADERS = ROOT / "recorder" / "include" / "tracewire"
FORMATS = {"wire.h", "black_box_image.h"}  # which golden files hold still instead
BUDGETS = "zone control:\n  max: 1 ms\n  p99: baseline + 10%\nlosses:\n  events: 0\n"
ZEPHELIN = [  # no golden file has a model or a gauge
    {"ph": "X", "ts": 1, "dur": 9, "name": "INFERENCE::MODEL"},
    {"ph": "X", "ts": 2, "dur": 5, "name": "MODEL::ADD_0_0", "args": {"op_idx": 0}},
    {"ph": "M", "ts": 3, "name": "MEMORY", "args": {"memory_region": "HEAP", "used": 1, "unused": 1}},
]


def is_public(name: str) -> bool:
    return re.match(r"(tw|TW)_[^_]", name) is not None


def of_header(header: Path) -> Iterator[str]:
    text = without_comments(header.read_text())
    options = set(re.findall(r"(?m)^#ifndef (\w+)\n(?:#if.*\n)?#define \1\b", text))
    for name in filter(is_public, options):
        yield f"option {name}"
    for name, parameters in re.findall(r"(?m)^#define (\w+)(\(.*?\))?", text):
        if is_public(name) and name.isupper() and name not in options:
            yield f"macro {name}{re.sub(r'[a-z_]+', '_', parameters)}"
    for table, rows in re.findall(r"(?m)^#define (TW_[A-Z]\w+)\(X\)(.*)", text):
        yield from (f"row {table} {row}" for row in re.findall(r"X\((\w+),", rows))
    for head, body in declarations(text):
        if (tag := re.fullmatch(r"(struct|enum) (\w+) {};", head)) and is_public(tag[2]):
            # Their order counts: C++ fills a struct by position, and constants have their numbers by it.
            members = filter(None, map(str.strip, body.split(";" if tag[1] == "struct" else ",")))
            for place, member in enumerate(members, 1):
                if "_COUNT" not in member:
                    yield f"{tag[1]} {tag[2]} {place}: {member}"
        elif (name := re.search(r"\btw_\w+(?=[(;[])", head)) and is_public(name[0]):
            yield f"declares {head.removesuffix('{}').rstrip('; ')}"


def of_recorder() -> Iterator[str]:
    defined: set[str] = set()
    for header in HEADERS.rglob("*.h"):
        defined |= set(re.findall(r"#define (\w+)", header.read_text()))
        if header.parent == HEADERS and header.name not in FORMATS:
            yield from (f"recorder {header.name} {line}" for line in of_header(header))

    # An option without a default is only ever asked about.
    for path in (ROOT / "recorder").rglob("*.[ch]"):
        for name in re.findall(r"(?:defined\(|#ifn?def )(\w+)", path.read_text()):
            if is_public(name) and name not in defined:
                yield f"recorder option {name}"
    for name in re.findall(r'(?<!define )PREFIX "(\w+)"', (ROOT / "recorder/os/linux/options.c").read_text()):
        yield f"linux TRACEWIRE_{name}"
    for path in (ROOT / "zephyr").glob("Kconfig*"):
        for name in re.findall(r"(?m)^(?:menu)?config (\w+)", path.read_text()):
            yield f"kconfig {name}"


def of_live_commands() -> Iterator[str]:
    """These need a target or a network, so their fields are read from the calls that make them."""
    makers = [(command, f"cli/{command}.c") for command in ("view", "zephelin", "discover")]
    makers += [("discover", "cli/services.c"), ("control", "decode/native/remote.c")]
    for command, source in makers:
        text = (ROOT / "host" / source).read_text()
        for arguments in re.findall(r'json_pack\(\s*"[^"]*"(.*?);', text, re.DOTALL):
            yield from (f"json {command} {key}" for key in re.findall(r',\s*"(\w+)"(?=,)', arguments))
    for key in re.findall(r'set_new\(row, "(\w+)"', (ROOT / "host/cli/services.c").read_text()):
        yield f"reply POST /api/services .services[].{key}"
    for key in re.findall(r'set_new\(json, "(\w+)"', (ROOT / "host/decode/service/talk.c").read_text()):
        yield f"json control {key}"


def fields(value: object, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, member in value.items():
            name = "ID" if key.isdigit() else key
            yield f"{path}.{name}"
            if key != "args" or isinstance(
                member, list
            ):  # the keys of an object of arguments are the trace's
                yield from fields(member, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]")


class Program:
    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self.folder = path, folder

    def run(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.path, *words], capture_output=True, text=True, cwd=self.folder, timeout=120
        )

    def command_line(self) -> Iterator[str]:
        commands, sources = self.run("--help").stdout.split("Commands:\n")[1].split("\n\n")[:2]
        yield from (f"source {syntax}" for syntax in re.findall(r"(?m)^  (\S+)", sources))
        for command in re.findall(r"(?m)^  (\S+)", commands):
            text = self.run(command, "--help").stdout
            yield f"command {command}"
            own, _, rest = text.partition("Options:\n")[2].partition("\n\n")
            for owner, part in ((command, own), ("(any with input)", rest.partition("Examples:")[0])):
                for letter, name, value in re.findall(r"(?m)^  (?:(-\w), )?(--[\w-]+)( [A-Z[])?", part):
                    for flag in filter(None, (letter, name)):
                        yield f"flag {owner} {flag}{' VALUE' if value else ''}"
        for option, command in (
            ("--format", ["info"]),
            ("--to", ["convert", "-o", "x"]),
            ("--table", ["stats"]),
        ):
            yield from (f"value {option} {name}" for name in self.choices(*command, option))

    def choices(self, *words: str) -> list[str]:
        """As the refusal of a wrong one lists them."""
        refusal = self.run(*words, "?", GOLDEN / "version-1.twt").stderr.splitlines()[0]
        return re.findall(r"([\w-]+)(?:,| or| and|$)", refusal.rpartition(";")[2])

    def json(self, title: str, *calls: list[str | Path]) -> Iterator[str]:
        """The fields that any of these calls gives."""
        done = [self.run(*words, "--json") for words in calls]
        if not any(one.stdout for one in done):
            raise RuntimeError(f"{title} printed nothing: {done[0].stderr}")
        values = re.sub(r"(?<=})\n(?={)", ",", "".join(one.stdout for one in done))
        for value in json.loads(f"[{values}]"):
            yield from fields(value, f"json {title} ")

    def json_fields(self) -> Iterator[str]:
        (self.folder / "budgets.yaml").write_text(BUDGETS)
        wire: list[str | Path] = [GOLDEN / "wire-v1.bin", "--elf", GOLDEN / "wire-v1.elf"]
        yield from self.json("record", ["record", "simulated:2", "-o", "motor.twt"])
        yield from self.json("convert", ["convert", "simulated:1", "-o", "short.twt"])
        traces: list[list[str | Path]] = [
            ["motor.twt"],
            wire,
            [GOLDEN / "version-1.twt"],
            [GOLDEN / "linux-v1.twl"],
        ]
        traces.append([GOLDEN / "zephyr" / "objects-m3.bin"])
        for command in ("info", "log", "stats", "explain", "profile"):
            yield from self.json(command, *([command, *trace] for trace in traces))
        for table in self.choices("stats", "--table"):
            yield from self.json(
                f"stats --table {table}", *(["stats", "--table", table, *trace] for trace in traces)
            )
        yield from self.json("explain ZONE", ["explain", "motor.twt", "control"])
        yield from self.json("diff", ["diff", "short.twt", "motor.twt"])
        yield from self.json(
            "check", ["check", "motor.twt", "--budgets", "budgets.yaml", "--baseline", "short.twt"]
        )
        yield from self.json("query", ["query", "short.twt", "SELECT 1"])
        for table in re.findall(
            r'(?m)^    {"(\w+)", TW_SQL_', (ROOT / "host/analysis/sql/schema.c").read_text()
        ):
            answer = json.loads(
                self.run("query", "short.twt", f"SELECT * FROM {table} LIMIT 0", "--json").stdout
            )
            yield from (f"sql {table}.{column}" for column in answer["columns"])
        yield from self.json("doctor", ["doctor", *wire])

    def reply_fields(self) -> Iterator[str]:
        """After json_fields, which leaves the traces."""
        (self.folder / "model.json").write_text(json.dumps(ZEPHELIN))
        commands: list[list[str | Path]] = [
            ["check", "motor.twt", "--budgets", "budgets.yaml", "--baseline", "short.twt", "--view"],
            ["view", GOLDEN / "wire-v1.bin", "--elf", GOLDEN / "wire-v1.elf"],
            ["view", "model.json"],
            ["view", GOLDEN / "version-1.twt"],
            ["view", GOLDEN / "linux-v1.twl"],
            ["view", GOLDEN / "zephyr" / "objects-m3.bin"],
        ]
        tables = self.choices("stats", "--table")
        for route, answer in public_routes.answers(
            self.path, self.folder, commands, tables, GOLDEN / "version-1.twt"
        ):
            yield from fields(answer, f"reply {route} ")


def listing(tracewire: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        program = Program(tracewire.resolve(), Path(folder))
        return sorted(
            {
                *of_recorder(),
                *public_routes.parameters(),
                *of_live_commands(),
                *program.command_line(),
                *program.json_fields(),
                *program.reply_fields(),
            }
        )


if __name__ == "__main__":
    print(*listing(Path(sys.argv[1])), sep="\n")
