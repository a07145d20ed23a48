"""Turns the user's own columns into numbers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints
from churncast.core.base import Base
from churncast.core.days import YEAR
from churncast.core.errors import InputError
from churncast.core.examples import Pairs
from churncast.core.features import Block, Column
from churncast.core.records import Records
from churncast.core.saveable import Saveable

MOST_LEVELS = 60  # of one column; rarer categories are pooled with unseen ones
ALL_LEVELS = 600  # of all columns together
FEWEST_CUSTOMERS = 5  # in a category that has its own column, so that no id is ever a feature
LARGEST = 1e15  # so that squares fit in a float32


@dataclass(frozen=True)
class Quantity(Saveable):
    """A number, or a date as years. Values stay within the range that was learnt, and a blank is the median."""

    name: str
    is_date: bool
    as_age: bool  # whether a date becomes an age, rather than a calendar year
    low: float = -LARGEST
    median: float = 0.0
    high: float = LARGEST
    has_blanks: bool = False

    @staticmethod
    def of(column: pl.Series, day: Ints, as_age: bool, mark_blanks: bool) -> Quantity | None:
        is_date = column.dtype == pl.Date
        values = Quantity(column.name, is_date, as_age).values(column, day)
        blank = np.isnan(values)
        if blank.all():
            return None
        low, median, high = np.quantile(values[~blank], [0, 0.5, 1]).tolist()
        has_blanks = mark_blanks and bool(blank.any())
        return (
            Quantity(column.name, is_date, as_age, low, median, high, has_blanks) if low < high or has_blanks else None
        )

    @property
    def names(self) -> list[str]:
        name = f"years since {self.name}" if self.is_date and self.as_age else self.name
        return [name, f"{self.name} is blank"][: 1 + self.has_blanks]

    def values(self, column: pl.Series, day: Ints) -> Floats:
        """NaN for a blank."""
        if column.count() and column.dtype != (pl.Date if self.is_date else pl.Float64):
            raise InputError(
                f"The column {self.name!r} held {'dates' if self.is_date else 'numbers'} when the model was fitted, "
                "but not all of its values are such now. Correct them, or fit again with forecast."
            )
        values = column.to_physical().cast(pl.Float64).to_numpy()
        if self.is_date:
            values = (day - values) / YEAR if self.as_age else 1970 + values / YEAR
        return values.clip(self.low, self.high)

    def fill(self, x: Floats, column: pl.Series, day: Ints) -> None:
        values = self.values(column, day)
        blank = np.isnan(values)
        x[:, 0], x[:, 1:] = np.where(blank, self.median, values), blank[:, None]


@dataclass(frozen=True)
class Category(Saveable):
    """A 0/1 column for each common value. A rare or unseen one is 0 in all of them."""

    name: str
    levels: tuple[str, ...]  # "" stands for a blank

    @staticmethod
    def of(column: pl.Series, customer: Ints, most: int) -> Category | None:
        counts = pl.DataFrame({"level": column.fill_null(""), "customer": customer}).group_by("level").n_unique()
        common = counts.filter(pl.col("customer") >= FEWEST_CUSTOMERS).sort(-pl.col("customer").cast(int), "level")
        return Category(column.name, tuple(common["level"][:most])) if len(common) and len(counts) > 1 else None

    @property
    def names(self) -> list[str]:
        return [f"{self.name} = {level}" if level else f"{self.name} is blank" for level in self.levels]

    def fill(self, x: Floats, column: pl.Series, day: Ints) -> None:
        if column.dtype == pl.Float64:  # codes that were text because of values that this file lacks
            column = column.cast(pl.String).str.strip_suffix(".0")
        codes = column.cast(pl.String).fill_null("").cast(pl.Enum(self.levels), strict=False).to_physical()
        x[codes.is_not_null().arg_true().to_numpy(), codes.drop_nulls().to_numpy()] = 1


@dataclass(frozen=True)
class AttributeColumns(Block):
    encoders: tuple[Quantity | Category, ...]

    @staticmethod
    def of(records: Records, pairs: Pairs) -> AttributeColumns:
        """Learns ranges and categories from these pairs. A column that never varies among them is left out."""
        table, day = records.known(pairs), _day_of_ages(records, pairs)
        late = () if records.terms is None else records.terms.known_at_end  # blank only says that no term has ended
        most = min(MOST_LEVELS, max(2, ALL_LEVELS // max(1, table.dtypes.count(pl.String()))))
        encoders = (
            Category.of(column, records.ids.keys[pairs.who], most)
            if column.dtype == pl.String
            else Quantity.of(column, day, as_age=records.labels is None, mark_blanks=column.name not in late)
            for column in sorted(table, key=lambda column: column.name)
        )
        return AttributeColumns(tuple(each for each in encoders if each is not None))

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(Column(name, f"attribute:{each.name}") for each in self.encoders for name in each.names)

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        table, day, at = records.known(pairs), _day_of_ages(records, pairs), 0
        x = np.zeros((len(pairs), len(self.columns)), np.float32)
        for encoder in self.encoders:
            if encoder.name not in table.columns:
                raise InputError(
                    f"The model uses the column {encoder.name!r}, which is missing. Add it to the input, or give "
                    "the --customers file that holds it."
                )
            width = len(encoder.names)
            encoder.fill(x[:, at : at + width], table[encoder.name], day)
            at += width
        return x


def _day_of_ages(records: Records, pairs: Pairs) -> Ints:
    """A policy's ages are those at its renewal."""
    return pairs.day if records.terms is None else records.terms.cover(pairs).due(pairs.day)
