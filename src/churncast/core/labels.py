"""The outcomes that a table states outright."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints
from churncast.core.ids import Ids


@dataclass(frozen=True)
class Labels:
    churned: Floats  # 1, 0, or NaN where the label is blank
    value: Floats  # NaN where the table has no amount
    duration: Floats | None = None  # in the table's own unit

    def until(self, day: int) -> Labels:
        """Labels have no dates."""
        return self

    def take(self, chosen: Ints | slice) -> Labels:
        duration = None if self.duration is None else self.duration[chosen]
        return Labels(self.churned[chosen], self.value[chosen], duration)


class RowNumbers(Ids):
    """The ids of a table that has none. Their keys hash each row's content, so that its order changes no fold."""

    def take(self, chosen: Ints | slice) -> RowNumbers:
        return RowNumbers(self.text[chosen], self.keys[chosen])

    def find(self, column: pl.Series) -> Ints:
        positions = pl.Series(np.arange(len(self), dtype=np.int32))
        return column.replace_strict(self.text, positions, default=-1).to_numpy()
