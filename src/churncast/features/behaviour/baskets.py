"""The size of a customer's visits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats, Ints
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Block, Column
from churncast.core.parallel import kernel
from churncast.core.records import Records

NAMES = ("first_amount", "last_amount", "previous_amount", "mean_amount", "largest_amount", "last_rows", "mean_rows")


@dataclass(frozen=True)
class Baskets(Block):
    visits: int = 16  # how many of the latest visits the means cover

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(Column(f"log_{name}", "spend") for name in NAMES)

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        visits, x = records.log.visits, np.zeros((len(pairs), len(NAMES)), np.float32)
        _baskets(
            visits.amount, visits.rows, visits.offsets[pairs.who], visits.ends(pairs.who, pairs.day), self.visits, x
        )
        return np.log1p(x, out=x)


@dataclass(frozen=True)
class LastAmount(Block):
    """Round and repeated amounts mark a pledge or a standing order."""

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(Column(name, "spend") for name in ("last_amount_round", "last_amount_same", "last_amount_change"))

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        visits, x = records.log.visits, np.zeros((len(pairs), 3), np.float32)
        _last_amount(visits.amount, visits.offsets[pairs.who], visits.ends(pairs.who, pairs.day), x)
        return x


@kernel
def _last_amount(amount: Floats, starts: Ints, ends: Ints, x: Floats) -> None:
    for i in range(len(starts)):
        if ends[i] > starts[i]:
            last = amount[ends[i] - 1]
            x[i, 0] = last == 5 * np.floor(last / 5)
            if ends[i] > starts[i] + 1:
                previous = amount[ends[i] - 2]
                x[i, 1], x[i, 2] = last == previous, (last - previous) / max(last + previous, 1e-6)


@kernel
def _baskets(amount: Floats, rows: Floats, starts: Ints, ends: Ints, most: int, x: Floats) -> None:
    for i in range(len(starts)):
        start, end = starts[i], ends[i]
        if end == start:
            continue
        count, spent, largest, lines = min(most, end - start), 0.0, 0.0, 0.0
        for row in range(end - count, end):
            spent, largest, lines = spent + amount[row], max(largest, amount[row]), lines + rows[row]
        x[i, 0], x[i, 1], x[i, 2] = amount[start], amount[end - 1], amount[max(start, end - 2)]
        x[i, 3], x[i, 4], x[i, 5], x[i, 6] = spent / count, largest, rows[end - 1], lines / count
