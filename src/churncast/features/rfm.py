"""How often, how lately and for how long a customer has been active."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Block, Column
from churncast.core.records import Records


@dataclass(frozen=True)
class Rfm(Block):
    """Plain counts of days. Any mix of them is a possible customer, and all are 0 before a first activity."""

    @property
    def columns(self) -> tuple[Column, ...]:
        pace = Column("repeats", "frequency"), Column("days_first_to_last", "frequency")  # one is no pace alone
        return *pace, Column("days_silent", "silence")

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        visits = records.log.visits
        start, end = visits.offsets[pairs.who], visits.ends(pairs.who, pairs.day)
        x, seen = np.zeros((len(pairs), 3), np.float32), end > start
        rows = slice(None) if seen.all() else seen
        first, last = visits.day[start[rows]], visits.day[end[rows] - 1]
        x[rows, 0], x[rows, 1], x[rows, 2] = (end - start)[rows] - 1, last - first, pairs.day[rows] - 1 - last
        return x
