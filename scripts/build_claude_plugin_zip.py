#!/usr/bin/env python3
"""Builds dist/aissert-<version>.zip, for Claude Desktop's upload."""

from shipping import zips
from shipping.contents import CLAUDE
from shipping.program import exit_with

if __name__ == "__main__":
    exit_with(lambda: zips.main(CLAUDE))
