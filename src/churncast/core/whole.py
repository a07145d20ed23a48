"""Checks the whole numbers that users give."""

from __future__ import annotations

from numbers import Real
from typing import Any

from churncast.core.errors import InputError

LARGEST_SEED = (1 << 31) - 1


def whole(value: Any, option: str, least: int, most: int) -> int:
    """As a plain int, so that NumPy's integers and floats such as 30.0 serve too."""
    if not (isinstance(value, Real) and least <= float(value) <= most and value == int(float(value))):
        raise InputError(f"{option} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(float(value))


def whole_seed(seed: Any) -> int:
    return whole(seed, "--seed", 0, LARGEST_SEED)
