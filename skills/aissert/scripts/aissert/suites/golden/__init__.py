"""Golden sets and a skill's own cases: loading them, and planning, scoring and comparing runs."""
