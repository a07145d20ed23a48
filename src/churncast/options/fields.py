"""Declares an option together with its help."""

from __future__ import annotations

from dataclasses import field
from typing import Any


def option(panel: str, metavar: str, text: str, default: Any = None, *, saved: bool = True) -> Any:
    """A tuple as the default means a list of names. `saved` is whether a model folder keeps the value."""
    return field(default=default, metadata={"panel": panel, "metavar": metavar, "help": text, "saved": saved})
