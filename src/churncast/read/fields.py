"""Settles how a column is written, so that any batch of it can then be parsed alone."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

import polars as pl

from churncast.core.errors import InputError
from churncast.options import Options
from churncast.read import dates
from churncast.read.cells import as_text, without_errors
from churncast.read.columns import sounds_like_a_date
from churncast.read.numbers import are_numbers, parse_numbers, proven_mark, two_way_numbers
from churncast.read.table import Table
from churncast.read.words import parse_words, usual_words

MOSTLY = 0.9  # where this share of a column's distinct values are of one kind, the rest are mistakes
ROUNDED_ID = r"^\d[.,]\d+[eE]\+\d+$"  # what a spreadsheet makes of a long number


@dataclass(frozen=True)
class Field:
    column: str
    kind: Literal["id", "text", "number", "date"]
    form: str | None = None  # a date format, a decimal mark, or "whole" for ids written as 12.0
    zone: str | None = None
    blank_placeholders: bool = False
    span: tuple[date, date] | None = None  # dates outside it are mistakes
    words: tuple[str, ...] = ()  # the usual spellings of a text
    blank_errors: bool = False  # whether #DIV/0! and its like count as no value

    def parse(self, cells: pl.Series) -> pl.Series:
        """String, Float64 or Date, with null where a cell is blank or unreadable."""
        cells = without_errors(cells) if self.blank_errors else cells
        if self.kind == "id":
            return _parse_ids(cells, self.form == "whole")
        if self.kind == "number":
            return parse_numbers(cells, self.form)
        if self.kind == "text":
            return parse_words(cells, self.words)
        days = dates.parse_dates(cells, self.form, self.zone)
        wrong = dates.are_placeholders(days)
        wrong = wrong | ~days.is_between(*self.span) if self.span else wrong
        return days.set(wrong, None) if wrong.any() else days

    def unreadable(self, cells: pl.Series, parsed: pl.Series) -> pl.Series:
        """Whether each cell holds something that parsing lost."""
        text = as_text(without_errors(cells) if self.blank_errors else cells)
        lost = parsed.is_null() & text.is_not_null()
        if self.blank_placeholders:
            lost &= dates.parse_dates(cells, self.form).is_null() & ~text.str.contains(dates.ZERO_DATE)
        return lost

    def fault(self, cell: pl.Series) -> str:
        """What is wrong with one unreadable cell."""
        if without_errors(cell).has_nulls():
            return "is a spreadsheet formula that failed"
        if self.kind == "id":
            return "is an id that was rounded as a number, and may stand for several customers; export ids as text"
        if self.kind == "number":
            return "is not a number" + (f" with a decimal {self.form}" if self.form else "")
        day = dates.parse_dates(cell, self.form)
        if day.has_nulls():
            return f"is not a date in the format {self.form or dates.ISO} (see --date-format)"
        if dates.are_placeholders(day).all():
            return "is a placeholder or a slip, not a real date"
        if self.span and not day.is_between(*self.span).all():
            return f"is far from the other dates, which run from {self.span[0]} to {self.span[1]}"
        return "has no offset from UTC that --timezone could use"


def id_field(table: Table, column: str) -> Field:
    """An id column with gaps leaves pandas as 12.0, 13.0 and so on."""
    text = as_text(table.sample[column]).drop_nulls()
    whole = without_errors(text).str.contains(r"^\d+(\.0)?$").all()
    return Field(column, "id", "whole" if whole else None)


def text_field(cells: pl.Series) -> Field:
    return Field(cells.name, "text", words=usual_words(cells))


def number_field(table: Table, column: str, options: Options) -> Field:
    """The decimal mark comes from the column, or else from --decimal, the other columns or the separator."""
    cells = table.sample[column]
    if cells.dtype.is_numeric():
        return Field(column, "number")
    if mark := proven_mark(cells) or proven_mark(cells := table.distinct(column).to_series()):
        return Field(column, "number", mark)
    if (doubtful := two_way_numbers(as_text(cells)).sort()).is_empty():
        return Field(column, "number")
    others = {proven_mark(other) for other in _other_text(table, column) if are_numbers(other).all()} - {None}
    points = doubtful.str.contains(r"^[^,€]*$").all() and table.parts[0].separator != ";"
    if settled := options.decimal or (others.pop() if len(others) == 1 else None):
        return Field(column, "number", settled)
    if points or doubtful.str.contains("^[^.]*[$£][^.]*$").all():
        return Field(column, "number", "point")
    raise InputError(
        f"The numbers in {column!r} of {table.name} read two ways, as {doubtful[0]!r} does. "
        "Say which is the decimal mark with --decimal point or --decimal comma."
    )


def date_field(table: Table, column: str, options: Options, *, blank_placeholders: bool = False) -> Field:
    """One format for the whole column. With `blank_placeholders`, 1900-01-01 and its like count as no date."""
    field = Field(column, "date", None, options.timezone, blank_placeholders)
    cells = table.sample[column]
    if cells.dtype in (pl.Date, pl.Datetime):
        return field
    if (given := _given_format(options)) and dates.parse_dates(cells, given).count():
        return replace(field, form=given)
    formats = dates.best_formats(cells)
    if len(formats) != 1 or _reads_both_ways(cells, *formats):
        formats = dates.best_formats(cells := table.distinct(column).to_series())
    if len(formats) > 1:
        formats = _agreeing_with_other_columns(table, column, formats)
    if len(formats) > 1:
        raise InputError(
            f"The dates in {column!r} of {table.name} read more than one way, as {as_text(cells).min()!r} does. "
            f"Say which with {' or '.join(f'--date-format {form!r}' for form in formats)}."
        )
    text = as_text(cells).drop_nulls()
    if not formats and not text.str.contains(dates.ZERO_DATE).all():
        raise InputError(
            f"{column!r} of {table.name} holds {text.min()!r}, which is not a date in a known format. "
            "Describe it with --date-format, such as '%d%m%Y', or choose another column."
        )
    return replace(field, form=next(iter(formats), None))


def field_like(table: Table, cells: pl.Series, options: Options) -> Field:
    """A number, a date or text, whichever these cells of a column hold."""
    text = as_text(cells).drop_nulls().unique()
    if cells.dtype in (pl.Date, pl.Datetime) or _are_mostly_dates(text, options):
        return date_field(table, cells.name, options, blank_placeholders=True)
    codes = text.str.contains(r"^0\d+$").any()
    if cells.dtype.is_numeric() or (len(text) and not codes and are_numbers(text).sum() >= MOSTLY * len(text)):
        return number_field(table, cells.name, options)
    return text_field(cells)


def settled(options: Options, fields: Mapping[str, Field]) -> Options:
    """The options with the formats that were found, so that a later export with less evidence is read alike."""
    forms = {field.kind: field.form for field in reversed(list(fields.values())) if field.form}
    date_format, decimal = options.date_format or forms.get("date"), options.decimal or forms.get("number")
    return replace(options, date_format=date_format, decimal=decimal)


def _parse_ids(cells: pl.Series, whole: bool) -> pl.Series:
    if cells.dtype.is_integer():
        return cells.cast(pl.String)
    if cells.dtype.is_float():
        exact = cells.abs() < (2**24 if cells.dtype == pl.Float32 else 2**53)
        return cells.set(~exact, None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.String and cells.cast(pl.UInt64, strict=False).null_count() == cells.null_count():
        return cells
    ids = without_errors(as_text(cells))
    if ids.str.contains("+", literal=True).any():
        ids = ids.set(ids.str.contains(ROUNDED_ID), None)
    return ids.str.strip_suffix(".0") if whole else ids


def _given_format(options: Options) -> str | None:
    if not options.date_format:
        return None
    form = dates.date_part(options.date_format)
    try:
        if form in dates.COUNTED or ("%" in form and dates.parse_dates(pl.Series(["1"]), form).len()):
            return form
    except pl.exceptions.PolarsError:
        pass
    raise InputError(f"--date-format {options.date_format!r} is not a format such as '%d/%m/%Y', 'excel' or 'unix'.")


def _reads_both_ways(cells: pl.Series, form: str) -> bool:
    """Whether day and month could be swapped, as in 01/01/2024, so that later rows must decide."""
    swapped = form.replace("%d", "%_").replace("%m", "%d").replace("%_", "%m")
    rival = swapped != form and swapped in dates.FORMATS
    return rival and dates.parse_dates(cells, swapped).count() >= dates.parse_dates(cells, form).count()


def _agreeing_with_other_columns(table: Table, column: str, formats: dict[str, pl.Series]) -> dict[str, pl.Series]:
    others = [dates.best_formats(cells, tuple(formats)) for cells in _other_text(table, column)]
    proven = {form for best in others if len(best) == 1 for form in best}
    return {form: formats[form] for form in proven} if len(proven) == 1 else formats


def _other_text(table: Table, column: str) -> list[pl.Series]:
    others = (cells for cells in table.sample if cells.name != column and cells.dtype == pl.String)
    return [as_text(cells).drop_nulls().unique() for cells in others]


def _are_mostly_dates(text: pl.Series, options: Options) -> bool:
    """Digits alone are dates only under a name that says so."""
    if sounds_like_a_date(text.name):
        formats = (*dates.FORMATS, *filter(None, [_given_format(options)]))
    elif dates.are_dates(text).sum() >= MOSTLY * len(text):
        formats = dates.WRITTEN
    else:
        return False
    return any(days.count() >= MOSTLY * len(days) for days in dates.best_formats(text, formats).values())
