#!/bin/bash
# Formatters, linters and type checkers. `make lint` prepares what they need.
set -euo pipefail
cd "$(dirname "$0")/.."

# The Zephyr port compiles only inside a Zephyr build, so it is formatted here but not linted.
sources() {
    find "$@" -name '*.c' -not -path 'recorder/os/zephyr/*' | sort
}

tidy() {
    xargs -P "$(nproc)" -I{} clang-tidy --quiet {} "$@" 2> >(grep -v 'warnings\? generated' >&2)
}

find bench examples host recorder tests zephyr \( -name '*.[ch]' -o -name '*.cpp' \) -print0 |
    xargs -0 clang-format --dry-run --Werror
shellcheck .ci/run tools/*.sh tools/peers/*.sh packaging/*.sh
python3 tools/layers.py
build/venv/bin/ruff format --check --quiet .
build/venv/bin/ruff check --quiet .
build/venv/bin/mypy
printf '%s\n' lint typecheck | xargs -P 2 -n 1 npm --prefix viewer run --silent

sources host tests/fuzz tests/tools tests/unit | tidy -p build

# Code for a target is checked as for a Cortex-M3, unless a compile_flags.txt above it says otherwise.
mkdir -p build/lint
(cd build/lint && barectf generate ../../bench/m3/barectf.yaml)
newlib=$(PYTHONPATH=tools python3 -c 'import firmware; print(firmware.c_headers())')
firmware=(--target=arm-none-eabi -mcpu=cortex-m3 -idirafter "$newlib" -Irecorder/include -Iexamples/mps2)
mapfile -t own_flags < <(find bench examples recorder tests -name compile_flags.txt -printf '%h/\n')
printf '%s\n' "${own_flags[@]}" '*' >build/lint/own-flags
{ sources bench recorder examples tests | grep -Ff build/lint/own-flags || true; } | tidy "--extra-arg=-idirafter$newlib"
{ sources recorder examples tests/firmware; find tests/firmware -name '*.cpp'; } | grep -vFf build/lint/own-flags |
    tidy -- "${firmware[@]}" -DNEGLECT_MS=1 -DCORNER=failing_transport
sources bench | grep -v with_barectf | grep -vFf build/lint/own-flags | tidy -- "${firmware[@]}" -DCALLS=1 '-DTRACER="with_tracewire.h"' -w
echo bench/m3/with_barectf.c | tidy -- "${firmware[@]}" -isystem build/lint '-DTRACER="with_barectf.h"'
