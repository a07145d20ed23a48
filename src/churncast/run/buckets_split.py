"""Buckets that lie outside this process's memory, as tidy rows split by the top bits of each id's hash."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from churncast.core.base import Base
from churncast.core.ids import stable_keys
from churncast.core.records import Records
from churncast.run.buckets import Buckets, MemoryBuckets

Tables = dict[str, pl.DataFrame]  # by name, such as "log" or "terms"; tidy ones have an `id` column
Builder = Callable[[Tables], Records]


def bucket_bits(rows: int, rows_a_bucket: int) -> int:
    """The fewest bits that give buckets of about this size, or smaller."""
    return max(1, ((rows - 1) // rows_a_bucket).bit_length())


def bucket_of(ids: pl.Series, bits: int) -> pl.Series:
    return pl.Series("(bucket)", stable_keys(ids) >> np.uint64(64 - bits))


def split(frame: pl.DataFrame, bits: int) -> dict[int, pl.DataFrame]:
    parts = frame.with_columns(bucket_of(frame["id"], bits)).partition_by("(bucket)", include_key=False, as_dict=True)
    return {bucket: part for (bucket,), part in parts.items()}


@dataclass(frozen=True)
class Recipe:
    """How any whole customers' tidy rows become records. It is sent to wherever the buckets are."""

    empty: Tables  # each table with no rows, since a bucket may lack some
    build: Builder

    def __call__(self, *parts: Tables) -> Records:
        pieces = {name: [part[name] for part in parts if name in part] or [none] for name, none in self.empty.items()}
        return self.build({name: pl.concat(frames) for name, frames in pieces.items()})


class SplitBuckets(Buckets):
    def __init__(self, bits: int, recipe: Recipe) -> None:
        self.bits, self.recipe = bits, recipe
        self._sampled: tuple[float, Records] = 0, recipe()  # a share of the hash range, and everyone in it

    @abstractmethod
    def map(self, function: Callable[[Tables], Tables], chosen: list[int] | None = None) -> list[Tables]:
        """A small result from each bucket that has rows, or from the chosen ones."""

    def summarise(self) -> Base:
        as_of = self._sampled[1].as_of
        return Base.merge([_base_of(summary["base"], as_of) for summary in self._summaries])

    def sample(self, size: int) -> Records:
        share, records = self._sampled
        while len(records) < size and share < 1:
            everyone = sum(summary["size"].item() for summary in self._summaries)
            ample = size + 5 * size**0.5  # so that chance seldom leaves too few
            share = min(1, max(2 * share, ample / max(everyone, 1)))
            last = min(int(share * 2**64), 2**64 - 1)
            chosen = list(range((last >> (64 - self.bits)) + 1))
            records = self.recipe(*self.map(partial(_up_to, np.uint64(last)), chosen))
            self._sampled = share, records
        return records.take(slice(size))

    def find(self, ids: pl.Series) -> Records:
        return self.recipe(*self.map(partial(_among, ids.to_list()), bucket_of(ids, self.bits).unique().to_list()))

    @cached_property
    def _summaries(self) -> list[Tables]:
        return self.map(partial(_summary, self.recipe))


def _up_to(last_key: np.uint64, tables: Tables) -> Tables:
    return {name: rows.filter(stable_keys(rows["id"]) <= last_key) for name, rows in tables.items()}


def _among(ids: list[str], tables: Tables) -> Tables:
    return {name: rows.filter(pl.col("id").is_in(ids)) for name, rows in tables.items()}


def _summary(recipe: Recipe, tables: Tables) -> Tables:
    records = recipe(tables)
    base = MemoryBuckets(records).summarise()
    counts = {"visits": base.visits} | {f":{k}": days for k, days in base.channels.items()}
    return {"base": pl.DataFrame(counts), "size": pl.DataFrame({"size": [len(records)]})}


def _base_of(counts: pl.DataFrame, as_of: int) -> Base:
    visits, *channels = counts
    by_name = {days.name[1:]: days.to_numpy() for days in channels}
    return Base(as_of - len(counts), as_of, visits.to_numpy(), by_name)
