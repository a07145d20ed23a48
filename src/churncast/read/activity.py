"""Refuses to count as a customer's activity what plainly is not."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection
from difflib import get_close_matches

import polars as pl

from churncast.core.errors import InputError
from churncast.core.history import MAX_CHANNELS
from churncast.options import Options
from churncast.read.cells import as_text, listed
from churncast.read.columns import squashed
from churncast.read.database import quoted
from churncast.read.fields import Field
from churncast.read.table import Table
from churncast.read.words import parse_words

STATUS = "(order|payment|financial|transaction|invoice|charge|booking)?(status|state|outcome|result)|(transaction)?type"
UNDONE = "fail(ed|ure)?|declined|cancell?ed|void(ed)?|rejected|denied|abandoned|expired|unsuccessful|storniert"
MESSAGE = "(e?mail|sms|push|message|notification|letter|catalog(ue)?|campaign|reminder|offer|newsletter|promo)s?"
NOT_ACTIVITY = re.compile(
    f"(order|payment|charge|invoice|transaction)?({UNDONE})(order|payment|charge)?"
    f"|.*{MESSAGE}(sent|send|delivered|delivery|bounced?|received)|(sent|received){MESSAGE}|outbound.*"
)
REFUND = re.compile("refund|chargeback|creditnote")  # not "refunded", which is a purchase that did happen
SENT = re.compile("sent|bounced")  # a channel, though not a status: an invoice that was sent is still a sale


def check_statuses(table: Table, options: Options, amount: Field | None, channel: str | None) -> None:
    """A column that --where tests is the user's decision, and is left alone."""
    conditions = {}
    for column in (column for column in table.columns if column not in table.tested):
        name = squashed(column)
        if re.fullmatch(STATUS, name) and column != channel and (wrong := _wrong_statuses(table, column, amount)):
            conditions[column] = _without(table, column, wrong, amount.column if amount else None)
        elif name in ("cancelledat", "canceledat") and as_text(table.distinct(column).to_series()).count():
            conditions[column] = f"{quoted(column)} IS NULL"
    if conditions:
        condition = " AND ".join([f"({options.where})"] * bool(options.where) + list(conditions.values()))
        escaped = re.sub(r'([\\"$`])', r"\\\1", condition)
        raise InputError(
            f"By {listed(conditions)}, {table.name} holds rows that are not a customer's activity, such as failed "
            f'payments, cancelled orders or refunds without a minus sign. Leave them out with --where "{escaped}". '
            "If they did happen, and the column only tells what became of the customer, "
            f"use --drop {shlex.quote(','.join([*options.drop, *conditions]))}."
        )


def check_channels(channels: list[str], options: Options, earning: Collection[str] = ()) -> None:
    """The channels are those of the rows before the as-of date. Those in `earning` have positive amounts."""
    if len(channels) >= MAX_CHANNELS:
        raise InputError(
            f"{options.channel!r} has {len(channels):,} values, and the limit is {MAX_CHANNELS - 1:,} channels. "
            f"Choose another column with --channel, or go without with --drop {shlex.quote(options.channel or '')}."
        )
    if options.activity_channels:
        _check_spelling(options.activity_channels, channels)
        return
    wrong = [name for name in channels if NOT_ACTIVITY.fullmatch(squashed(name)) or SENT.fullmatch(squashed(name))]
    wrong += [name for name in channels if name in earning and REFUND.fullmatch(squashed(name))]
    if wrong:
        others = ",".join(name for name in channels if name not in wrong) or "NAMES"
        raise InputError(
            f"{options.channel!r} holds {listed(wrong)}, which is not a customer's own activity. "
            f"Say which channels are activity, as in --activity-channels {shlex.quote(others)}."
        )


def _check_spelling(given: tuple[str, ...], channels: list[str]) -> None:
    """A channel may be missing from one export, but a near miss would turn real activity into silence."""
    others = [squashed(name) for name in channels if name not in given]
    absent = [name for name in given if name not in channels]
    wrong = [name for name in absent if absent == list(given) or get_close_matches(squashed(name), others, cutoff=0.85)]
    if wrong:
        raise InputError(f"--activity-channels names {listed(wrong)}, but the channels are {listed(channels, 40)}.")


def _wrong_statuses(table: Table, column: str, amount: Field | None) -> list[str]:
    statuses = table.distinct(column).to_series()
    wrong = _matching(statuses, NOT_ACTIVITY)
    if amount and _matching(statuses, REFUND):
        rows = table.distinct(column, amount.column)
        wrong += _matching(rows[column].filter(amount.parse(rows[amount.column]) > 0), REFUND)
    return wrong


def _matching(cells: pl.Series, pattern: re.Pattern[str]) -> list[str]:
    return [value for value in parse_words(cells).drop_nulls().unique().sort() if pattern.fullmatch(squashed(value))]


def _without(table: Table, column: str, values: list[str], amount: str | None) -> str:
    """A blank status is kept, unless its rows lack amounts too: those are the further lines of the order above."""
    literals = ", ".join("'" + value.replace("'", "''") + "'" for value in values)
    condition = f"{quoted(column)} NOT IN ({literals})"
    rows = table.distinct(column, *filter(None, [amount]))
    blank = as_text(rows[column]).is_null() & (as_text(rows[amount]).is_not_null() if amount else True)
    return f"({condition} OR {quoted(column)} IS NULL)" if blank.any() else condition
