"""`--backend claude`: isolated headless Claude Code workers on the user's own login."""
