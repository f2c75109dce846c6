"""Making golden sets: scaffolding, importing, drafting, reviewing and lint."""
