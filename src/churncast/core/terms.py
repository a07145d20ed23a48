"""The terms of policies or subscriptions, sorted by policy and start into flat arrays."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from churncast.core.arrays import Bools, Floats, Ints, filter_slices, select_slices
from churncast.core.attributes import columns_but, rows_at
from churncast.core.examples import Pairs
from churncast.core.parallel import kernel

NEVER = 1 << 30  # the date of something that has not happened
PER_TERM = ("start", "end", "cancelled", "paid", "censored", "premium", "others")


class Cover(NamedTuple):
    """How each pair's policy stood, as far as was known before the pair's day."""

    term: Ints  # the row of the term whose cover reaches furthest; -1 before the first
    end: Ints  # its last day of cover; NEVER while it is open-ended
    finished: Ints  # the row of the term that had ended most lately, or -1

    def due(self, day: Ints) -> Ints:
        """The day on which cover may stop: its end, or the pair's own day while it is open-ended."""
        return np.where((self.end == NEVER) | (self.term < 0), day, self.end)


@dataclass(frozen=True)
class Terms:
    """Policy i owns rows offsets[i] to offsets[i + 1]. Every term was in force for at least a day."""

    offsets: Ints
    start: Ints  # int32, as are the other dates
    end: Ints  # the last day of cover as agreed at the start; NEVER if it is open-ended
    cancelled: Ints  # the last day of cover if that was cut short or notice was given, else NEVER
    paid: Ints  # the first day of income after cover stopped, else NEVER
    censored: Bools  # whether cover stopped for a cause that is not churn
    premium: Floats  # NaN where it is not given
    others: Ints  # how many other policies of the customer were in force at the start
    table: pl.DataFrame  # the attributes of each term
    known_at_end: tuple[str, ...] = ()  # the attributes that count from a term's end, not its start
    offer: str | None = None  # the attribute that holds the premium offered for the next term
    policy: pl.Series | None = None  # an id for each policy, where a customer may hold several

    @cached_property
    def stop(self) -> Ints:
        """The last day of each term's cover, as things turned out."""
        return np.minimum(self.end, self.cancelled)

    @cached_property
    def owners(self) -> Ints:
        """The policy of each term."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    def until(self, day: int) -> Terms:
        """Later terms, cancellations, payments and causes are gone, as is all that is known only at a later end."""
        running = self.stop >= day
        late = [pl.when(pl.Series(~running)).then(pl.col(name)) for name in self.known_at_end]
        then = replace(
            self,
            cancelled=np.where(self.cancelled < day, self.cancelled, NEVER),
            paid=np.where(self.paid < day, self.paid, NEVER),
            censored=self.censored & ~running,
            table=self.table.with_columns(late),
        )
        begun = self.start < day
        return then._keep(filter_slices(self.offsets, begun), np.flatnonzero(begun))

    def take(self, chosen: Ints | slice) -> Terms:
        policy = None if self.policy is None else self.policy[chosen]
        return replace(self._keep(*select_slices(self.offsets, chosen)), policy=policy)

    def without(self, names: Collection[str]) -> Terms:
        return replace(
            self,
            table=columns_but(self.table, names),
            known_at_end=tuple(name for name in self.known_at_end if name not in names),
            offer=None if self.offer in names else self.offer,
        )

    def cover(self, pairs: Pairs) -> Cover:
        return Cover(*_cover(self.offsets, self.start, self.end, self.cancelled, pairs.who, pairs.day))

    def known(self, pairs: Pairs) -> pl.DataFrame:
        """The current term's attributes; those known only at the end come from the last term that has ended."""
        cover = self.cover(pairs)
        late = rows_at(self.table.select(self.known_at_end), cover.finished)
        return rows_at(self.table, cover.term).with_columns(late.get_columns())

    def _keep(self, offsets: Ints, rows: Ints | slice) -> Terms:
        arrays = {name: getattr(self, name)[rows] for name in PER_TERM}
        return replace(self, offsets=offsets, table=rows_at(self.table, rows), **arrays)


@kernel
def _cover(offsets: Ints, start: Ints, end: Ints, cancelled: Ints, who: Ints, day: Ints) -> tuple[Ints, Ints, Ints]:
    term, finished = np.full(len(who), -1, np.int64), np.full(len(who), -1, np.int64)
    reach = np.full(len(who), -NEVER, np.int32)
    for i in range(len(who)):
        latest = -NEVER
        for row in range(offsets[who[i]], offsets[who[i] + 1]):
            if start[row] >= day[i]:
                break
            stop = min(end[row], cancelled[row]) if cancelled[row] < day[i] else end[row]
            if stop >= reach[i]:
                term[i], reach[i] = row, stop
            if latest <= stop < day[i]:
                finished[i], latest = row, stop
    return term, reach, finished
