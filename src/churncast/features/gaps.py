"""The gaps between a customer's activity days."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Bools, Floats, Ints
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Block, Column
from churncast.core.records import Records


@dataclass(frozen=True)
class Gaps(Block):
    """The latest complete gaps in days, oldest first and padded on the left with 0, and then the silence so far."""

    steps: int

    @property
    def columns(self) -> tuple[Column, ...]:
        gaps = (Column(f"gap_{back}_back", "frequency") for back in range(self.steps, 0, -1))
        return *gaps, Column("days_silent", "silence")

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        visits = records.log.visits
        start, end = visits.offsets[pairs.who], visits.ends(pairs.who, pairs.day)
        x, seen = np.zeros((len(pairs), self.steps + 1), np.float32), end > start
        rows = np.maximum(end[seen, None] + np.arange(-self.steps - 1, 0), start[seen, None])
        x[seen] = np.diff(visits.day[rows], append=pairs.day[seen, None] - 1)
        return x


def gaps_after_visits(records: Records) -> tuple[Ints, Bools]:
    """For every visit, the gap that follows it and whether that is complete. A customer's last gap is their silence."""
    visits = records.log.visits
    complete = np.ones(len(visits.day), bool)
    complete[visits.offsets[1:][np.diff(visits.offsets) > 0] - 1] = False
    return np.where(complete, np.roll(visits.day, -1), records.as_of - 1) - visits.day, complete


def visit_numbers(records: Records) -> Ints:
    """For every visit, how many of the same customer came before it."""
    offsets = records.log.visits.offsets
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))
