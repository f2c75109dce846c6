"""Run folders that earlier releases wrote, and that this one must still open."""
