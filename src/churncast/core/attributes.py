"""What is known about customers apart from their activity, each row with the day from which it holds."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from churncast.core.arrays import Ints, filter_slices, offsets_of, select_slices
from churncast.core.examples import Pairs
from churncast.core.ids import Ids

ALWAYS = -(1 << 30)  # the date of a row that has none


@dataclass(frozen=True)
class Attributes:
    """Customer i owns rows offsets[i] to offsets[i + 1], oldest first. A row replaces the one before it."""

    offsets: Ints
    valid_from: Ints  # int32
    table: pl.DataFrame  # Float64, Date and String columns

    @staticmethod
    def of(rows: pl.DataFrame, ids: Ids, as_of: int) -> Attributes:
        """From tidy rows: `id` (text), `values` (a struct) and optionally `valid_from`. Strangers are dropped."""
        who = ids.find(rows["id"])
        day = days_of(rows, "valid_from", ALWAYS)
        kept = np.flatnonzero((who >= 0) & (day < as_of))
        kept = kept[np.lexsort((day[kept], who[kept]))]
        found = Attributes(offsets_of(np.bincount(who[kept], minlength=len(ids))), day[kept], values_of(rows[kept]))
        return found.take(np.searchsorted(ids.keys, ids.keys))  # a customer's further policies get a copy

    @staticmethod
    def one_each(table: pl.DataFrame, customers: int) -> Attributes:
        return Attributes(np.arange(customers + 1), np.full(customers, ALWAYS, np.int32), table)

    @property
    def is_snapshot(self) -> bool:
        """Whether nobody has an earlier row, so that the values may be newer than the days they are used for."""
        return bool((np.diff(self.offsets) <= 1).all())

    def until(self, day: int) -> Attributes:
        keep = self.valid_from < day
        table = rows_at(self.table, np.flatnonzero(keep))
        return Attributes(filter_slices(self.offsets, keep), self.valid_from[keep], table)

    def take(self, chosen: Ints | slice) -> Attributes:
        offsets, rows = select_slices(self.offsets, chosen)
        return Attributes(offsets, self.valid_from[rows], rows_at(self.table, rows))

    def without(self, names: Collection[str]) -> Attributes:
        return replace(self, table=columns_but(self.table, names))

    def known(self, pairs: Pairs) -> pl.DataFrame:
        """Each pair's latest row before its day; blank where there is none."""
        row = np.searchsorted(self._places, _place(pairs.who, pairs.day)) - 1
        return rows_at(self.table, np.where(row >= self.offsets[pairs.who], row, -1))

    @cached_property
    def _places(self) -> Ints:
        return _place(np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets)), self.valid_from)


def _place(who: Ints, day: Ints) -> Ints:
    """One number that sorts by customer, then day."""
    return (who.astype(np.int64) << 32) + day


def rows_at(table: pl.DataFrame, rows: Ints | slice) -> pl.DataFrame:
    """Rows by position, with a blank one for -1. The table may have no columns."""
    if isinstance(rows, slice):
        return pl.DataFrame([column[rows] for column in table])
    at = pl.Series(rows).scatter(np.flatnonzero(rows < 0), None)
    return pl.DataFrame([column.gather(at) for column in table])


def columns_but(table: pl.DataFrame, names: Collection[str]) -> pl.DataFrame:
    """`drop` would take a user's column name such as `*` for a pattern."""
    return pl.DataFrame([column for column in table if column.name not in names])


def days_of(rows: pl.DataFrame, name: str, blank: int) -> Ints:
    """An optional date column as days."""
    if name not in rows.columns:
        return np.full(len(rows), blank, np.int32)
    return rows[name].to_physical().fill_null(blank).to_numpy()


def values_of(rows: pl.DataFrame) -> pl.DataFrame:
    """The user's own columns. Tidy rows keep them in a struct, so that no name can clash with a role."""
    return rows["values"].struct.unnest().rechunk() if "values" in rows.columns else pl.DataFrame()
