"""A Spark DataFrame as the readers see any source. The driver holds only a sample of its rows."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import TimestampType

from churncast.read.table import SAMPLE_ROWS, Table

MOST_ROWS = 200_000  # that one question about the whole table brings to the driver


@dataclass(frozen=True)
class SparkTable(Table):
    """Its parts hold the sample."""

    frame: DataFrame = field(kw_only=True)
    rows: int = field(kw_only=True)
    customer: str | None = field(default=None, kw_only=True)  # the column of ids, where `whole` is asked for

    def select(self, names: Iterable[str]) -> DataFrame:
        """These columns, and those that --where tests."""
        return self.frame.select(*map(column, dict.fromkeys([*names, *self.tested])))

    def distinct(self, *columns: str) -> pl.DataFrame:
        return self._fetch(self.select(columns).distinct().limit(MOST_ROWS))[list(columns)].unique()

    @cached_property
    def whole(self) -> pl.DataFrame:
        """Every row of some customers."""
        one_in = -(-self.rows // MOST_ROWS)
        chosen = functions.xxhash64(column(self.customer or self.columns[0])) % one_in == 0
        return self._fetch(self.select(self.columns).where(chosen))[self.columns]

    def _fetch(self, frame: DataFrame) -> pl.DataFrame:
        rows = pl.DataFrame(frame.toArrow())
        return rows.filter(self.condition(rows)) if self.condition else rows


def sample_of(frame: DataFrame, rows: int) -> pl.DataFrame:
    return pl.DataFrame(frame.sample(fraction=min(1.0, SAMPLE_ROWS / max(rows, 1)), seed=0).toArrow())


def with_local_times(frame: DataFrame) -> DataFrame:
    """So that a timestamp falls on the day that Spark shows, in its session's time zone."""
    zoned = [each.name for each in frame.schema if isinstance(each.dataType, TimestampType)]
    return frame.select(*(column(n).cast("timestamp_ntz").alias(n) if n in zoned else column(n) for n in frame.columns))


def column(name: str) -> Column:
    """By its exact name, which may hold dots."""
    return functions.col("`" + name.replace("`", "``") + "`")
