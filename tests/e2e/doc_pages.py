"""The manual's pages, taken apart into blocks of code, prose, links and anchors."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from firmware import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"(?ms)^( *)```(\w*)\n(.*?)^\1```$")


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks_of(page):
    text = page.read_text()
    return [
        Block(
            page, text.count("\n", 0, found.start()) + 1, found[2], re.sub(f"(?m)^{found[1]}", "", found[3])
        )
        for found in FENCED.finditer(text)
    ]


def prose_of(page):
    return FENCED.sub("", page.read_text())


def links_of(page):
    return re.findall(r"\]\(([^)]*)\)", re.sub(r"`[^`]*`", "", prose_of(page)))


def anchors_of(page):
    """As GitHub makes them."""
    seen, anchors = Counter(), set()
    for heading in re.findall(r"(?m)^#+ (.*)", prose_of(page)):
        name = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        anchors.add(f"{name}-{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return anchors
