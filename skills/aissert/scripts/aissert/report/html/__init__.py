"""report.html: one file, with no script and no remote asset."""

from .page import render

__all__ = ["render"]
