"""Checks that run a skill's scripts."""
