"""Reads a table with a row for each customer and a column that says who churned."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from churncast.core.attributes import Attributes, values_of
from churncast.core.days import to_date, to_day
from churncast.core.errors import InputError
from churncast.core.ids import Ids
from churncast.core.labels import Labels, RowNumbers
from churncast.core.names import mentions
from churncast.core.reading import Reading
from churncast.core.records import Records
from churncast.options import Options
from churncast.read.attributes import VALUE, is_among, packed, value_fields
from churncast.read.cells import listed
from churncast.read.columns import find_column, named
from churncast.read.fields import Field, id_field, number_field, settled, text_field
from churncast.read.rows import read_rows
from churncast.read.sources import Source, open_table
from churncast.read.table import Table

LABELS = dict.fromkeys(["1", "yes", "y", "true", "t"], 1.0) | dict.fromkeys(["0", "no", "n", "false", "f"], 0.0)


def read_labelled(source: Source, options: Options, as_of: int | None) -> tuple[Records, Reading]:
    """A table has no clock. With an as-of date, later dates in it are blank; without, the scores are dated today."""
    table = open_table(source, options)
    roles = _roles(table, options)
    values = value_fields(table, table.whole, [field.column for field in roles.values()], options)
    if amount := _amount(table, options, values):
        roles["amount"] = number_field(table, amount, options)
    rows = read_rows(table, roles | values, options)
    labels = _labels(rows.frame["label"], roles["label"].column) if "label" in roles else pl.lit(None, pl.Float32)
    frame = rows.frame.with_columns(label=labels)
    _check(frame, table, roles)
    if as_of is not None:
        frame = frame.with_columns(pl.when(pl.col(pl.Date) < to_date(as_of)).then(pl.col(pl.Date)))
    notes = [] if "id" in roles else ["No column is an id, so the rows used are numbered from 1."]
    columns = {role: field.column for role, field in roles.items()}
    options = replace(settled(options, roles | values), **columns)  # type: ignore[arg-type]
    records = records_of_table(packed(frame), to_day(date.today()) if as_of is None else as_of)
    return records, rows.reading(table, options, columns, notes)


def records_of_table(rows: pl.DataFrame, as_of: int) -> Records:
    """From tidy rows: `label` (1, 0 or null), and optionally a distinct `id`, `amount`, `duration` and `values`."""
    if "id" in rows.columns:
        ids, who = Ids.of(rows["id"])
        order = np.argsort(who)
    else:
        contents, who = Ids.of(_contents(rows))
        order = np.argsort(who)
        ids = RowNumbers(pl.Series(order + 1).cast(pl.String), contents.keys)
    rows = rows[order]
    labels = Labels(
        churned=rows["label"].cast(pl.Float32).to_numpy(),
        value=rows["amount"].to_numpy() if "amount" in rows.columns else np.full(len(rows), np.nan),
        duration=rows["duration"].cast(pl.Float32).to_numpy() if "duration" in rows.columns else None,
    )
    return Records(ids, as_of, attributes=Attributes.one_each(values_of(rows), len(rows)), labels=labels)


def _roles(table: Table, options: Options) -> dict[str, Field]:
    """A table that is only to be scored needs no outcomes."""
    roles = {}
    if options.label and is_among(options.label, table.columns):
        roles["label"] = text_field(table.whole[named(table, options.label, "--label")])
        if options.duration:
            roles["duration"] = number_field(table, named(table, options.duration, "--duration"), options)
    taken = [field.column for field in roles.values()]
    taken += [  # `contact` or `company` may well be a category
        cells.name for cells in table.sample if 2 * cells.n_unique() <= len(cells) and not mentions(cells.name, "*id")
    ]
    if customer := find_column(table, "id", options.id, taken=taken):
        roles["id"] = id_field(table, customer)
    return roles


def _amount(table: Table, options: Options, values: dict[str, Field]) -> str | None:
    """The customer's value, which stays a feature too. It only ranks the scores, so doubt is no cause to refuse."""
    if options.amount:
        return named(table, options.amount, "--amount")
    others = [name for name in table.columns if VALUE + name not in values or values[VALUE + name].kind != "number"]
    with suppress(InputError):
        return find_column(table, "amount", None, taken=others)
    return None


def _labels(text: pl.Series, column: str) -> pl.Series:
    labels = text.str.to_lowercase().str.strip_suffix(".").replace_strict(LABELS, default=None, return_dtype=pl.Float32)
    if len(odd := text.filter(labels.is_null()).drop_nulls().unique().sort()):
        raise InputError(
            f"The label {column!r} holds {listed(odd)}. Write labels as 1/0, yes/no or true/false, "
            "and leave blank those that are to be forecast."
        )
    return labels


def _check(frame: pl.DataFrame, table: Table, roles: dict[str, Field]) -> None:
    if "id" in roles and len(twice := frame["id"].filter(frame["id"].is_duplicated())):
        raise InputError(
            f"{table.name} has several rows for the customer {twice.min()!r}. Keep one each, "
            f"or number the rows instead with --drop {roles['id'].column!r}."
        )
    if "duration" in roles:
        wrong = frame.filter(pl.col("label").is_not_null(), ~pl.col("duration").is_between(0, 1e6).fill_null(False))
        if len(wrong):
            raise InputError(
                f"{roles['duration'].column!r} is blank, negative or over a million in {len(wrong):,} labelled rows. "
                "Correct them, or leave them out with --where."
            )


def _contents(rows: pl.DataFrame) -> pl.Series:
    """A distinct text for each row, made of its values and the count of equal rows before it."""
    values = values_of(rows)
    cells = [
        rows["label"],
        *(values[name] for name in sorted(values.columns)),
        *rows.select(pl.selectors.matches("^duration$")),
    ]
    text = pl.select(text=pl.concat_str([each.cast(pl.String).fill_null("") for each in cells], separator="\x1f"))
    return text.select(pl.format("{}\x1f{}", "text", pl.int_range(pl.len()).over("text"))).to_series()
