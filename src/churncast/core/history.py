"""An activity log, sorted by customer and day into flat arrays."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from churncast.core.arrays import Bools, Floats, Ints, filter_slices, offsets_of, select_slices
from churncast.core.parallel import blocks, kernel, parallel_map

PLAIN_CHANNEL = "activity"  # the only channel of a log without any
REFUND_CHANNEL = "(refund)"  # holds every negative amount
CHANNEL_BITS = 10
MAX_CHANNELS = (1 << CHANNEL_BITS) - 1
DAY_ZERO = 1 << 21  # added to a day so that it packs as an unsigned number


@dataclass(frozen=True)
class Events:
    """Daily totals. Customer i owns rows offsets[i] to offsets[i + 1], oldest first."""

    offsets: Ints  # int64
    day: Ints  # int32
    channel: Ints  # uint16
    amount: Floats  # float32; the number of rows where the log has no amounts
    rows: Floats  # float32; how many rows of the log this total holds

    def take(self, chosen: Ints | slice) -> Events:
        return self._keep(*select_slices(self.offsets, chosen))

    def where(self, keep: Bools) -> Events:
        return self._keep(filter_slices(self.offsets, keep), keep)

    def owners(self) -> Ints:
        """The customer of each row."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    def ends(self, who: Ints, day: Ints) -> Ints:
        """For each (customer, day), the row after the customer's last one before that day."""
        return _ends(self.offsets, self.day, who, day)

    def _keep(self, offsets: Ints, rows: Ints | Bools | slice) -> Events:
        return Events(offsets, self.day[rows], self.channel[rows], self.amount[rows], self.rows[rows])


@dataclass(frozen=True)
class History:
    """Everything that customers did before `as_of`. `until` is the only way to look back."""

    visits: Events  # one row for each activity day; its `channel` means nothing
    events: Events  # one row for each day and channel, with refunds and channels that are not activity
    channels: tuple[str, ...]  # the names of `events.channel`; refer to a channel by name, since buckets differ
    has_amounts: bool
    as_of: int

    @staticmethod
    def of(
        log: pl.DataFrame, who: Ints, customers: int, as_of: int, activity_channels: Collection[str] | None = None
    ) -> History:
        """Sort a tidy log: `day` (Date, all before as-of), and optionally `amount` and `channel` (text, no nulls)."""
        has_amounts = "amount" in log.columns
        amount = log["amount"].cast(pl.Float32).fill_null(0).to_numpy() if has_amounts else np.ones(len(log), "f4")
        names, channel = _channel_codes(log, amount < 0)
        days = log["day"].to_physical().to_numpy()
        offsets, packed = _by_customer(who, customers, days, channel, amount.view(np.uint32))
        counts = np.array([n != REFUND_CHANNEL and (not activity_channels or n in activity_channels) for n in names])
        visits = Events(*_add_up(offsets, packed, counts, False))
        plain = len(names) == 1 and counts.all()
        events = visits if plain else Events(*_add_up(offsets, packed, np.ones_like(counts), True))
        return History(visits, events, names, has_amounts, as_of)

    def until(self, day: int) -> History:
        if day > self.as_of:
            raise ValueError("a history cannot be moved forward")
        visits = self.visits.where(self.visits.day < day)
        events = visits if self.events is self.visits else self.events.where(self.events.day < day)
        return replace(self, visits=visits, events=events, as_of=day)

    def take(self, chosen: Ints | slice) -> History:
        visits = self.visits.take(chosen)
        return replace(self, visits=visits, events=visits if self.events is self.visits else self.events.take(chosen))

    def channel_slots(self, names: tuple[str, ...]) -> Ints:
        """For each channel code here, its position in `names`, or -1."""
        return np.array([names.index(name) if name in names else -1 for name in self.channels], np.int64)


def _channel_codes(log: pl.DataFrame, refund: Bools) -> tuple[tuple[str, ...], Ints]:
    names, codes = [PLAIN_CHANNEL], np.zeros(len(log), np.uint16)
    if "channel" in log.columns and len(log):
        names = log["channel"].unique().cast(pl.String).sort().to_list()
        codes = log["channel"].cast(pl.Enum(names)).to_physical().to_numpy().astype(np.uint16)
    if refund.any():
        codes[refund] = len(names)
        names.append(REFUND_CHANNEL)
    return tuple(names), codes


