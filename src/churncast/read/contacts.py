"""Reads the tables that keep customers off a contact list."""

from __future__ import annotations

import polars as pl

from churncast.core.errors import InputError
from churncast.options import Options
from churncast.read.attributes import id_column
from churncast.read.columns import find_column
from churncast.read.fields import date_field, id_field
from churncast.read.rows import read_rows
from churncast.read.sources import Source, open_table
from churncast.read.table import Table

PLAIN = Options()


def read_ids(source: Source, known_as: str | None) -> pl.Series:
    """The ids in a table or a list. `known_as` is the id column of the records that were scored."""
    if isinstance(source, list | tuple | set):
        return pl.Series([str(each) for each in source], dtype=pl.String)
    table = open_table(source, PLAIN)
    column = _id_column(table, known_as)
    ids = read_rows(table, {"id": id_field(table, column)}, PLAIN).frame["id"]
    return ids.append(pl.Series([column]))  # the first id of a bare list can look like a header


def read_contacts(source: Source, known_as: str | None) -> pl.DataFrame:
    """`id` and `day`, from a table with one column of each."""
    table = open_table(source, PLAIN)
    customer = _id_column(table, known_as)
    others = [column for column in table.columns if column != customer]
    when = others[0] if len(others) == 1 else find_column(table, "time", None, taken=[customer])
    if when is None:
        raise InputError(f"No column of {table.name} is plainly the date of contact. Call it date.")
    fields = {"id": id_field(table, customer), "day": date_field(table, when, PLAIN)}
    return read_rows(table, fields, PLAIN, required=["day"]).frame


def _id_column(table: Table, known_as: str | None) -> str:
    return table.columns[0] if len(table.columns) == 1 else id_column(table, known_as)
