#!/bin/bash
# The runner of `cargo run`: the firmware in QEMU, and its UART in the viewer. The trace is saved beside the ELF.
# Further arguments go to `view`.
set -euo pipefail
elf=$1
shift
qemu-system-arm -M mps2-an385 -display none -monitor none -nic none -semihosting -icount shift=5,sleep=off \
    -serial stdio -kernel "$elf" </dev/null 2> >(grep -v 'has no peer' >&2) |
    "${TRACEWIRE_PROGRAM:-$(dirname "$0")/../../build/tracewire}" view - --elf "$elf" -o "$elf.twt" -f \
        --stdin-name "$(basename "$elf") in QEMU" --counter 'speed=(-?[\d.]+) duty=(-?\d+)' "$@"
