"""Checks that includes point one way: a layer of the host includes only itself and the layers that
host/CMakeLists.txt links it to, which stand above it there, and the recorder includes nothing of the host."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">]')


def reachable_layers(cmake_text: str) -> dict[str, set[str]]:
    """A link to a layer that is declared later, as a cycle needs, is a KeyError."""
    layers: dict[str, set[str]] = {}
    for name, links in re.findall(r"^tw_layer\((\w+)(.*?)\)", cmake_text, re.MULTILINE | re.DOTALL):
        layers[name] = {name}.union(*(layers[link] for link in re.findall(r"\btw_(\w+)", links)))
    return layers


def violations(root: Path) -> Iterator[str]:
    host = root / "host"
    layers = reachable_layers((host / "CMakeLists.txt").read_text())
    for path in sorted([*host.glob("*/**/*.[ch]"), *(root / "recorder").rglob("*.[ch]")]):
        own = path.relative_to(host).parts[0] if path.is_relative_to(host) else "recorder"
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if not (include := INCLUDE.match(line)):
                continue
            places = [(folder / include[1]).resolve() for folder in (path.parent, host)]
            header = next((place for place in places if place.is_file()), None)
            if header is None or header.is_relative_to(root / "recorder" / "include"):
                continue
            other = header.relative_to(host if header.is_relative_to(host) else root).parts[0]
            if other not in layers.get(own, {own}):
                yield f"{path.relative_to(root)}:{number}: {own} must not include {other}: {include[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).resolve().parent.parent)) or None)
