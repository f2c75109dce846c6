"""Checks that read a package, and run nothing of it."""
