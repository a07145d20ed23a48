"""Customers in buckets. One machine and a cluster differ only in who runs them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from churncast.core.base import Base
from churncast.core.parallel import blocks, parallel_map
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


class Buckets(ABC):
    @abstractmethod
    def summarise(self) -> Base: ...

    @abstractmethod
    def sample(self, size: int) -> Records:
        """The first customers in the order of their ids' hashes."""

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
        return self.records.take(slice(size))

    def find(self, ids: pl.Series) -> Records:
        return self.records.take(np.sort(self.records.ids.find(ids)))

    def score(self, scorer: Scorer) -> Scored:
        table = ranked(pl.concat(parallel_map(lambda rows: scorer(self.records.take(rows)), self._slices())))
        return Scored(table, table.head(TOP_ROWS), Totals.of(table))

    def _slices(self) -> list[slice]:
        return blocks(len(self.records), CUSTOMERS_A_BUCKET)
