"""Writes the whole recorder as tracewire.h and tracewire.c. Usage: amalgamate.py FOLDER"""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from c_text import private_names, renamed

RECORDER = Path(__file__).resolve().parent.parent / "recorder"
PUBLIC = RECORDER / "include" / "tracewire"
ON_TARGET, ON_LINUX = "TW__ON_TARGET", "!TW__ON_TARGET"

DIRECTIVE = re.compile(r"#\s*(\w+)\s*(.*)")
ALWAYS_OPEN = re.compile(r"TRACEWIRE_\w+_H|__ASSEMBLER__")  # in C, and on first reading
FUNCTION = re.compile(r"^(?!template)(?=[A-Za-z_][^;{}\n]*(?:\n [^;{}\n]*)*\)\n{$)", re.MULTILINE)


class Output:
    """Text whose own includes are put in place, unless they are there already under these conditions."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.conditions: list[set[str]] = []
        # Its empty hooks would clash with the real ones. Each function gets an attribute instead.
        self.placed: dict[Path, list[set[str]]] = {RECORDER / "src" / "uninstrumented.h": [set()]}

    def take(self) -> str:
        text, self.lines = "\n".join(self.lines) + "\n", []
        return text

    def add(self, text: str, folder: Path = PUBLIC) -> None:
        for line in text.splitlines():
            directive = DIRECTIVE.match(line)
            word, rest = directive.groups() if directive else ("", "")
            if word == "include" and (header := find_header(rest, folder)):
                self.include(header)
            else:
                self.follow(word, rest)
                self.lines.append(line)

    def follow(self, word: str, rest: str) -> None:
        if word in ("elif", "else", "endif"):
            self.conditions.pop()
        if word == "if" and "||" not in rest and "(" not in rest:
            self.conditions.append(set(rest.split(" && ")))
        elif word == "ifndef" and ALWAYS_OPEN.fullmatch(rest):
            self.conditions.append(set())
        elif word in ("if", "ifdef", "ifndef", "elif", "else"):
            self.conditions.append({f"line {len(self.lines)}: {word} {rest}"})

    def include(self, header: Path) -> None:
        holding = set[str]().union(*self.conditions)
        earlier = self.placed.setdefault(header, [])
        if any(conditions <= holding for conditions in earlier):
            return
        earlier.append(holding)
        text = header.read_text()
        if "#pragma once" in text:
            guard = "TRACEWIRE_" + re.sub(r"\W", "_", str(header.relative_to(RECORDER))).upper()
            text = text.replace("#pragma once", f"#ifndef {guard}\n#define {guard}") + "#endif\n"
        self.add_file(header, text)

    def add_file(self, path: Path, text: str) -> None:
        text = FUNCTION.sub("TW__UNTRACED ", text)
        self.add(f"\n/* ======== {path.relative_to(RECORDER)} ======== */\n{text}", path.parent)

    def add_sources(self, sources: Iterable[Path], shared_names: set[str]) -> None:
        for source in sources:
            text = source.read_text()
            suffix = "_of_" + re.sub(r"\W", "_", str(source.relative_to(RECORDER).with_suffix("")))
            self.add_file(source, renamed(text, private_names(text) & shared_names, suffix))
            own_macros = set(re.findall(r"^#define (\w+)", text, re.MULTILINE))
            self.lines += [f"#undef {name}" for name in sorted(own_macros)]


def find_header(spelling: str, folder: Path) -> Path | None:
    name = re.match(r'"(.+?)"|<tracewire/(.+?)>', spelling)
    path = name and (folder / name[1] if name[1] else PUBLIC / name[2]).resolve()
    return path if path and path.is_file() else None


def sources(*patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(RECORDER.glob(pattern))]


def names_of_several(files: Iterable[Path]) -> set[str]:
    counts = Counter(name for path in files for name in private_names(path.read_text()))
    return {name for name, count in counts.items() if count > 1}


def header_text(out: Output) -> str:
    special = {"freertos.h", "linux.h", "tflm.h", "zephyr.h"}
    for_firmware = [
        f'#include "{path.name}"' for path in sorted(PUBLIC.glob("*.h")) if path.name not in special
    ]
    out.add(
        f"""\
/* The Tracewire recorder's headers in one, made by tools/amalgamate.py. Under the Apache License 2.0.
 * Define TW_WITH_FREERTOS or TW_WITH_TFLM before it to add tracewire/freertos.h or tracewire/tflm.h. */
#include "config.h"
#ifndef __ASSEMBLER__
#define TW__UNTRACED __attribute__((no_instrument_function))
#include "wire.h"
#include "control.h"
#include "marks.h"
#if {ON_LINUX}
#include "linux.h"
#endif
#if {ON_TARGET}
{chr(10).join(for_firmware)}
#ifdef TW_WITH_TFLM
#include "tflm.h"
#endif
#ifdef TW_WITH_FREERTOS
#include "freertos.h"
#endif
#endif
#endif"""
    )
    return out.take()


def source_text(out: Output) -> str:
    firmware = sources("src/**/*.c", "arch/*.c", "arch/cortex-m/*.c", "arch/riscv/*.c", "transport/*.c")
    freertos = sources("os/freertos/*.c")
    linux = sources("os/linux/*.c", "os/linux/stacks/*.c")
    shared = names_of_several(firmware + freertos + sources("src/**/*.h", "arch/**/*.h"))
    out.add(
        """\
/* The Tracewire recorder's sources in one, made by tools/amalgamate.py. Under the Apache License 2.0. */
#if defined(__linux__) && !defined(_GNU_SOURCE)
#define _GNU_SOURCE
#endif
#if __has_include("FreeRTOSConfig.h")
#include "FreeRTOS.h"
#endif"""
    )
    out.lines += [
        '#include "tracewire.h"',
        '#pragma GCC diagnostic ignored "-Wshadow" /* of names that were private to another file */',
    ]
    out.add(f"#if TW_ENABLED && {ON_TARGET}")
    out.add_sources(firmware, shared)
    out.add("#ifdef TW_WITH_FREERTOS")
    out.add_sources(freertos, shared)
    out.add(f"#endif\n#endif\n#if TW_ENABLED && {ON_LINUX}")
    out.add_sources(linux, names_of_several(linux + sources("os/linux/**/*.h")))
    out.add("#endif")
    return out.take()


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    out = Output()
    (folder / "tracewire.h").write_text(header_text(out))
    (folder / "tracewire.c").write_text(source_text(out))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
