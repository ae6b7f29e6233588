"""What the CTF decoder finds, by way of tests/tools/ctf_print.c, and Babeltrace's text to hold it against."""

import codecs
import json
import re
import subprocess
from dataclasses import dataclass, field

TAG = b"_zpl_ctf_start__"
JOINED, DROPPED, LINK, CLOCK = range(4)


def plain(value):
    if isinstance(value, str):
        return bytes.fromhex(value[1:])
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, dict) and "map" in value:
        items = plain(value["map"])
        return {key.decode(): item for key, item in zip(items[::2], items[1::2], strict=True)}
    return float(value["float"]) if isinstance(value, dict) else value


@dataclass
class Decoded:
    text: str
    events: list = field(default_factory=list)
    gaps: list = field(default_factory=list)
    notices: list = field(default_factory=list)
    starts: list = field(default_factory=list)

    @property
    def timeline(self):
        """The events without their offsets, which damage moves."""
        return [(event["time"], event["event"], str(event["fields"])) for event in self.events]

    @property
    def times(self):
        return [event["time"] for event in self.events]


def decode(program, *args, status=0):
    done = subprocess.run([program.with_name("ctf_print"), *map(str, args)], capture_output=True, timeout=120)
    assert done.returncode == status, done.stderr.decode()
    found = Decoded(done.stdout.decode() + done.stderr.decode())
    for item in json.loads("[" + ",".join(done.stdout.decode().splitlines()) + "]"):
        if "event" in item:
            found.events.append(item)
        elif "gap" in item:
            found.gaps.append(item)
        elif "notice" in item:
            found.notices.append((item["offset"], plain(item["notice"]).decode()))
        else:
            found.starts.append((item["start"], len(found.events)))
    return found


def babeltrace(trace):
    command = ["babeltrace2", "--clock-seconds", "--no-delta", "--color=never", trace]
    return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()


LINE = re.compile(r"(?:\[(\d+)\.(\d{9})\] )?(.*?):(?: (\{.*\}))? ?$")
TOKEN = re.compile(
    r'\[\d+\] = |\( (?:"(?P<label>[^"]*)"[^()]*|<unknown>) : container = (?P<container>\S+) \)'
    r'|"(?P<string>(?:[^"\\]|\\.)*)"|(?P<name>\w+) = |(?P<number>[^\s,{}\[\]]+)'
)


def their_tokens(text):
    for match in TOKEN.finditer(text or ""):
        if match["name"]:
            yield match["name"]
        elif match["string"] is not None:
            yield codecs.escape_decode(match["string"].replace("\\?", "?").replace("\\e", "\\x1b"))[0]
        elif number := match["number"] or match["container"]:
            yield int(number, 0) if re.fullmatch(r"-?\d+|0x\w+", number) else float(number)
            if match["label"]:
                yield match["label"]


def flatten(value):
    if isinstance(value, dict):
        for name, item in value.items():
            yield name
            yield from flatten(item)
    elif isinstance(value, list):
        for item in value:
            yield from flatten(item)
    else:
        yield value


def our_tokens(event):
    if event["cpu"] >= 0:
        yield from ("cpu_id", event["cpu"])
    for name, value, label in event["fields"][event["payload"] :] + event["fields"][: event["payload"]]:
        yield name
        yield from flatten(plain(value))
        if label:
            yield label


def assert_as_babeltrace(events, text):
    """The same times, names and values in the same order. A host's name may precede an event's."""
    lines = text.splitlines()
    assert len(events) == len(lines) > 0
    earlier = set()
    for event, line in zip(events, lines, strict=True):
        seconds, fraction, name, values = LINE.fullmatch(line).groups()
        assert f" {name}".endswith(f" {event['event']}"), line
        assert seconds is None or int(seconds + fraction) == event["time"], line
        ours, theirs = list(our_tokens(event)), list(their_tokens(values))
        # Babeltrace 2.0 reuses its events, and for an empty string prints what the field held before.
        stale = {i for i, token in enumerate(theirs) if (name, token) in earlier and ours[i : i + 1] == [b""]}
        assert ours == [b"" if i in stale else token for i, token in enumerate(theirs)], line
        earlier |= {(name, token) for token in theirs if isinstance(token, bytes)}
