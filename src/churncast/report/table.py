"""A small table, already written out as text."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from churncast.report import words

MOST_ROWS = 60
TITLES = {"auc": "AUC", "top_decile_lift": "Top-decile lift"}

Formats = Mapping[str, Callable[[Any], str]]


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    names: list[str]
    kinds: list[str]  # "number" or "text", for alignment
    rows: list[list[str]]

    @staticmethod
    def of(
        title: str, frame: pl.DataFrame, note: str = "", formats: Formats | None = None, most: int = MOST_ROWS
    ) -> Table:
        """Columns are written by their entry in `formats`, or else by their type."""
        if len(frame) > most:
            note = f"{note} The first {most} of {words.count(len(frame))} rows."
        write = [(formats or {}).get(name, _plain) for name in frame.columns]
        rows = [[form(cell) for form, cell in zip(write, row, strict=True)] for row in frame.head(most).rows()]
        names = [TITLES.get(name) or words.label(name) for name in frame.columns]
        return Table(title, note, names, ["number" if kind.is_numeric() else "text" for kind in frame.dtypes], rows)


def _plain(cell: Any) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if cell is None or isinstance(cell, int):
        return words.count(cell)
    return words.decimal(cell, 0 if abs(cell) >= 1000 else 3) if isinstance(cell, float) else str(cell)
