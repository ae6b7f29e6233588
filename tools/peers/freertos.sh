#!/bin/bash
# Puts the FreeRTOS kernel into build/peers/freertos.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=build/peers/freertos

if [[ ! -e $folder/tasks.c ]]; then
    mkdir -p build/peers
    cargo vendor --quiet --locked --manifest-path tests/peers/freertos/Cargo.toml $folder.crates >/dev/null
    mv $folder.crates/freertos-next/FreeRTOS-Kernel $folder
    rm -r $folder.crates
fi
