"""All that is known about a set of customers before one date."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from typing import Any

import polars as pl

from churncast.core.arrays import Ints
from churncast.core.attributes import Attributes
from churncast.core.days import to_date
from churncast.core.examples import Pairs
from churncast.core.history import History
from churncast.core.ids import Ids
from churncast.core.labels import Labels
from churncast.core.terms import Terms


@dataclass(frozen=True)
class Records:
    """Every part lists the same customers in the same order, and has its own `until` and `take`.

    A customer with several policies appears once for each, side by side and under the same id and key, so that
    samples, folds and buckets keep them together.
    """

    ids: Ids
    as_of: int
    history: History | None = None
    terms: Terms | None = None
    attributes: Attributes | None = None
    labels: Labels | None = None

    @staticmethod
    def of_log(log: pl.DataFrame, as_of: int, activity_channels: Collection[str] | None = None) -> Records:
        """From a tidy log: `id` (text), `day` (Date), and optionally `amount` and `channel`. Later rows are dropped."""
        earlier = log["day"] < to_date(as_of)
        log = log if earlier.all() else log.filter(earlier)
        ids, who = Ids.of(log["id"])
        log = log.drop("id")  # its largest column can be freed now
        return Records(ids, as_of, History.of(log, who, len(ids), as_of, activity_channels))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def log(self) -> History:
        """The history, for code that is only ever given records with one."""
        if self.history is None:
            raise ValueError("these records have no activity log")
        return self.history

    @property
    def policies(self) -> Terms:
        """The terms, for code that is only ever given records with them."""
        if self.terms is None:
            raise ValueError("these records have no terms")
        return self.terms

    @property
    def attribute_names(self) -> list[str]:
        return [name for part in self._described().values() for name in part.table.columns]

    def known(self, pairs: Pairs) -> pl.DataFrame:
        """Every attribute of the term and of the customer, as known before each pair's day. A later date is blank."""
        day = pl.Series(pairs.day).cast(pl.Date)
        table = pl.DataFrame([column for part in self._described().values() for column in part.known(pairs)])
        if self.labels is not None:  # a labelled table has no clock
            return table
        return table.with_columns(pl.when(pl.col(pl.Date) < day).then(pl.col(pl.Date)))

    def without(self, names: Collection[str]) -> Records:
        """These records less some attributes."""
        parts: dict[str, Any] = {name: part.without(names) for name, part in self._described().items()}
        return replace(self, **parts)

    def until(self, day: int) -> Records:
        """What was known before an earlier day. Customers keep their positions, even those with no rows yet."""
        return replace(self, as_of=day, **{name: part.until(day) for name, part in self._parts().items()})

    def take(self, chosen: Ints | slice) -> Records:
        """Some of the customers, by rising position."""
        parts = {name: part.take(chosen) for name, part in self._parts().items()}
        return replace(self, ids=self.ids.take(chosen), **parts)

    def _described(self) -> dict[str, Terms | Attributes]:
        return {name: part for name, part in self._parts().items() if isinstance(part, Terms | Attributes)}

    def _parts(self) -> dict[str, Any]:
        parts = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        return {name: part for name, part in parts.items() if part is not None}
