"""Numbers as people write them: $1,234.50, 1.234,50 €, (12.00) and 7%."""

from __future__ import annotations

from typing import Literal

import polars as pl

from churncast.read.cells import as_text, by_distinct

Mark = Literal["point", "comma"]
LARGEST = 1e18

CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR|kr\.?|zł|Kč|円|元"
MARKS = {"point": (r"\.", "[, '’]"), "comma": (",", r"[. '’]")}  # the decimal mark, and the marks between thousands


def parse_numbers(cells: pl.Series, mark: str | None) -> pl.Series:
    """Float64, with null where a cell is blank or not a number."""
    if cells.dtype.is_numeric():
        numbers = cells.cast(pl.Float64)
    elif mark == "comma" or cells.dtype != pl.String:
        numbers = by_distinct(as_text(cells), lambda text: _parse(text, mark or "point"))
    else:
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() > cells.null_count():
            numbers = by_distinct(cells, lambda text: _parse(text, "point"))
    usable = numbers.abs() < LARGEST
    return numbers if usable.all() else numbers.set(~usable, None)


def proven_mark(cells: pl.Series) -> Mark | None:
    """The decimal mark under which more cells are numbers, if there is one."""
    point, comma = (parse_numbers(cells, mark).count() for mark in MARKS)
    return None if point == comma else "point" if point > comma else "comma"


def two_way_numbers(cells: pl.Series) -> pl.Series:
    """The cells, such as 1,234, whose value depends on the decimal mark."""
    return cells.filter(parse_numbers(cells, "point") != parse_numbers(cells, "comma"))


def are_numbers(cells: pl.Series) -> pl.Series:
    """Whether each cell is a number under either mark."""
    return parse_numbers(cells, "point").is_not_null() | parse_numbers(cells, "comma").is_not_null()


def _parse(text: pl.Series, mark: str) -> pl.Series:
    decimal, thousands = MARKS[mark]
    grouped = rf"[1-9]\d{{0,2}}(?:{thousands}\d{{2}})*(?:{thousands}\d{{3}})+"  # India groups by twos, then by three
    digits = rf"(?:{grouped}|\d*)(?:{decimal}\d*)?(?:[eE][+-]?\d+)?"
    bare = text.str.normalize("NFKC").str.replace(CURRENCY, "").str.replace_all("[−–]", "-").str.strip_chars()
    bare = bare.str.replace(r"^\(\s*(.*?)\s*\)$", "-$1").str.replace(r"^(.*?)\s*-$", "-$1")
    parts = bare.str.extract_groups(rf"^(?<sign>[+-]?)\s*(?<digits>{digits})\s*(?<percent>%?)$").struct.unnest()
    plain = pl.col("sign") + pl.col("digits").str.replace_all(thousands, "").str.replace(decimal, ".")
    scale = pl.when(pl.col("percent") == "%").then(100).otherwise(1)
    return parts.select(plain.cast(pl.Float64, strict=False) / scale).to_series()
