"""The contract of a group of features, and of a model's whole list of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.parallel import blocks, parallel_map
from churncast.core.records import Records
from churncast.core.saveable import Saveable

PAIRS_A_BLOCK = 8192


class Column(NamedTuple):
    """A feature's name, and the idea under which reasons count it.

    Ideas are silence, frequency, trend, tenure, spend, refunds, season, price, renewal, `channel:NAME` and
    `attribute:NAME`. A column with no idea is the same for everyone, or nothing a marketer could use.
    """

    name: str
    idea: str = ""


class Block(Saveable, ABC):
    """Features computed together. Its fields hold every parameter, so a saved model needs no defaults."""

    @property
    @abstractmethod
    def columns(self) -> tuple[Column, ...]: ...

    @abstractmethod
    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        """Finite values, pairs × columns, from each customer's own records before the pair's day."""


@dataclass(frozen=True)
class Features(Saveable):
    blocks: tuple[Block, ...]
    keep: tuple[int, ...] | None = None  # the positions that feature selection kept

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        columns = tuple(column for block in self.blocks for column in block.columns)
        return columns if self.keep is None else tuple(columns[k] for k in self.keep)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        """A float32 matrix, pairs × columns, filled on all cores."""
        x = np.empty((len(pairs), len(self.columns)), np.float32)

        def fill(rows: slice) -> None:
            parts = [block.compute(records, pairs[rows], base) for block in self.blocks]
            if self.keep is None:
                np.concatenate(parts, axis=1, out=x[rows])
            else:
                x[rows] = np.concatenate(parts, axis=1)[:, self.keep]

        if x.size:
            parallel_map(fill, blocks(len(pairs), PAIRS_A_BLOCK))
        return x
