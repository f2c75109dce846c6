"""`--backend codex`: isolated `codex exec` workers on the user's own login and provider."""
