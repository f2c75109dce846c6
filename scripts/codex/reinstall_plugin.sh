#!/usr/bin/env bash
# Validates the working tree, then installs it in Codex in place of any earlier copy.
# $AISSERT_PYTHON picks the interpreter.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

if ! command -v codex >/dev/null; then
  echo "error: codex: is not on PATH. Install the Codex CLI." >&2
  exit 2
fi

# Codex has no validator of its own.
"${AISSERT_PYTHON:-python3}" -B "$root/scripts/build_codex_plugin_zip.py" --check

# The marketplace may point at another clone. Removing it fails on a first install.
codex plugin marketplace remove aissert >/dev/null 2>&1 || true
codex plugin marketplace add "$root"
codex plugin add aissert@aissert
echo "Installed from $root. Restart Codex to load it."
