"""Visits and spending in windows of time before a date."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats, Ints
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Block, Column
from churncast.core.history import REFUND_CHANNEL, Events
from churncast.core.parallel import kernel
from churncast.core.records import Records

DAYS, AMOUNT = 0, 1  # what `window_totals` can add up


@dataclass(frozen=True)
class RecentVisits(Block):
    """Activity days within each window."""

    windows: tuple[int, ...]  # rising

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(Column(f"log_visits_in_{days}_days", "frequency") for days in self.windows)

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        return np.log1p(window_totals(records.log.visits, pairs, self.windows, DAYS))


@dataclass(frozen=True)
class Presence(Block):
    """Whether the customer was active in each of the latest stretches of days, and in how many of a longer run."""

    days: int
    shown: int = 8
    counted: int = 12

    @property
    def columns(self) -> tuple[Column, ...]:
        each = (Column(f"active_in_{self.days}_day_stretch_{k + 1}", "frequency") for k in range(self.shown))
        return *each, Column(f"log_active_{self.days}_day_stretches", "frequency")

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        visits, x = records.log.visits, np.zeros((len(pairs), self.shown + 1), np.float32)
        ends = visits.ends(pairs.who, pairs.day)
        _presence(visits.day, visits.offsets[pairs.who], ends, pairs.day, self.days, self.counted, x)
        x[:, -1] = np.log1p(x[:, -1])
        return x


@dataclass(frozen=True)
class RecentAmounts(Block):
    windows: tuple[int, ...]

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(Column(f"log_amount_in_{days}_days", "spend") for days in self.windows)

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        return np.log1p(window_totals(records.log.visits, pairs, self.windows, AMOUNT))


@dataclass(frozen=True)
class RecentChannels(Block):
    """Days with an event in each channel, within each window. Refunds are a channel."""

    channels: tuple[str, ...]
    windows: tuple[int, ...]

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(
            Column(f"log_{name}_in_{days}_days", "refunds" if name == REFUND_CHANNEL else f"channel:{name}")
            for days in self.windows
            for name in self.channels
        )

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        slots = records.log.channel_slots(self.channels)
        return np.log1p(window_totals(records.log.events, pairs, self.windows, DAYS, slots, len(self.channels)))


def window_totals(
    events: Events, pairs: Pairs, windows: tuple[int, ...], what: int, slots: Ints | None = None, width: int = 1
) -> Floats:
    """Pairs × (windows × width). `slots` sends each channel to a column, or to none with -1."""
    x = np.zeros((len(pairs), len(windows), width), np.float32)
    slots = np.zeros(1, np.int64) if slots is None else slots
    rows = events.offsets[pairs.who], events.ends(pairs.who, pairs.day)
    _totals(events.day, events.channel, events.amount, what == DAYS, slots, *rows, pairs.day, np.array(windows), x)
    return x.reshape(len(pairs), len(windows) * width)


@kernel
def _totals(
    days: Ints, channel: Ints, values: Floats, count: bool, slots: Ints,
    starts: Ints, ends: Ints, today: Ints, windows: Ints, x: Floats,
) -> None:  # fmt: skip
    for i in range(len(starts)):
        k = 0
        for row in range(ends[i] - 1, starts[i] - 1, -1):
            while k < len(windows) and days[row] < today[i] - windows[k]:
                k += 1
            if k == len(windows):
                break
            if slots[channel[row]] >= 0:
                x[i, k, slots[channel[row]]] += 1 if count else values[row]
    for k in range(1, len(windows)):  # so far each window has only what the one before it lacks
        for slot in range(x.shape[2]):
            for i in range(len(starts)):
                x[i, k, slot] += x[i, k - 1, slot]


@kernel
def _presence(days: Ints, starts: Ints, ends: Ints, today: Ints, length: int, counted: int, x: Floats) -> None:
    for i in range(len(starts)):
        previous = -1
        for row in range(ends[i] - 1, starts[i] - 1, -1):
            stretch = (today[i] - 1 - days[row]) // length
            if stretch >= counted:
                break
            if stretch < x.shape[1] - 1:
                x[i, stretch] = 1
            x[i, -1] += stretch != previous
            previous = stretch
