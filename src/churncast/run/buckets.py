"""Customers in buckets. One machine and a cluster differ only in who runs them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from churncast.core.base import Base
from churncast.core.parallel import parallel_map
from churncast.core.records import Records
from churncast.run.totals import Totals
from churncast.run.trained import ranked

CUSTOMERS_A_BUCKET = 1 << 17
TOP_ROWS = 500

Scorer = Callable[[Records], pl.DataFrame]


@dataclass(frozen=True)
class Scored:
    table: Any  # every score, ranked: a Polars frame, or whatever holds them where memory cannot
    top: pl.DataFrame  # the first TOP_ROWS of it
    totals: Totals

    def map(self, function: Callable[[pl.DataFrame], pl.DataFrame]) -> Any:
        """A table of the same kind, from a function that treats each row alone."""
        return function(self.table)

    @contextmanager
    def readable(self, scratch: Path) -> Iterator[pl.DataFrame | pl.LazyFrame]:
        """The table as Polars can read it, by way of files in `scratch` if need be."""
        yield self.table


class Buckets(ABC):
    @abstractmethod
    def summarise(self) -> Base: ...

    @abstractmethod
    def sample(self, size: int) -> Records:
        """The first customers in the order of their ids' hashes. In a table, those with a label come first."""

    @abstractmethod
    def find(self, ids: pl.Series) -> Records:
        """The records of a few customers."""

    @abstractmethod
    def score(self, scorer: Scorer) -> Scored: ...


@dataclass(frozen=True)
class MemoryBuckets(Buckets):
    records: Records

    def summarise(self) -> Base:
        return Base.merge(parallel_map(lambda rows: Base.of(self.records.take(rows)), self._slices()))

    def sample(self, size: int) -> Records:
        labels = self.records.labels
        if labels is None:
            return self.records.take(slice(size))
        return self.records.take(np.sort(np.argsort(np.isnan(labels.churned), kind="stable")[:size]))

    def find(self, ids: pl.Series) -> Records:
        return self.records.take(np.flatnonzero(self.records.ids.text.is_in(ids.implode()).to_numpy()))

    def score(self, scorer: Scorer) -> Scored:
        table = ranked(pl.concat(parallel_map(lambda rows: scorer(self.records.take(rows)), self._slices())))
        return Scored(table, table.head(TOP_ROWS), Totals.of(table))

    def _slices(self) -> list[slice]:
        """A customer with several policies is never split."""
        keys = self.records.ids.keys
        cuts = np.unique(np.searchsorted(keys, keys[::CUSTOMERS_A_BUCKET]))[1:].tolist()
        return [slice(start, stop) for start, stop in pairwise([0, *cuts, len(keys)])]
