"""Triggers: whether a host picks a skill when it should, and leaves it alone otherwise."""
