"""Whether this Python's SQLite can run our statements."""

from __future__ import annotations

import sqlite3

OLDEST = (3, 35)
"""The first version with RETURNING and DROP COLUMN."""


def sqlite_fault() -> str | None:
    """Return why SQLite cannot be used and what to do about it, or None if it can."""
    if sqlite3.sqlite_version_info >= OLDEST:
        return None
    found, needed = sqlite3.sqlite_version, ".".join(map(str, OLDEST))
    return f"SQLite {found} is too old; use a Python that has SQLite {needed} or later"
