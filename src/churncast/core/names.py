"""What a column's name says about it."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase


def words_of(name: str) -> list[str]:
    """`CancelDate`, `cancel_date` and `Cancel date` all give ["cancel", "date"]."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def mentions(name: str, patterns: str) -> bool:
    """Whether a word of the name matches one of several patterns, such as "cancel* lapse"."""
    return any(fnmatchcase(word, pattern) for word in words_of(name) for pattern in patterns.split())
