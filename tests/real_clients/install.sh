#!/bin/sh
# Installs the pinned clients into the folder given, for TRUEUP_CLIENTS_DIR.
exec sh "$(dirname "$0")/../npm_install.sh" "${1:-}" \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0
