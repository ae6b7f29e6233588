#!/bin/bash
# Writes the source archive: the files of the last commit, and the viewer as BUILD has it, so that it needs no Node.
# Usage: dist.sh BUILD FOLDER
set -euo pipefail
build=$(realpath "$1") folder=$(realpath "$2")
cd "$(dirname "$0")/.."

if [[ -n $(git status --porcelain -- viewer) ]]; then
    echo "viewer/ differs from the last commit, so the archive's built viewer would not match its sources." >&2
    exit 1
fi
name=$("$build/tracewire" --version | tr ' ' -)
viewer=()
while read -r file; do
    viewer+=("--prefix=$name/viewer/built/${file%"${file##*/}"}" "--add-file=$build/host/viewer/$file")
done < <(find "$build/host/viewer" -type f -printf '%P\n' | sort)
git archive "${viewer[@]}" --prefix="$name/" --output="$folder/$name.tar.gz" HEAD
echo "$folder/$name.tar.gz"
