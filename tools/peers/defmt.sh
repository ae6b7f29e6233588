#!/bin/bash
# Puts into build/peers/defmt what the defmt tests need: Rust's core library for the Cortex-M3, unless rustup has
# it already, and defmt-print without optimisation. With `release`, defmt-print as its users have it.
set -euo pipefail
cd "$(dirname "$0")/../.."

peers=$PWD/build/peers/defmt
target=thumbv7m-none-eabi
printer=defmt-print@1.2.0

install_printer() {
    local root=$peers/$1
    shift
    if [[ ! -x $root/bin/defmt-print ]]; then
        echo "Building $printer into $root" >&2
        cargo install --quiet --locked --root "$root" "$@" $printer
    fi
}

# The package registries hold no Rust for this target, only its source. The result is a folder for --sysroot.
build_core() {
    local version sysroot source
    version=$(rustc --version | cut -d' ' -f2)
    sysroot=$peers/sysroot-$version
    source=$peers/source
    if [[ -d $(rustc --print target-libdir --target $target) || -d $sysroot ]]; then
        return
    fi
    echo "Building Rust $version's core library for $target; 'rustup target add $target' would also do" >&2
    rm -rf "$source"
    micromamba create --quiet --yes --prefix "$source" --channel conda-forge --no-deps "rust-src=$version"
    RUSTC_BOOTSTRAP=1 RUSTFLAGS="-Zforce-unstable-if-unmarked -Awarnings" cargo build --quiet --release --locked \
        --manifest-path "$source/lib/rustlib/src/rust/library/compiler-builtins/compiler-builtins/Cargo.toml" \
        --features rustc-dep-of-std,mem --target $target --target-dir "$source/target"
    mkdir -p "$source/sysroot/lib/rustlib/$target/lib"
    cp "$source/target/$target/release/deps/"*.rlib "$source/sysroot/lib/rustlib/$target/lib"
    mv "$source/sysroot" "$sysroot"
    rm -rf "$source"
}

mkdir -p "$peers"
build_core
if [[ ${1:-} == release ]]; then
    install_printer release
else
    CARGO_PROFILE_DEV_DEBUG=false install_printer debug --debug
fi
