#!/bin/sh
# Installs MCP's own checkers into the folder given, for TRUEUP_CHECKERS_DIR.
exec sh "$(dirname "$0")/../npm_install.sh" "${1:-}" \
    @modelcontextprotocol/inspector@2.19.0 @modelcontextprotocol/conformance@0.1.16
