#!/bin/bash
# Installs Renode into build/peers/renode.
set -euo pipefail
cd "$(dirname "$0")/../.."

version=1.16.1
folder=$PWD/build/peers/renode
if ! compgen -G "$folder/conda-meta/renode-cli-$version-*.json" >/dev/null; then
    echo "Installing into build/peers/renode: renode-cli $version" >&2
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "renode-cli=$version"
fi
