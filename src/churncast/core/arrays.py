"""Names for the array types, and the few array operations that several layers need."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def sigmoid(x: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def logit(p: Floats, margin: float = 1e-6) -> Floats:
    """Log odds, with p kept `margin` away from 0 and 1."""
    p = np.clip(p, margin, 1 - margin)
    return np.log(p / (1 - p))


def signed_log(x: Floats) -> Floats:
    return np.sign(x) * np.log1p(np.abs(x))


def offsets_of(lengths: Ints) -> Ints:
    """Where each of several consecutive slices starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def select_slices(offsets: Ints, chosen: Ints | slice) -> tuple[Ints, Ints | slice]:
    """New offsets, and the rows to keep, when only the chosen slices remain."""
    if isinstance(chosen, slice):
        start, stop, _ = chosen.indices(len(offsets) - 1)
        return offsets[start : stop + 1] - offsets[start], slice(offsets[start], offsets[stop])
    lengths = offsets[chosen + 1] - offsets[chosen]
    kept = offsets_of(lengths)
    return kept, np.repeat(offsets[chosen] - kept[:-1], lengths) + np.arange(kept[-1])


def filter_slices(offsets: Ints, keep: Bools) -> Ints:
    """New offsets when only the rows marked in `keep` remain."""
    return offsets_of(keep.view(np.uint8))[offsets]
