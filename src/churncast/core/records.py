"""All that is known about a set of customers before one date."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from typing import Any

import polars as pl

from churncast.core.arrays import Ints
from churncast.core.days import to_date
from churncast.core.history import History
from churncast.core.ids import Ids


@dataclass(frozen=True)
class Records:
    """Every part lists the same customers in the same order, and has its own `until` and `take`."""

    ids: Ids
    as_of: int
    history: History | None = None

    @staticmethod
    def of_log(log: pl.DataFrame, as_of: int, activity_channels: Collection[str] | None = None) -> Records:
        """From a tidy log: `id` (text), `day` (Date), and optionally `amount` and `channel`. Later rows are dropped."""
        earlier = log["day"] < to_date(as_of)
        log = log if earlier.all() else log.filter(earlier)
        ids, who = Ids.of(log["id"])
        return Records(ids, as_of, History.of(log, who, len(ids), as_of, activity_channels))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def log(self) -> History:
        """The history, for code that is only ever given records with one."""
        if self.history is None:
            raise ValueError("these records have no activity log")
        return self.history

    def until(self, day: int) -> Records:
        """What was known before an earlier day. Customers keep their positions, even those with no rows yet."""
        return replace(self, as_of=day, **{name: part.until(day) for name, part in self._parts().items()})

    def take(self, chosen: Ints | slice) -> Records:
        """Some of the customers, by rising position."""
        parts = {name: part.take(chosen) for name, part in self._parts().items()}
        return replace(self, ids=self.ids.take(chosen), **parts)

    def _parts(self) -> dict[str, Any]:
        parts = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        return {name: part for name, part in parts.items() if part is not None}
