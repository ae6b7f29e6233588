"""A gap may hide the end of a thread or an object, and the birth of another with its handle."""

import json

import pytest

from wire import Target, text_words

KERNEL, OBJECT_NAME = 12, 29
QUEUE_PUT, THREAD_CREATE = 0, 5 << 8 | 7
HANDLE = 5


class Story(Target):
    def __init__(self, tracewire, folder):
        super().__init__()
        self.work = self.zone("work")
        self.tracewire, self.stream = tracewire, folder / "stream.bin"
        self.elf = self.write_elf(folder / "app.elf")

    def name(self, name):
        self.thread_name(self.time + 1, HANDLE, name)
        words = [HANDLE, *text_words(name)]
        self.record(self.time + 1, OBJECT_NAME, len(words), 0, *words)

    def use(self):
        self.switch(self.time + 1, HANDLE)
        self.begin(self.time + 1, self.work)
        self.record(self.time + 1, KERNEL, 1, QUEUE_PUT, HANDLE)
        self.end(self.time + 1)
        self.switch(self.time + 1, 0)

    def gap(self):
        self.drop(self.time + 100, 10)

    def create(self):
        self.record(self.time + 1, KERNEL, 2, THREAD_CREATE, HANDLE, 3)

    def read(self, *command):
        self.stream.write_bytes(self.take())
        return self.tracewire(command[0], self.stream, "--elf", self.elf, *command[1:])


@pytest.fixture
def story(tracewire, tmp_path):
    return Story(tracewire, tmp_path)


@pytest.mark.parametrize(
    ("steps", "threads", "objects", "is_mixed"),
    [
        ("a use gap b use", "a b", "a b", False),
        ("a use gap use b use", "a b", "a b", True),
        ("a use gap b use gap c use", "a b c", "a b c", False),
        ("a use gap a use", "a", "a", False),
        ("use gap use a use", "a", "a", False),
        ("a use b use", "b", "b", False),
        ("a use gap a b use", "b", "b", False),
        ("a use gap a create use", "a a", "a", False),
        ("a gap create use", "a", "a", False),
        ("long-name use gap long\udcff use", "long-name", "long-name", False),  # as a black box cuts it
    ],
)
def test_another_name_after_a_gap_is_another_thread_or_object(story, steps, threads, objects, is_mixed):
    for step in steps.split():
        if step in ("use", "gap", "create"):
            getattr(story, step)()
        else:
            story.name(step.encode(errors="surrogateescape"))
    info = json.loads(story.read("info", "--json").stdout)
    tracks = [track for track in info["tracks"] if str(track["handle"]) == str(HANDLE)]
    for kind, names in ("thread", threads), ("object", objects):
        assert [track["name"] for track in tracks if track["kind"] == kind] == names.split()
    assert sum("b has the handle of a" in notice["text"] for notice in info["notices"]) == 2 * is_mixed


def test_a_thread_that_runs_when_its_name_comes_goes_on_on_its_own_track(story):
    story.name("a")
    story.use()
    story.gap()
    story.switch(200, HANDLE)
    story.begin(210, story.work)
    story.thread_name(220, HANDLE, "b")
    story.end(230)
    story.begin(240, story.work)
    story.end(250)
    story.switch(1000, 0)
    sql = "SELECT track_name, end_ns FROM zones WHERE start_ns > 200000 ORDER BY start_ns"
    assert story.read("query", sql, "--csv").stdout.split()[1:] == ['"a",220000', '"b",250000']
