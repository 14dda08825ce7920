#!/bin/sh
# Installs npm packages, and Node 24 to run them, into a folder: npm_install.sh FOLDER PACKAGE...
set -eu
folder=${1:?Name the folder to install into}
shift
mkdir -p "$folder"
folder=$(cd "$folder" && pwd)

# They run with an empty environment, and find Node 24 in this one place.
if [ ! -x "$folder/node/bin/node" ]; then
    if node -e 'process.exit(parseInt(process.versions.node) < 24 ? 1 : 0)' 2>/dev/null; then
        mkdir -p "$folder/node/bin"
        ln -s "$(node -p process.execPath)" "$folder/node/bin/node"
    elif command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$folder/node" --channel conda-forge nodejs=24
    else
        echo "This needs Node 24. Install it, or micromamba, and run this again." >&2
        exit 1
    fi
fi

PATH="$folder/node/bin:$PATH" npm install --prefix "$folder" --no-package-lock --no-audit --no-fund "$@"
