"""Chooses the columns of an activity log."""

from __future__ import annotations

import re

import polars as pl

from churncast.core.errors import InputError
from churncast.options import Options
from churncast.read.cells import as_text, listed
from churncast.read.columns import (
    EVENT,
    KEY,
    MONEY,
    NAMES,
    find_column,
    holds_dates,
    holds_numbers,
    missing_column,
    squashed,
)
from churncast.read.dates import parse_dates
from churncast.read.fields import Field
from churncast.read.table import Table

NOT_A_CUSTOMER = f"({EVENT}|receipt|ticket|basket|cart|session|product|item|sku|store|shop|row|line|charge){KEY}?|name"
NOT_AN_EVENT_DATE = "birth|dob|signup|regist|join|expir|due|updated|modified|cancel|export"
SIMPLE_LOG = 3  # with no more columns than an id, a date and an amount, content alone can tell them apart
TERMS = "If a row is a policy's term, give --cover-start and --cover-end instead."
TABLE = "If a row is a customer, name the column that says who churned with --label."


def time_column(table: Table, options: Options) -> str:
    """By name, or else the only column of dates."""
    if column := find_column(table, "time", options.time):
        return column
    others = [column for column in table.columns if not re.search(NOT_AN_EVENT_DATE, squashed(column))]
    found = [column for column in others if holds_dates(table, column)]
    found = found or [column for column in others if re.fullmatch("|".join(NAMES["time"]), squashed(column))]
    if len(found) > 1:
        raise InputError(f"{table.name} has several columns of dates: {listed(found)}. Choose with --time. {TERMS}")
    if not found:
        raise InputError(f"{missing_column(table, 'time')} {TABLE}")
    return found[0]


def id_column(table: Table, options: Options, day: Field) -> str:
    """A column whose name does not say "customer" must show the same value on different days, as orders never do."""
    column = find_column(table, "id", options.id, taken=[day.column])
    if column and (options.id or squashed(column) != "id"):
        return column
    if column is None and len(table.columns) <= SIMPLE_LOG:
        others = [other for other in table.columns if other not in (day.column, options.amount, options.channel)]
        known = "|".join([NOT_A_CUSTOMER, *NAMES["amount"], *NAMES["price"], *NAMES["quantity"], *NAMES["channel"]])
        found = [other for other in others if not re.fullmatch(known, squashed(other)) and _could_be_id(table, other)]
        counts = [table.sample[other].n_unique() for other in found]
        column = found[0] if found and counts[0] == max(counts) else None
    if column is None or not _recurs(table, column, day):
        raise missing_column(table, "id")
    return column


def amount_columns(table: Table, options: Options, taken: list[str | None]) -> tuple[str | None, str | None]:
    """The amount, and the quantity that multiplies it if it is a unit price."""
    if options.amount:
        quantity = find_column(table, "quantity", options.quantity) if options.quantity else None
        return find_column(table, "amount", options.amount), quantity
    amount = find_column(table, "amount", None, taken=taken)
    if amount and not options.quantity and not _is_repeated_total(table, amount):
        return amount, None
    if price := find_column(table, "price", None, taken=taken):
        return price, find_column(table, "quantity", options.quantity, taken=taken)
    if options.quantity:
        raise InputError("--quantity multiplies a unit price. Name that column with --amount.")
    others = [column for column in table.columns if column not in taken]
    unnamed = not table.parts[0].has_header and len(others) == 1 and holds_numbers(table, others[0])
    return others[0] if unnamed else amount, None


def _is_repeated_total(table: Table, amount: str) -> bool:
    """Whether the rows are invoice lines, each with the total of its whole order beside its own price."""
    names = [squashed(column) for column in table.columns]
    priced = all(any(re.fullmatch(NAMES[role][0], name) for name in names) for role in ("price", "quantity"))
    return priced and bool(re.match(f"(order|invoice|grand){MONEY}", squashed(amount)))


def _could_be_id(table: Table, column: str) -> bool:
    return not as_text(table.sample[column]).str.contains(r"^\W*\d+[.,]\d*[1-9]0*\W*$").any()


def _recurs(table: Table, column: str, day: Field) -> bool:
    def share(rows: pl.DataFrame) -> float:
        visits = pl.DataFrame({"id": as_text(rows[column]), "day": parse_dates(rows[day.column], day.form)})
        visits = visits.drop_nulls().unique()
        return 1 - visits["id"].n_unique() / max(len(visits), 1) if len(visits) else 0

    return share(table.sample) > 0.02 or share(table.distinct(column, day.column)) > 0.02
