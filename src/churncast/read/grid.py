"""Finds the table in a grid of text: under its titles, and among blank rows and totals."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import polars as pl

from churncast.core.arrays import Bools
from churncast.read.cells import as_text
from churncast.read.dates import are_dates
from churncast.read.numbers import are_numbers
from churncast.read.table import LINE, Batch, usable_name

HEAD_ROWS = 200  # the rows that decide the layout
TITLE_ROWS = 30  # the most rows above a header
FOOTER_ROWS = 5
TOTAL = r"(?i)^(grand |sub-?)?(totals?|totale|totaal|sum|summe|gesamt|合計)\s*:?$"


@dataclass(frozen=True)
class Layout:
    start: int  # the first row of data
    header: list[str]  # as written; blank where there is none
    has_header: bool
    has_title: bool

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
        header = grid[top][: len(rows[top])] if has_header else [""] * width
        has_title = bool(filled[:top].any())
        return Layout(top + has_header, header[: np.flatnonzero(used)[-1] + 1], has_header, has_title)

    @property
    def names(self) -> list[str]:
        """A distinct name for each column."""
        names: list[str] = []
        for position, cell in enumerate(self.header, 1):
            name = usable_name(" ".join(unicodedata.normalize("NFC", cell).split())) or f"column_{position}"
            while name in names:
                name += f"_{position}"
            names.append(name)
        return names

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if self.has_title:
            notes.append(f"The table starts on row {self.start + 1 - self.has_header}. The rows above are left out.")
        if not self.has_header:
            notes.append("There is no header, so the columns are called column_1, column_2 and so on.")
        return tuple(notes)

    def columns(self, rows: Sequence[Sequence[str | None]]) -> list[str]:
        """The names, less those of margins and of a row index, which is a first column of digits without a name."""
        cells = [(at, cell.strip()) for row in rows[self.start :] for at, cell in enumerate(row) if cell]
        filled = {at for at, cell in cells if cell and not (at == 0 and self.has_header and cell.isdigit())}
        return [name for at, name in enumerate(self.names) if self.header[at] or at in filled]

    def data_rows(self, batch: Batch) -> Batch:
        """Without blank rows, copies of the header, and closing totals and notes."""
        frame, first = batch.frame, batch.frame[self.names[0]]
        if first.has_nulls() or (first < "!").any():
            blank = pl.all_horizontal(pl.exclude(LINE).str.strip_chars().fill_null("") == "")
            batch = replace(batch, frame=frame.filter(~blank))
        if self.has_header and (first == self.header[0]).any():
            same = [pl.nth(at).eq_missing(cell) for at, cell in enumerate(self.header) if cell]
            batch = batch.keep(batch.frame.select(~pl.all_horizontal(same)).to_series(), "repeating the header")
        closing = batch.frame[self.names].tail(FOOTER_ROWS).reverse().rows()
        footers = len(list(takewhile(_is_footer, closing)))
        if footers:
            batch = batch.keep(batch.frame[LINE] < batch.frame[LINE][-footers], "holding a total or a note")
        return batch


def _top_row(filled: Bools, word: Bools, value: Bools) -> tuple[int, bool]:
    """The table's first row, and whether it is a header: one with words above the columns of numbers and dates."""
    rows = np.flatnonzero(filled.any(1))
    body = rows[len(rows) // 2 :]
    usual = np.flatnonzero(filled[body].mean(0) > 0.5)[1:]  # not the first column: a row index has no name
    full = [int(row) for row in rows[:TITLE_ROWS] if filled[row, usual].sum() > 0.6 * len(usual)] or [int(rows[0])]
    of_values = value[body].sum(0) > word[body].sum(0)
    if not of_values.any():
        return full[0], True
    like_header, before_blank = word[:, of_values].mean(1), np.append(~filled[1:].any(1), False)
    best = max(full, key=lambda row: (like_header[row], not before_blank[row]))
    top = best if like_header[best] == 1 else full[0]
    return (top, True) if like_header[top] else (int(np.flatnonzero(value.any(1))[0]), False)


def _is_footer(row: Sequence[str | None]) -> bool:
    """A total, or a remark such as "(562 rows)" that stands alone in the first of several columns."""
    cells = as_text(pl.Series(row, dtype=pl.String)).drop_nulls()
    if len(cells) == 1 and row[0] and len(row) > 2 and cells.str.contains(r"\s|^\W+$")[0]:
        return True
    return bool(len(cells) and cells.str.contains(TOTAL)[0] and are_numbers(cells[1:]).all())
