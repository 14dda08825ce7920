#!/bin/sh
# Installs the pinned clients into the folder given, for TRUEUP_CLIENTS_DIR.
set -eu
folder=${1:?Name the folder to install into}
mkdir -p "$folder"
folder=$(cd "$folder" && pwd)

# The clients run with an empty environment, and find Node 24 in this one place.
if [ ! -x "$folder/node/bin/node" ]; then
    if node -e 'process.exit(parseInt(process.versions.node) < 24 ? 1 : 0)' 2>/dev/null; then
        mkdir -p "$folder/node/bin"
        ln -s "$(node -p process.execPath)" "$folder/node/bin/node"
    elif command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$folder/node" --channel conda-forge nodejs=24
    else
        echo "The clients need Node 24. Install it, or micromamba, and run this again." >&2
        exit 1
    fi
fi

PATH="$folder/node/bin:$PATH" npm install --prefix "$folder" --save-exact --no-audit --no-fund \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0
