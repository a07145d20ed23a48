"""Where a customer's visits fall in the year, and in the log."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.base import Base
from churncast.core.days import YEAR
from churncast.core.examples import Pairs
from churncast.core.features import Block, Column
from churncast.core.records import Records
from churncast.features.behaviour.windows import DAYS, window_totals


@dataclass(frozen=True)
class Anniversaries(Block):
    """Visits in the coming days of the calendar, in each of some earlier years."""

    days: int  # at most a year
    years: int

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(
            Column(f"log_visits_in_same_{self.days}_days_{k + 1}_years_ago", "season") for k in range(self.years)
        )

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        edges = tuple(365 * (k + 1) - ahead for k in range(self.years) for ahead in (self.days, 0))
        totals = window_totals(records.log.visits, pairs, edges, DAYS)
        return np.log1p(totals[:, 1::2] - totals[:, ::2])


@dataclass(frozen=True)
class TimeOfYear(Block):
    """The date and the last visit as points on a circle."""

    @property
    def columns(self) -> tuple[Column, ...]:
        own = Column("last_visit_sin", "season"), Column("last_visit_cos", "season")
        return Column("date_sin"), Column("date_cos"), *own

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        visits, last = records.log.visits, pairs.day.copy()
        ends = visits.ends(pairs.who, pairs.day)
        seen = ends > visits.offsets[pairs.who]
        last[seen] = visits.day[ends[seen] - 1]
        angles = (np.multiply(days, 2 * np.pi / YEAR, dtype=np.float32) for days in (pairs.day, last))
        return np.column_stack([wave(angle) for angle in angles for wave in (np.sin, np.cos)])


@dataclass(frozen=True)
class FromTheStart(Block):
    """Near 1 for customers first seen as the log begins: they may have been customers long before."""

    days: int = 90

    @property
    def columns(self) -> tuple[Column, ...]:
        return (Column("first_seen_near_start", "tenure"),)

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        visits, x = records.log.visits, np.zeros((len(pairs), 1), np.float32)
        starts = visits.offsets[pairs.who]
        seen = visits.ends(pairs.who, pairs.day) > starts
        x[seen, 0] = np.exp(np.minimum(base.start - visits.day[starts[seen]], 0) / np.float32(self.days))
        return x
