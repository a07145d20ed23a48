"""What holds for cells of any kind: how they are trimmed, and when they are blank."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import polars as pl

BLANKS = ("", "-", "NA", "N/A", "n/a", "<NA>", "NULL", "null", "NaN", "nan", "NaT", "\\N")
FORMULA_ERROR = r"^\s*#(N/A|NAME\?|GETTING_DATA|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC|ERROR)!)\s*$"


def as_text(cells: pl.Series, blanks: tuple[str, ...] = (*BLANKS, "None")) -> pl.Series:
    """Trimmed text, with null for each of the ways that exports write a blank."""
    text = _written(cells).str.strip_chars()
    blank = text.is_in(blanks)
    return text.set(blank, None) if blank.any() else text


def without_errors(cells: pl.Series) -> pl.Series:
    """With null where a spreadsheet's formula failed."""
    if cells.dtype != pl.String or not cells.str.contains("#", literal=True).any():
        return cells
    return cells.set(cells.str.contains(FORMULA_ERROR), None)


def _written(cells: pl.Series) -> pl.Series:
    """Cells of any type, as an export to CSV would have them."""
    if isinstance(cells.dtype, pl.BaseExtension):
        return _written(cells.ext.storage())
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Duration):
        return pl.Series(cells.name, [None if cell is None else str(cell) for cell in cells.to_list()], pl.String)
    try:
        return cells.cast(pl.String)
    except pl.exceptions.ComputeError:  # bytes that are not text, of which 16 are a UUID
        return cells.bin.encode("hex").str.replace(r"^(.{8})(.{4})(.{4})(.{4})(.{12})$", "$1-$2-$3-$4-$5")


def by_distinct(cells: pl.Series, parse: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Parse each distinct value once."""
    distinct = cells.drop_nulls().unique()
    parsed = parse(distinct)
    return cells.replace_strict(distinct, parsed, default=None, return_dtype=parsed.dtype)


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names or values for a message."""
    shown = [repr(str(name)[:60]) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")
