#!/usr/bin/env python3
"""Builds dist/aissert-codex-<version>.zip, a marketplace that holds the Codex plugin."""

from shipping import zips
from shipping.contents import CODEX
from shipping.program import exit_with

if __name__ == "__main__":
    exit_with(lambda: zips.main(CODEX))
