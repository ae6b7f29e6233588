"""Writing TEF, and reading back what `tracewire view` makes of it."""

from api_client import Server


def event(ph, name=None, ts=None, dur=None, **more):
    fields = {"ph": ph, "name": name, "ts": ts, "dur": dur, "pid": 1, "tid": 1, **more}
    return {key: value for key, value in fields.items() if value is not None}


class Imported(Server):
    @property
    def info(self):
        return self.api("info")

    def notices(self):
        return [notice["text"] for notice in self.info["notices"]]

    def row(self, row):
        """The head and the numbers, with times counted from the trace's start."""
        info = self.info
        width = info["duration_ns"] + 1
        head, numbers = self.timeline(
            row, origin_ns=info["start_ns"], start_ns=0, end_ns=width, resolution_ns=width // 16000 + 1
        )
        return head, numbers, info["start_ns"]

    def spans(self):
        """{track: [(depth, name, start_ns, end_ns)]}; an incomplete span's name ends in "!"."""
        found = {}
        for track in self.info["tracks"]:
            for depth in range(track["depth"]):
                head, numbers, origin = self.row(f"spans.{track['id']}.{depth}")
                for at in range(0, len(numbers), 8):
                    start, end, count, *_, label, state = map(int, numbers[at : at + 8])
                    assert count == 1
                    name = head["sites"][str(label)] + "!" * state
                    found.setdefault(track["name"], []).append((depth, name, origin + start, origin + end))
        return found

    def samples(self, name):
        _, numbers, origin = self.row(f"counter.{self.track(name)}")
        return [(origin + int(numbers[at]), numbers[at + 5]) for at in range(0, len(numbers), 7)]

    def instants(self):
        return [
            (item["time_ns"], item["name"], item["track_name"], named(item["args"]))
            for item in self.api("instants")["instants"]
        ]


def named(args):
    return {arg["name"]: arg["text"] for arg in args}