def _by_customer(who: Ints, customers: int, *cells: Ints) -> tuple[Ints, Ints]:
    """Offsets, and each row's day, channel and amount in its customer's slice as one word that sorts in that order."""
    counts, turn = _take_turns(who, customers)
    offsets, packed = offsets_of(counts), np.empty(len(who), np.uint64)
    parallel_map(
        lambda b: _pack(offsets, packed, *(each[b] for each in (who, turn, *cells))), blocks(len(who), 1 << 18)
    )
    parallel_map(lambda b: _sort_slices(offsets[b.start : b.stop + 1], packed), blocks(customers, 1 << 16))
    return offsets, packed


@kernel
def _take_turns(who: Ints, customers: int) -> tuple[Ints, Ints]:
    """The number of rows of each customer, and how many of them come before each row."""
    counts, turn = np.zeros(customers, np.int32), np.empty(len(who), np.int32)
    for row in range(len(who)):
        turn[row] = counts[who[row]]
        counts[who[row]] += 1
    return counts, turn


@kernel
def _pack(offsets: Ints, packed: Ints, who: Ints, turn: Ints, day: Ints, channel: Ints, amount_bits: Ints) -> None:
    places = np.empty(len(who), np.int64)
    for row in range(len(who)):  # a pass of its own, so that its cache misses overlap
        places[row] = offsets[who[row]] + turn[row]
    for row in range(len(who)):
        cell = np.uint64((day[row] + DAY_ZERO) << CHANNEL_BITS | channel[row])
        packed[places[row]] = cell << np.uint64(32) | np.uint64(amount_bits[row])


@kernel
def _sort_slices(offsets: Ints, packed: Ints) -> None:
    for i in range(len(offsets) - 1):
        for row in range(offsets[i] + 1, offsets[i + 1]):
            if packed[row] < packed[row - 1]:
                packed[offsets[i] : offsets[i + 1]].sort()
                break


@kernel
def _add_up(offsets: Ints, packed: Ints, wanted: Bools, by_channel: bool) -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """Totals of the wanted channels for each customer and day, or each customer, day and channel."""
    size, amounts = len(packed), packed.view(np.float32)[::2]  # the low half of a little-endian word
    day, channel = np.empty(size, np.int32), np.empty(size, np.uint16)
    amount, rows = np.empty(size, np.float32), np.empty(size, np.float32)
    kept, at, total = np.zeros(len(offsets), np.int64), -1, 0.0
    for i in range(len(offsets) - 1):
        previous = np.int64(-1)
        for row in range(offsets[i], offsets[i + 1]):
            cell = np.int64(packed[row] >> np.uint64(32))
            if not wanted[cell & MAX_CHANNELS]:
                continue
            cell = cell if by_channel else cell & ~MAX_CHANNELS
            if cell != previous:
                at, previous, total = at + 1, cell, 0.0
                day[at], channel[at], rows[at] = (cell >> CHANNEL_BITS) - DAY_ZERO, cell & MAX_CHANNELS, 0
            total += amounts[row]
            amount[at] = total
            rows[at] += 1
        kept[i + 1] = at + 1
    return kept, day[: at + 1], channel[: at + 1], amount[: at + 1], rows[: at + 1]


@kernel
def first_from(days: Ints, start: int, stop: int, day: int) -> int:
    """The first row in [start, stop) dated `day` or later, or `stop`. For use inside kernels."""
    while start < stop:
        middle = (start + stop) >> 1
        if days[middle] < day:
            start = middle + 1
        else:
            stop = middle
    return start


@kernel
def _ends(offsets: Ints, days: Ints, who: Ints, day: Ints) -> Ints:
    ends = np.empty(len(who), np.int64)
    for i in range(len(who)):
        start, stop = offsets[who[i]], offsets[who[i] + 1]
        ends[i] = stop if start == stop or days[stop - 1] < day[i] else first_from(days, start, stop, day[i])
    return ends
