"""Reads policy terms in two steps, as for a log: settle how they are written, then tidy them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import polars as pl

from churncast.core.days import to_date
from churncast.core.errors import InputError
from churncast.core.names import mentions
from churncast.options import Options
from churncast.read import term_checks
from churncast.read.attributes import VALUE, is_among, packed, value_fields
from churncast.read.cells import listed
from churncast.read.columns import find_column, missing_column, named
from churncast.read.fields import Field, date_field, id_field, number_field, settled, text_field
from churncast.read.rows import RowParser, Rows
from churncast.read.table import LINE, Batch, Condition, Table

OPTION_OF = {"start": "cover_start", "end": "cover_end", "premium": "amount"}  # other roles are named as their options
KEY_WORDS = "*id no number ref"
EARLIER_WORDS = (
    "bonus discount free prior previous past last history before entry"  # claims of this kind are known at the start
)


@dataclass(frozen=True)
class TermsLayout:
    """Every choice about the columns and formats of a file of terms."""

    options: Options  # with the choices filled in
    columns: dict[str, str]  # by option
    parser: RowParser
    condition: Condition | None
    notes: tuple[str, ...]

    def tidy(self, raw: pl.DataFrame) -> Rows:
        """From rows as they are in the source to those that `records_of_terms` takes."""
        return _finish(self.parser.parse(Batch(raw.with_row_index(LINE, 1), "a batch").where(self.condition)))

    def read(self, table: Table) -> Rows:
        return Rows.concat(map(_finish, self.parser.batches(table))).refuse_if_empty(table)


def settle_terms(table: Table, options: Options, as_of: int) -> TermsLayout:
    """Every choice rests on the terms that began before as-of."""
    roles = term_roles(table, options)
    columns = {OPTION_OF.get(role, role): field.column for role, field in roles.items()}
    cells = table.whole.filter(roles["start"].parse(table.whole[roles["start"].column]) < to_date(as_of))
    if cells.is_empty():
        raise InputError(f"No term of {table.name} starts before {to_date(as_of)}. Give a later --as-of.")
    values = value_fields(table, cells, columns.values(), options)
    dates = pl.DataFrame({role: field.parse(cells[field.column]) for role, field in roles.items()})
    term_checks.check_cancellations([field.column for field in values.values() if field.kind == "date"], options)
    term_checks.check_causes(dates, options)
    if options.policy is None:
        term_checks.check_one_policy_each(dates, cells)
    offer = _offer(table, options, roles)
    if offer is not None:
        values[VALUE + offer] = number_field(table, offer, options)
    late, late_notes = _known_at_end(table, options, [field.column for field in values.values()])
    ends, ends_notes = term_checks.settle_ends(dates, options)
    options = replace(settled(options, values | roles), ends=ends, known_at_end=late, offered_premium=offer)
    options = replace(options, **columns)  # type: ignore[arg-type]
    parser = RowParser(roles | values, ["start", "policy"], options.skip_bad_rows)
    return TermsLayout(options, columns, parser, table.condition, (*late_notes, *ends_notes))


def term_roles(table: Table, options: Options) -> dict[str, Field]:
    given = {"start": options.cover_start, "end": options.cover_end, "cancelled": options.cancelled}
    roles = {
        role: date_field(table, named(table, name, _flag(role)), options, blank_placeholders=role != "start")
        for role, name in given.items()
        if name
    }
    if options.policy:
        roles["policy"] = id_field(table, named(table, options.policy, "--policy"))
    if options.cause:
        roles["cause"] = text_field(table.whole[named(table, options.cause, "--cause")])
    taken = [field.column for field in roles.values()]
    customer = find_column(table, "id", options.id, taken=taken) or _policy_as_customer(table, roles)
    roles["id"] = id_field(table, customer)
    offered = options.offered_premium and named(table, options.offered_premium, "--offered-premium")
    taken += [customer, offered or ""]
    premium = find_column(table, "amount", options.amount, taken=taken) or find_column(
        table, "price", None, taken=taken
    )
    return roles | ({"premium": number_field(table, premium, options)} if premium else {})


def _policy_as_customer(table: Table, roles: dict[str, Field]) -> str:
    """Where nothing names the customer, each policy stands for one."""
    if "policy" in roles:
        return roles["policy"].column
    found = [name for name in table.columns if mentions(name, term_checks.POLICY_WORDS) and mentions(name, KEY_WORDS)]
    if len(found) != 1:
        raise missing_column(table, "id")
    return found[0]


def _offer(table: Table, options: Options, roles: dict[str, Field]) -> str | None:
    if not options.offered_premium:
        return None
    if "premium" not in roles:
        raise InputError("--offered-premium is compared with the term's own premium. Name that column with --amount.")
    return named(table, options.offered_premium, "--offered-premium")


def _known_at_end(table: Table, options: Options, attributes: list[str]) -> tuple[tuple[str, ...], list[str]]:
    """The columns given, and those that sound like the term's own claims."""
    given = [named(table, name, "--known-at-end") for name in options.known_at_end]
    if odd := [name for name in given if name not in attributes]:
        raise InputError(f"{listed(odd)} is not an attribute of the terms, so --known-at-end cannot apply to it.")
    claims = [
        name
        for name in attributes
        if mentions(name, "claim claims") and not mentions(name, EARLIER_WORDS)
        if name not in given and not is_among(name, options.keep)
    ]
    note = f"Claims in {listed(claims)} count from the end of their term. Use --keep for any known at its start."
    return tuple(dict.fromkeys(given + claims)), [note] * bool(claims)


def _flag(role: str) -> str:
    return "--" + OPTION_OF.get(role, role).replace("_", "-")


def _finish(rows: Rows) -> Rows:
    return replace(rows, frame=packed(rows.frame))
