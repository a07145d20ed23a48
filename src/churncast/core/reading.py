"""The account of what was read."""

from __future__ import annotations

from dataclasses import dataclass, field

import polars as pl

from churncast.options import Options


@dataclass(frozen=True)
class Reading:
    source: str  # a name fit to show and to save: never a password
    rows: int  # rows in the source
    options: Options  # with every recognised column and format filled in, so that they read the next export alike
    columns: dict[str, str]  # the column taken for each role, such as {"id": "Customer ID"}
    skipped: dict[str, int] = field(default_factory=dict)  # rows by reason, such as {"without an id": 12}
    notes: tuple[str, ...] = ()
    bad_rows: pl.DataFrame | None = None  # what --skip-bad-rows left out
