#!/bin/bash
# Builds two real Tracy clients into build/peers/tracy: `cpp`, on conda-forge's library, and `rust`.
set -euo pipefail
cd "$(dirname "$0")/../.."
sources=$PWD/tests/peers/tracy
folder=$PWD/build/peers/tracy

if [[ ! -e $folder/client/lib/libTracyClient.so ]]; then
    micromamba create --quiet --yes --no-deps --prefix "$folder/client" --channel conda-forge \
        tracy-profiler-client=0.13.1
fi
if [[ $sources/service.cpp -nt $folder/cpp ]]; then
    g++ -O2 -g -DTRACY_ENABLE -isystem "$folder/client/include/tracy" "$sources/service.cpp" -o "$folder/cpp" \
        -L "$folder/client/lib" -Wl,-rpath,"$folder/client/lib" -lTracyClient -pthread
fi
cargo build --quiet --locked --manifest-path "$sources/rust/Cargo.toml" --target-dir "$folder/target"
ln -sf target/debug/service "$folder/rust"
