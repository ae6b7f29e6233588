#!/bin/bash
# Runs the services of examples/pipeline and shows them in the viewer until Ctrl-C.
# Usage: demo-linux.sh TRACEWIRE FOLDER OUTPUT.twt [OPTIONS OF view]
set -euo pipefail
tracewire=$1 folder=$2 output=$3
shift 3

# Each waits for the viewer, so that the first picture is traced too.
export TRACEWIRE=true TRACEWIRE_WAIT=30
TRACEWIRE_PORT=7369 "$folder/camera" | TRACEWIRE_PORT=7370 "$folder/model" |
    TRACEWIRE_PORT=7371 "$folder/encoder" >/dev/null &
camera=$(jobs -p) # the others end with their input

trap 'kill "$camera" 2>/dev/null || true' EXIT
trap 'kill "$!" 2>/dev/null || true' INT TERM HUP
"$tracewire" view tcp:127.0.0.1:{7369,7370,7371} -o "$output" -f "$@" &

# A signal ends the first wait. The second lasts until the file is finished.
wait "$!" || wait "$!"
