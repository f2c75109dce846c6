"""Edits a skill, and tests the gain on cases that the editor never saw."""
