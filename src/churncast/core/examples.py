"""(customer, date) pairs, without and with their outcomes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from churncast.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Pairs:
    """Features of a pair come from that customer's records strictly before its day."""

    who: Ints  # int32 positions in the records
    day: Ints  # int32

    @staticmethod
    def on(who: Ints, day: int | Ints) -> Pairs:
        return Pairs(np.asarray(who, np.int32), np.full(len(who), day, np.int32))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.who)

    def __getitem__(self, chosen: Ints | Bools | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))


@dataclass(frozen=True)
class Examples(Pairs):
    """Pairs with what then happened. Only a task makes them."""

    churned: Floats  # 1, 0, or NaN while it is not known
    time: Floats  # days until the task's event if it was seen, else how many passed without it
    event: Bools  # whether the event was seen
    active: Bools  # whether the customer was active on the pair's day
