"""Finds the table in a grid of text: under its titles, and among blank rows and totals."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from churncast.read.cells import as_text
from churncast.read.dates import are_dates
from churncast.read.numbers import are_numbers
from churncast.read.table import LINE, Batch

HEAD_ROWS = 200  # the rows that decide the layout
TITLE_ROWS = 30  # the most rows above a header
TOTAL = r"(?i)^(grand |sub-?)?(totals?|totale|totaal|sum|summe|gesamt|合計)\s*:?$"


@dataclass(frozen=True)
class Layout:
    start: int  # the first row of data
    header: list[str]  # as written; blank where there is none
    has_header: bool

    @staticmethod
    def of(rows: Sequence[Sequence[str | None]]) -> Layout:
        """From the first rows of a grid, of which at least one is not blank."""
        width = max(map(len, rows))
        grid = [[(cell or "").strip() for cell in row] + [""] * (width - len(row)) for row in rows]
        cells = pl.Series([cell for row in grid for cell in row], dtype=pl.String)
        filled, known, value = (
            flags.to_numpy().reshape(-1, width)
            for flags in (cells != "", as_text(cells).is_not_null(), are_numbers(cells) | are_dates(cells))
        )
        top, has_header = _top_row(filled, known & ~value, value)
        used = filled[top] | (filled[top:].mean(0) > 0.5)
        header = grid[top] if has_header else [""] * width
        return Layout(top + has_header, header[: np.flatnonzero(used)[-1] + 1], has_header)

    @property
    def names(self) -> list[str]:
        """A distinct name for each column."""
        names: list[str] = []
        for position, cell in enumerate(self.header, 1):
            name = " ".join(unicodedata.normalize("NFC", cell).split()) or f"column_{position}"
            while name in names:
                name += f"_{position}"
            names.append(name)
        return names

    def columns(self, rows: Sequence[Sequence[str | None]]) -> list[str]:
        """The names, less a row index or margin: a column without a name under a header, or with nothing in it."""
        filled = {at for row in rows[self.start :] for at, cell in enumerate(row) if cell and cell.strip()}
        unnamed = filled - {0} if self.has_header else filled
        return [name for at, name in enumerate(self.names) if self.header[at] or at in unnamed]

    def data_rows(self, batch: Batch) -> Batch:
        """Without blank rows, copies of the header, and a closing total."""
        frame, first = batch.frame, batch.frame[self.names[0]]
        if first.has_nulls() or (first < "!").any():
            blank = pl.all_horizontal(pl.exclude(LINE).str.strip_chars().fill_null("") == "")
            batch = replace(batch, frame=frame.filter(~blank))
        if self.has_header and (first == self.header[0]).any():
            same = [pl.nth(at).eq_missing(cell) for at, cell in enumerate(self.header) if cell]
            batch = batch.keep(batch.frame.select(~pl.all_horizontal(same)).to_series(), "repeating the header")
        if len(batch.frame) and _is_total(batch.frame[self.names].row(-1)):
            batch = batch.keep(batch.frame[LINE] < batch.frame[LINE][-1], "holding a total")
        return batch


def _top_row(filled: np.ndarray, word: np.ndarray, value: np.ndarray) -> tuple[int, bool]:
    """The table's first row, and whether it is a header: one with words above the columns of numbers and dates."""
    rows = np.flatnonzero(filled.any(1))
    body = rows[len(rows) // 2 :]
    usual = np.flatnonzero(filled[body].mean(0) > 0.5)
    of_values = value[body].sum(0) > word[body].sum(0)
    # A row index has no name, so a header may lack its first cell.
    full = [row for row in rows[:TITLE_ROWS] if filled[row, usual[1:]].mean() >= 0.75] if len(usual) > 1 else []
    full = full or [rows[0]]
    if not of_values.any():
        return int(full[0]), True
    before_blank = np.append(~filled[1:].any(1), False)
    top = max(full, key=lambda row: (word[row, of_values].sum(), not before_blank[row]))
    first_values = word[full[0], of_values].any() or value[full[0], of_values].any()
    if not word[top, of_values].any() or (top > full[0] and word[top, of_values].mean() < 1 and first_values):
        top = full[0]
    return (int(top), True) if word[top, of_values].any() else (int(rows[value[rows].any(1)][0]), False)


def _is_total(row: Sequence[str | None]) -> bool:
    cells = as_text(pl.Series(row, dtype=pl.String)).drop_nulls()
    return bool(len(cells) and cells.str.contains(TOTAL)[0] and are_numbers(cells[1:]).all())
