"""TEF as programs and people save it: whole, cut, packed, and past the limits."""

import gzip
import json
import os
import random
import resource

import pytest

from tef import event

EVENTS = [event("X", "a", 0, 5), event("X", "b", 1, 2)]
A, B = map(json.dumps, EVENTS)
OBJECT = json.dumps({"displayTimeUnit": "ns", "traceEvents": EVENTS}, indent=2)
MIB = 1 << 20


@pytest.fixture(params=["file", "pipe", "gzip"])
def read(request, tracewire, tmp_path):
    """The total and self time of each zone, and what stderr says."""

    def run(text, status=0):
        data = text.encode() if isinstance(text, str) else text
        data = gzip.compress(data, 1) if request.param == "gzip" else data
        (tmp_path / "trace").write_bytes(data)
        source, piped = ("-", data) if request.param == "pipe" else (tmp_path / "trace", None)
        done = tracewire("stats", source, "--json", input=piped, status=status)
        rows = json.loads(done.stdout)["zones"] if status == 0 else []
        return {row["name"]: (row["total_ns"], row["self_ns"]) for row in rows}, done.stderr

    return run


BOTH = {"a": (5000, 3000), "b": (2000, 2000)}


def test_every_spelling_gives_the_same(read):
    for text in [
        OBJECT,
        f"[{A},{B}]",
        f"[{A},{B}",
        f"[\n{A},\n{B},\n",
        f"[{A},{B},\n]",
        f"[{A},{B},{{}}]",
        f'{{"traceEvents":[{A},{B},],"displayTimeUnit":"ms"}}',
        f"{A}\n{B}\n",
        f"{A},\n{B},\n",
        f'{{"traceEvents":[{A},{B[:-1]},"args":{{"a":[NaN,-Infinity,],"b":Infinity,}},}}],}}',
        f"[{A}]\n[{B}]\n",
        "\ufeff" + OBJECT,
        "\r\n\r\n" + OBJECT.replace("\n", "\r\n") + "\r\n\r\n",
        "*** Booting ***\r\n[00:00:00.001] <inf> app: {ready}\r\n" + OBJECT,
    ]:
        assert read(text) == (BOTH, ""), text


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        (f'{{"traceEvents":[{A},{B}', "breaks off before its end"),
        (f'{{"traceEvents":[{A},{B}]', "breaks off before its end"),
        (
            f'[{A},{B},{{"ph":"X","name":"c","ts":1,"dur":1',
            f"byte {len(A + B) + 3}: the text breaks off in an",
        ),
        (f"uart: [{A},\n{A},\n{B}", "an event before the first line that starts with JSON is left out"),
        (f"[{A},{B}]\n[00:00:02] <inf> done", f"byte {len(A + B) + 3}: the text after the trace's end"),
    ],
)
def test_a_bad_start_or_end_keeps_the_whole_events_and_is_said(read, text, notice):
    zones, said = read(text)
    assert zones == BOTH
    assert notice in said


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: f"[{A} {B}]", f"byte {len(A) + 3}: this is not JSON"),
        (lambda: '[{"ph":"i","ts":1,"args":{NaN}}]', "this is not JSON"),
        (lambda: '[{"ph":"i","ts":1,"args":{"a":Nope}}]', "this is not JSON"),
        (lambda: '[{"ph":"i","ts":1,"args":{"a":}}]', "this is not JSON"),
        (lambda: '[{"ph":"i","ts":1,"args":{"a":{}{}}}]', "this is not JSON"),
        (lambda: '{"traceEvents":[]}', "holds no event"),
        (lambda: '[{"ph":"X","ts":"1,5"}]', 'is not microseconds within 146 years of 0: "1,5"'),
        (lambda: OBJECT.encode("utf-16"), "is UTF-16 text; save it as UTF-8"),
        (lambda: '[{"ph":"i","args":' + "[" * MIB, "deeper than the limit of 100 levels"),
        (lambda: '[{"ph":"i","name":"' + "x" * (MIB // 8) + '"}]', "longer than the limit of 64 KiB"),
        (lambda: '[{"ph":"i","args":{"a":"' + "x" * 9 * MIB, "longer than the limit of 8 MiB"),
        (lambda: '[{"ph":"i","args":[' + f'"{"x" * 1000}",' * 9000, "longer than the limit of 8 MiB"),
    ],
)
def test_bad_input_is_refused_with_its_cause(read, make, message):
    assert message in read(make(), status=1)[1]


def test_gzip_members_padding_cuts_and_damage(tracewire):
    def info(data, status=0):
        return tracewire("info", "-", "--json", input=data, status=status)

    text = OBJECT.encode()
    packed = gzip.compress(text[:100]) + gzip.compress(text[100:])
    assert json.loads(info(packed + bytes(9)).stdout)["events"] == 2
    assert "the gzip data is cut short" in info(packed[:-4]).stdout
    assert "the gzip data is damaged" in info(packed[:-8] + bytes(8), status=1).stderr
    assert "only TEF is read gzipped" in info(gzip.compress(b"no trace in here"), status=1).stderr


def test_a_decompression_bomb_is_refused_near_its_start(tracewire, tmp_path):
    member = gzip.compress(f"{A},".encode() * 200_000)
    (tmp_path / "bomb").write_bytes(gzip.compress(b"[") + member * 100)
    said = tracewire("info", tmp_path / "bomb", status=1).stderr
    assert "decompression bomb" in said
    assert int(said.split("byte ")[1].split(":")[0]) < 2 * len(member)


def test_a_sort_that_cannot_use_the_disk_says_where(tracewire, tmp_path):
    filler = random.Random(0).randbytes(MIB).hex()
    (tmp_path / "big").write_text(json.dumps([event("i", "a", n, args={"x": filler}) for n in range(20)]))
    done = tracewire(
        "info",
        tmp_path / "big",
        status=1,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB)),
    )
    assert f"cannot sort the events in {tmp_path}: File too large" in done.stderr


def test_nesting_and_overlap_past_the_limits_make_no_wrong_span(tracewire):
    def read_events(events):
        done = tracewire("stats", "-", "--json", input=json.dumps(events).encode())
        [row] = json.loads(done.stdout)["zones"]
        return (row["count"], row["incomplete"], row["min_ns"], row["max_ns"]), done.stderr

    nested = [event("B" if time < 5000 else "E", "f", time) for time in range(10_000)]
    assert read_events(nested)[0] == (4096, 904, 1000, 8_191_000)
    assert read_events([event("X", "f", n, 10_000 - 2 * n) for n in range(5000)])[0] == (5000, 0, 2000, 10**7)
    row, said = read_events([event("X", "f", time, 5000) for time in range(1030)])
    assert row == (1024, 0, 5_000_000, 5_000_000)
    assert 'a span is left out, as 1,024 others overlap it: "f" (6 times)' in said


def test_names_and_open_arguments_past_the_limits_are_refused(tracewire):
    def refusal(events):
        return tracewire("info", "-", input=json.dumps(events).encode(), status=1).stderr

    assert "limit of 64 MiB" in refusal([event("i", "f", 0, tid=number) for number in range(140_000)])
    assert "limit of 32 MiB" in refusal([event("B", "f", time, args={"a": "x" * MIB}) for time in range(33)])
