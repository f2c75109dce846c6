#!/usr/bin/env bash
# Validates the working tree, then installs it in Claude Code in place of any earlier copy.
# $AISSERT_PYTHON picks the interpreter.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

if ! command -v claude >/dev/null; then
  echo "error: claude: is not on PATH. Install Claude Code." >&2
  exit 2
fi

"${AISSERT_PYTHON:-python3}" -B "$root/scripts/build_claude_plugin_zip.py" --check
claude plugin validate --strict "$root/.claude-plugin/plugin.json"
claude plugin validate --strict "$root/.claude-plugin/marketplace.json"

# `plugin update` does nothing while the version is the same. These two fail on a first install.
claude plugin uninstall aissert@aissert >/dev/null 2>&1 || true
claude plugin marketplace remove aissert >/dev/null 2>&1 || true
claude plugin marketplace add "$root"
claude plugin install aissert@aissert
echo "Installed from $root. Restart Claude Code to load it."
