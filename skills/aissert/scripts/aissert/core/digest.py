"""The one hash of parsed data.

Stored runs hold these digests, so the recipe can never change.
"""

from __future__ import annotations

import hashlib
import json


def digest(*values: object) -> str:
    """SHA-256 of the values as canonical JSON. Exact numbers count by their `str`."""
    text = json.dumps(values, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(text.encode("ascii")).hexdigest()
