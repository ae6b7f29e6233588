#!/bin/bash
# Boots firmware in QEMU and shows its UART in the viewer until Ctrl-C.
# Usage: demo.sh TRACEWIRE FIRMWARE.elf OUTPUT.twt [OPTIONS OF view]
set -euo pipefail
tracewire=$1 elf=$2 output=$3
shift 3

# Each instruction takes 32 ns, and the emulated clock is held back to the real one. QEMU's stdout has only
# complaints about being late.
exec {uart}< <(exec qemu-system-arm -M mps2-an385 -display none -monitor none -semihosting \
    -icount shift=5,align=on -serial file:/dev/fd/3 -kernel "$elf" 3>&1 >/dev/null </dev/null \
    2> >(grep -v -e 'has no peer' -e 'terminating on signal' >&2))
qemu=$!

"$tracewire" view - --stdin-name "$(basename "$elf" .elf) in QEMU" --elf "$elf" -o "$output" -f "$@" <&"$uart" &
viewer=$!
exec {uart}<&-

trap 'kill "$viewer" 2>/dev/null || true' INT TERM HUP
trap 'kill "$qemu" 2>/dev/null || true' EXIT

# A signal ends the first wait. The second lasts until the file is finished. Ctrl-C reaches the viewer by
# itself too, so the trap's SIGTERM may find it with nothing left to do, and end it.
wait "$viewer" || wait "$viewer" || { status=$? && exit $((status == 128 + 15 ? 0 : status)); }
