"""What a business that looks once a month sees: totals of whole calendar months, as they stood on the 1st."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats, Ints, signed_log
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Block, Column, Features
from churncast.core.records import Records
from churncast.core.task import Task
from churncast.features.daily import channel_idea
from churncast.features.daily_series import daily_series


def first_of_month(day: Ints, months_back: int | Ints = 0) -> Ints:
    month = day.astype("datetime64[D]").astype("datetime64[M]") - months_back
    return month.astype("datetime64[D]").astype(np.int32)


@dataclass(frozen=True)
class MonthlyTotals(Block):
    """Each channel's total, then its number of active days, in the last `window` complete months; as signed logs."""

    channels: tuple[str, ...]
    window: int

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(
            Column(f"{channel} {feature}, month {month + 1}", channel_idea(channel, idea))
            for channel in self.channels
            for feature, idea in (("total", "spend"), ("days", "frequency"))
            for month in range(self.window)
        )

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        found = np.empty((len(pairs), len(self.channels), 2, self.window), np.float32)
        firsts = first_of_month(pairs.day)
        for first in np.unique(firsts):
            rows, starts = firsts == first, first_of_month(first, np.arange(self.window, 0, -1))
            series = daily_series(records.log, Pairs.on(pairs.who[rows], first), self.channels, first - starts[0])
            for kind, values in enumerate((series, series != 0)):
                found[rows, :, kind] = np.add.reduceat(values, starts - starts[0], axis=2, dtype=np.float32)
        return signed_log(found.reshape(len(pairs), len(self.columns)))


@dataclass(frozen=True)
class OnTheFirst(Block):
    """Features as they were on the 1st of the pair's month, then whether the customer could be scored that day."""

    features: Features
    task: Task

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*self.features.columns, Column("scored on the 1st"))

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        firsts, scored = Pairs.on(pairs.who, first_of_month(pairs.day)), np.zeros(len(pairs), bool)
        customers = np.unique(pairs.who)
        own_records = records.take(customers)
        for first in np.unique(firsts.day):
            scored |= (firsts.day == first) & np.isin(pairs.who, customers[self.task.at_risk(own_records, int(first))])
        x = np.zeros((len(pairs), len(self.columns)), np.float32)
        x[scored, :-1], x[:, -1] = self.features.compute(records, firsts[scored], base), scored
        return x
