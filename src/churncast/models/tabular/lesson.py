"""What a learner is given."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from churncast.core.arrays import Bools, Floats, Ints


def split(held_out: Bools) -> tuple[Ints, Ints]:
    """The rows to learn from and the rows to check on. Too few rows to part must serve as both."""
    if held_out.all() or not held_out.any():
        return np.arange(len(held_out)), np.arange(len(held_out))
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


@dataclass(frozen=True)
class Lesson:
    x: Floats
    y: Floats  # 1 for churn, else 0
    held_out: Bools  # the rows of a share of whole customers
    seed: int

    @cached_property
    def rate(self) -> float:
        """The share who churned, kept away from 0 and 1."""
        return float((self.y.sum() + 0.5) / (len(self.y) + 1))
