#!/bin/bash
# Installs what is missing of the named groups: build, package, firmware, bench, peers, test, lint.
set -euo pipefail
cd "$(dirname "$0")/.."

# PACKAGE=COMMAND is satisfied by that command from anywhere, as Node often comes from elsewhere.
declare -A groups=(
    [build]="gcc libc6-dev cmake=cmake ninja-build=ninja pkg-config=pkg-config python3=python3
             ca-certificates libcivetweb-dev libdw-dev libelf-dev libglib2.0-dev libjansson-dev libuv1-dev
             libiberty-dev liblz4-dev libsqlite3-dev libxxhash-dev libyajl-dev libyaml-dev libzstd-dev zlib1g-dev"
    [viewer]="nodejs=node npm=npm"
    [package]="dpkg-dev file=file git=git"
    [firmware]="ccache=ccache gcc-arm-none-eabi=arm-none-eabi-gcc libnewlib-arm-none-eabi qemu-system-arm=qemu-system-arm"
    [bench]="python3-barectf=barectf babeltrace2=babeltrace2 g++=g++ valgrind=valgrind iproute2=ip
             time util-linux=unshare gcc-riscv64-unknown-elf=riscv64-unknown-elf-gcc qemu-system-misc=qemu-system-riscv32"
    [peers]=""
    [test]="clang=clang libclang-rt-dev lld=ld.lld libcmocka-dev python3-venv chromium=chromium fonts-dejavu-core
            gdb-multiarch=gdb-multiarch openocd=openocd gcc-aarch64-linux-gnu=aarch64-linux-gnu-gcc libc6-dev-arm64-cross
            qemu-user=qemu-aarch64 zsh=zsh fish=fish groff-base=groff"
    [lint]="clang-format=clang-format clang-tidy=clang-tidy shellcheck=shellcheck"
)

is_present() {
    if [[ $1 == *=* ]]; then
        command -v "${1#*=}" >/dev/null
    else
        [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
    fi
}

install_packages() {
    local missing=() as_root=()
    for group in "$@"; do
        for entry in ${groups[$group]}; do
            is_present "$entry" || missing+=("${entry%=*}")
        done
    done
    ((${#missing[@]} > 0)) || return 0

    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here. Install the equivalents of these Debian packages," >&2
        echo "then run make with SETUP=true: ${missing[*]}" >&2
        exit 1
    fi
    echo "Installing: ${missing[*]}" >&2
    if ((EUID != 0)); then
        echo "That needs root, so it uses sudo." >&2
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_python_tools() {
    if ! cmp -s tools/requirements.txt build/venv/requirements.txt; then
        echo "Installing into build/venv: $(paste -sd' ' tools/requirements.txt)" >&2
        python3 -m venv build/venv
        build/venv/bin/python -m pip install --quiet --requirement tools/requirements.txt
        cp tools/requirements.txt build/venv/requirements.txt
    fi
}

install_socketio_peer() {
    local folder=tests/socketio-client
    if ! cmp -s $folder/package-lock.json $folder/node_modules/package-lock.json; then
        echo "Installing into $folder/node_modules: socket.io-client" >&2
        (cd $folder && npm ci --loglevel=error --no-audit --no-fund)
        cp $folder/package-lock.json $folder/node_modules/package-lock.json
    fi
}

# A source archive has the viewer built. The tests need Node all the same, for a Socket.IO client.
if [[ ! -e viewer/built || " $* " == *" test "* ]]; then
    set -- "$@" viewer
fi
if [[ " $* " == *" test "* ]]; then
    set -- "$@" package
fi
install_packages "$@"
if [[ " $* " == *" viewer "* ]] && (($(node -p 'parseInt(process.versions.node)') < 18)); then
    echo "The viewer needs Node 18 or later, as Debian 12 and Ubuntu 24.04 have; this is $(node -v)." >&2
    exit 1
fi
if [[ " $* " == *" test "* ]]; then
    install_python_tools
    install_socketio_peer
fi
if [[ " $* " == *" peers "* ]]; then
    tools/peers.sh
fi
