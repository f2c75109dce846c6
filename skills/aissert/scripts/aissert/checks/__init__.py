"""Deterministic assertions on text and JSON."""
