"""What `scripts/bench` runs. Each benchmark is a function from a `Lab` to rows of the table."""
