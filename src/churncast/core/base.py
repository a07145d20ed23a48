"""The summary of the whole customer base: all that a forecast for one customer may know of the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from churncast.core.arrays import Floats, Ints
from churncast.core.records import Records
from churncast.core.saveable import Saveable


@dataclass(frozen=True)
class Base(Saveable):
    """Counts for each calendar day from `start` to the day before `as_of`. Those of buckets add up exactly."""

    start: int
    as_of: int
    visits: Floats  # customers who were active
    channels: dict[str, Floats]  # customers with an event in each channel

    @staticmethod
    def of(records: Records) -> Base:
        history = records.history
        if history is None or not len(history.events.day):
            return Base(records.as_of, records.as_of, np.zeros(0), {})
        visits, events = history.visits, history.events
        start = int(events.day.min())
        span = records.as_of - start

        def count(cells: Ints, rows: int = 1) -> Floats:
            return np.bincount(cells, minlength=rows * span).astype(np.float64)

        by_channel = count(events.channel.astype(np.int64) * span + (events.day - start), len(history.channels))
        channels = dict(zip(history.channels, by_channel.reshape(-1, span), strict=True))
        return Base(start, records.as_of, count(visits.day - start), channels)

    @staticmethod
    def merge(parts: Sequence[Base]) -> Base:
        """The summary of several buckets of customers with one as-of date."""
        start, as_of = min(part.start for part in parts), parts[0].as_of

        def total(counts: list[Floats]) -> Floats:
            return np.sum([np.pad(days, (as_of - start - len(days), 0)) for days in counts], axis=0)

        names = sorted({name for part in parts for name in part.channels})
        channels = {name: total([part.channels[name] for part in parts if name in part.channels]) for name in names}
        return Base(start, as_of, total([p.visits for p in parts]), channels)

    @property
    def span(self) -> int:
        return self.as_of - self.start

    def until(self, day: int) -> Base:
        start = min(self.start, day)
        past = slice(day - start)
        channels = {name: days[past] for name, days in self.channels.items()}
        return replace(self, start=start, as_of=day, visits=self.visits[past], channels=channels)

    def busiest_channels(self, most: int) -> tuple[str, ...]:
        """Up to `most` channels that have been used, busiest first."""
        totals = sorted((-days.sum(), name) for name, days in self.channels.items())
        return tuple(name for total, name in totals[:most] if total)
