#!/bin/bash
# Runs the named scripts of tools/peers, or all. They fetch other projects' programs with cargo and micromamba.
# One that lacks its tools is left out, and its tests then skip; with PEERS=required that is an error.
set -euo pipefail
cd "$(dirname "$0")/peers"
oldest_cargo=1.85

has_cargo() {
    command -v cargo >/dev/null && printf '%s\n' $oldest_cargo "$(cargo --version | cut -d' ' -f2)" | sort -VC
}

scripts=(*.sh)
(($# == 0)) || scripts=("${@/%/.sh}")
usable=()
for script in "${scripts[@]}"; do
    lacking=
    if grep -qw cargo "$script" && ! has_cargo; then
        lacking="cargo $oldest_cargo or later (from rustup)"
    fi
    if grep -qw micromamba "$script" && ! command -v micromamba >/dev/null; then
        lacking+="${lacking:+ and }micromamba"
    fi
    if [[ -z $lacking ]]; then
        usable+=("$script")
    elif [[ ${PEERS:-} == required ]]; then
        echo "Fetching ${script%.sh} needs $lacking. Install that, and run make again." >&2
        exit 1
    else
        echo "Leaving out ${script%.sh} and what runs against it: fetching it needs $lacking." >&2
    fi
done

# One at a time: a micromamba that refreshes its index rewrites the file that another is reading.
for script in "${usable[@]}"; do
    bash "$PWD/$script" || {
        echo "Fetching ${script%.sh} failed, in tools/peers/$script. Run make again to go on from there." >&2
        exit 1
    }
done
