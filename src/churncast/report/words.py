"""How numbers and dates are written for a reader. A missing value is a dash."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from datetime import date
from functools import wraps
from typing import Any

DASH = "–"


def _or_dash(write: Callable[..., str]) -> Callable[..., str]:
    @wraps(write)
    def written(value: Any, *more: Any) -> str:
        missing = value is None or (isinstance(value, float) and not math.isfinite(value))
        return DASH if missing else write(value, *more).replace("-", "−")

    return written


@_or_dash
def count(value: float) -> str:
    return f"{value:z,.0f}"


@_or_dash
def decimal(value: float, places: int = 3) -> str:
    return f"{value:z,.{places}f}"


@_or_dash
def percent(share: float, places: int | None = None) -> str:
    """Whole percents, with one decimal place near either end."""
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    if places is None:
        places = 0 if 0.0995 <= abs(share) < 0.995 or share in (0, 1) else 1
    return f"{share:z.{places}%}"


@_or_dash
def points(change: float, places: int = 1) -> str:
    """A difference between two shares."""
    return f"{100 * change:z.{places}f} points"


@_or_dash
def amount(value: float) -> str:
    """Money in the data's own currency."""
    return f"{value:z,.{0 if abs(value) >= 100 else 2}f}"


@_or_dash
def day(when: date) -> str:
    return f"{when.day}\N{NO-BREAK SPACE}{when:%b\N{NO-BREAK SPACE}%Y}"


def plural(number: float, noun: str) -> str:
    nouns = noun.removesuffix("y") + "ies" if noun.endswith("cy") else noun + "s"
    return f"{count(number)} {noun if round(number) == 1 else nouns}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence(text: str) -> str:
    """With a capital first letter, and the rest as it was."""
    return text[:1].upper() + text[1:]


def label(name: str) -> str:
    """A name from the code, such as `log_loss`, as a heading."""
    return sentence(name.replace("_", " "))
