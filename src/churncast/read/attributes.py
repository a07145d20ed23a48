"""Reads the user's own columns: those of a term, of a labelled table, or of a --customers file."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import polars as pl

from churncast.core.errors import InputError
from churncast.core.names import words_of
from churncast.core.reading import Reading
from churncast.options import Options
from churncast.read.cells import as_text, listed, without_errors
from churncast.read.columns import find_column, named, squashed
from churncast.read.fields import Field, date_field, field_like, id_field, text_field
from churncast.read.rows import Rows, read_rows
from churncast.read.sources import Source, open_table
from churncast.read.table import Table

MOST_COLUMNS = 1000
VALUE = "value:"  # marks the user's columns while they lie beside the roles
# The names of ids, codes and saved row numbers, as words with a space between.
CODE_NAME = r"(.* )?(id|uuid|no|nr|number|key|ref|reference|code)|id .*|row(number|id)?|index|unnamed \d+"
NO_NAME = r"column \d+"  # what a blank heading becomes, and how anonymised tables name their features


@dataclass(frozen=True)
class Customers:
    """A --customers file. It is tidy, as `Attributes.of` wants it."""

    rows: Rows
    notes: tuple[str, ...]

    def beside(self, names: Collection[str]) -> pl.DataFrame:
        """The rows, with any column renamed that the main table has too."""
        frame = self.rows.frame
        own = [f"{name} (customer)" if name in names else name for name in frame["values"].struct.fields]
        return frame.with_columns(pl.col("values").struct.rename_fields(own))


def read_customers(table: Table, options: Options) -> Customers:
    """`options.id` is the main table's id column, which this file may share."""
    fields = {"id": id_field(table, id_column(table, options.id))}
    if options.valid_from:
        fields["valid_from"] = date_field(table, named(table, options.valid_from, "--valid-from"), options)
    values = value_fields(table, table.whole, [field.column for field in fields.values()], options)
    if not values:
        raise InputError(f"{table.name} has no attributes beside its id. Add some, or leave out --customers.")
    rows = read_rows(table, fields | values, options, required=["valid_from"])
    frame = rows.frame.unique()
    if len(twice := frame.filter(frame[list(fields)].is_duplicated())):
        remedy = "Keep one a day." if options.valid_from else "Keep one each, or date them with --valid-from."
        raise InputError(f"{table.name} has differing rows for the customer {twice['id'].min()!r}. {remedy}")
    return Customers(replace(rows, frame=packed(frame)), table.notes)


def open_beside(source: Source, options: Options, activity_where: str | None = None) -> Table:
    """A second table. The options that choose rows and sheets are the main table's; --drop serves both."""
    own = replace(options, where=activity_where, drop=(), sheet=None, query=None)
    table = open_table(source, own, "--activity-where")
    return replace(table, columns=[column for column in table.columns if not is_among(column, options.drop)])


def id_column(table: Table, main_id: str | None) -> str:
    """In a second table: the column that is named as in the main one, or else the one that looks like an id."""
    column = main_id if main_id in table.columns else find_column(table, "id", None)
    if column is None:
        raise InputError(
            f"No column of {table.name} is plainly the customer's id. Call it {main_id or 'customer_id'!r}. "
            f"The columns are {listed(table.columns, 40)}."
        )
    return column


def value_fields(table: Table, cells: pl.DataFrame, taken: Collection[str], options: Options) -> dict[str, Field]:
    """A field for each column without a role, judged on `cells`. An id or a code is text, whatever it looks like."""
    free = [column for column in table.columns if column not in taken and not cells[column].dtype.is_nested()]
    if len(free) > MOST_COLUMNS:
        raise InputError(f"{table.name} has {len(free):,} attributes, and the limit is {MOST_COLUMNS:,}. Use --drop.")
    codes = [
        column for column in free if table.parts[0].has_header and _is_code(cells[column], column == table.columns[0])
    ]
    fields = (
        text_field(own) if own.name in codes else field_like(table, own, options)
        for own in (without_errors(cells[column]) for column in free)
    )
    return {VALUE + field.column: replace(field, blank_errors=True) for field in fields}


def packed(frame: pl.DataFrame) -> pl.DataFrame:
    """Parsed rows with the user's columns, if any, gathered into the struct `values`."""
    values = [column.alias(column.name.removeprefix(VALUE)) for column in frame if column.name.startswith(VALUE)]
    roles = frame.drop(pl.selectors.starts_with(VALUE))
    return roles.with_columns(pl.DataFrame(values).to_struct("values")) if values else roles


def with_second(reading: Reading, rows: Rows, name: str, notes: Iterable[str]) -> Reading:
    """The account of the main table, with what was noted and left out in a second one."""
    skipped = {f"of {name} {reason}": count for reason, count in rows.skipped.items()}
    bad = [each for each in (reading.bad_rows, rows.bad) if each is not None]
    return replace(
        reading,
        skipped={**reading.skipped, **skipped},
        notes=(*reading.notes, *notes),
        bad_rows=pl.concat(bad, how="diagonal") if bad else None,
    )


def is_among(column: str, names: Collection[str]) -> bool:
    return squashed(column) in map(squashed, names)


def _is_code(cells: pl.Series, first: bool) -> bool:
    """Whole numbers in a first column without a name are row numbers."""
    name = " ".join(words_of(cells.name))
    if re.fullmatch(NO_NAME, name):
        return first and as_text(cells).str.contains(r"^\d+$").all()
    return bool(re.fullmatch(CODE_NAME, name))
