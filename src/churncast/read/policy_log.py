"""Reads the activity log that goes with a file of terms."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from churncast.core.errors import InputError
from churncast.core.names import words_of
from churncast.core.reading import Reading
from churncast.options import Options
from churncast.read.activity import check_channels
from churncast.read.attributes import id_column, with_second
from churncast.read.cells import listed
from churncast.read.fields import id_field
from churncast.read.log import LogLayout, Tally, settle_log
from churncast.read.rows import Rows
from churncast.read.span import Span
from churncast.read.table import Table

INCOME_WORDS = {"payment", "payments", "premium", "premiums", "paid", "received", "renewal", "purchase", "purchases"}


def account_activity(
    table: Table, options: Options, terms: Reading, as_of: int, read: Callable[[LogLayout], Tally]
) -> Reading:
    """Checks the log as a whole, and adds it to the account of the terms. `read` is as for `account_log`."""
    layout = _settle_activity(table, options, terms)
    tally = read(layout)
    if respelt := layout.respelt(tally, as_of):
        tally = read(respelt)
    rows = Rows(tally.counts, tally.skipped, tally.bad).refuse_if_empty(table)
    span, past = Span.of(tally.counts, as_of), tally.before(as_of)
    channels = past["channel"].unique().cast(pl.String).sort().to_list() if "channel" in past.columns else []
    own = layout.options
    check_channels(channels, replace(own, activity_channels=own.activity_channels or tuple(channels)))
    income, note = _settle_income(channels, layout)
    options = replace(terms.options, time=own.time, channel=own.channel, income_channels=income)
    columns = terms.columns | {f"activity {role}": column for role, column in layout.columns.items()}
    notes = [*table.notes, *layout.notes, *span.notes, note]
    return with_second(replace(terms, options=options, columns=columns), rows, "--activity", notes)


def _settle_activity(table: Table, options: Options, terms: Reading) -> LogLayout:
    """Tidy rows have a `policy` if the log has the terms' column of that name."""
    own = replace(options, id=id_column(table, terms.options.id), amount=None, where=options.activity_where)
    try:
        layout = settle_log(table, own)
    except InputError as error:
        raise InputError(str(error).replace("--where", "--activity-where")) from None
    if (policy := terms.options.policy) not in table.columns:
        return layout
    return layout.with_field("policy", id_field(table, policy))


def _settle_income(channels: list[str], layout: LogLayout) -> tuple[tuple[str, ...], str]:
    """The channels whose events keep a policy, among those of the log, and a sentence that says so."""
    given = layout.options.income_channels
    if "channel" not in layout.columns:
        if given:
            raise InputError("--income-channels needs the activity log's column of channels. Name it with --channel.")
        paying = "amount" in layout.columns
        return (), f"The activity log has no channels, so {'each' if paying else 'no'} event counts as income."
    if given and set(given).isdisjoint(channels):
        raise InputError(f"--income-channels names none of the log's channels, which are {listed(channels, 40)}.")
    income = given or tuple(name for name in channels if _sounds_like_income(name))
    counted = listed(income) if income else "no channel"
    return income, f"Activity in {counted} counts as income, which renews a policy (--income-channels)."


def _sounds_like_income(channel: str) -> bool:
    """`payment` and `premium_paid` do; `payment_failed` and `renewal` do not."""
    words = set(words_of(channel))
    return words <= INCOME_WORDS and not words <= {"renewal", "received"}
