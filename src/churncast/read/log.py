"""Reads an activity log in two steps: settle how it is written, then tidy it batch by batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from churncast.core.days import to_date
from churncast.core.errors import InputError
from churncast.core.reading import Reading
from churncast.core.records import Records
from churncast.options import Options
from churncast.read.activity import check_channels, check_statuses
from churncast.read.cells import as_text, listed
from churncast.read.columns import find_column, holds_numbers, squashed
from churncast.read.fields import Field, date_field, id_field, number_field, settled
from churncast.read.log_columns import amount_columns, id_column, time_column
from churncast.read.rows import RowParser, Rows
from churncast.read.sources import Source, open_table
from churncast.read.span import Span, believable
from churncast.read.table import LINE, Batch, Condition, Table
from churncast.read.words import usual_words

NO_CHANNEL = "(blank)"


@dataclass(frozen=True)
class LogLayout:
    """Every choice about a log's columns and formats. Under it, a batch of rows is tidied without the others."""

    options: Options  # with the choices filled in
    columns: dict[str, str]  # by role
    parser: RowParser
    condition: Condition | None
    notes: tuple[str, ...]

    def tidy(self, raw: pl.DataFrame) -> Rows:
        """From rows as they are in the source to `id`, `day`, and `amount` and `channel` where the log has them."""
        return _finish(self.parser.parse(Batch(raw.with_row_index(LINE, 1), "a batch").where(self.condition)))

    def within(self, first: int, last: int) -> LogLayout:
        """The same, but a date outside these days makes its row unreadable."""
        return self.with_field("day", replace(self.parser.fields["day"], span=(to_date(first), to_date(last))))

    def respelt(self, tally: Tally, as_of: int) -> LogLayout | None:
        """The same, but with the commonest spelling of each channel. None where each has only one."""
        if "channel" not in self.columns:
            return None
        past = tally.before(as_of)
        words = usual_words(past["channel"], past["rows"])
        if len(words) in (0, past["channel"].n_unique()):
            return None
        return self.with_field("channel", replace(self.parser.fields["channel"], words=words))

    def with_field(self, role: str, field: Field) -> LogLayout:
        return replace(self, parser=replace(self.parser, fields={**self.parser.fields, role: field}))


@dataclass(frozen=True)
class Tally:
    """All that must be known of a whole log, small enough to gather from any number of batches."""

    counts: pl.DataFrame  # for each `day`, and `channel` if there is one: its `rows`, `blanks`, `refunds`, `sales`
    skipped: Counter[str]
    bad: pl.DataFrame | None

    @staticmethod
    def of(rows: Rows) -> Tally:
        keys = [column for column in ("day", "channel") if column in rows.frame.columns]
        amount = pl.col("amount") if "amount" in rows.frame.columns else pl.lit(0)
        counts = rows.frame.group_by(keys).agg(
            rows=pl.len(), blanks=amount.null_count(), refunds=(amount < 0).sum(), sales=(amount > 0).sum()
        )
        return Tally(counts.cast({pl.selectors.integer(): pl.Int64}), rows.skipped, rows.bad)

    @staticmethod
    def merge(tallies: Iterable[Tally]) -> Tally:
        merged = Rows.concat(Rows(tally.counts, tally.skipped, tally.bad) for tally in tallies)
        return Tally(merged.frame.group_by(~pl.selectors.integer()).sum(), merged.skipped, merged.bad)

    def before(self, day: int) -> pl.DataFrame:
        return self.counts.filter(pl.col("day") < to_date(day))


def read_log(source: Source, options: Options, as_of: int | None) -> tuple[Records, Reading]:
    table = open_table(source, options)
    frames: list[pl.DataFrame] = []
    as_of, reading = account_log(table, options, as_of, partial(read_into, frames, table))
    return Records.of_log(_handed_over(frames), as_of, options.activity_channels), reading


def _handed_over(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """One frame, which alone keeps the rows in memory."""
    log = pl.concat(frames, rechunk=False)
    frames.clear()
    return log


def read_into(frames: list[pl.DataFrame], table: Table, layout: LogLayout) -> Tally:
    """Fill a list with the tidy rows, in place of what it held."""
    frames.clear()
    tallies = []
    for rows in tidy_batches(table, layout):
        frames.append(rows.frame)
        tallies.append(Tally.of(rows))
    return Tally.merge(tallies)


def account_log(
    table: Table, options: Options, as_of: int | None, read: Callable[[LogLayout], Tally]
) -> tuple[int, Reading]:
    """Settle a log and check it as a whole; return its as-of date. `read` puts the tidy rows wherever they are kept.

    It is called again, and must then start afresh, if some dates are stray or a channel has several spellings.
    """
    layout = settle_log(table, options)
    tally = read(layout)
    if limits := believable(tally.counts, as_of):
        tally = read(layout := layout.within(*limits))
    rows = Rows(tally.counts, tally.skipped, tally.bad).refuse_if_empty(table)
    span = Span.of(tally.counts, as_of)
    if respelt := layout.respelt(tally, span.as_of):
        tally = read(respelt)
    notes = [*layout.notes, *span.notes, *_check_activity(tally.before(span.as_of), layout.options)]
    total = int(tally.counts["rows"].sum()) + tally.skipped.total()
    return span.as_of, replace(rows.reading(table, layout.options, layout.columns, notes), rows=total)


def settle_log(table: Table, options: Options) -> LogLayout:
    day = date_field(table, time_column(table, options), options)
    customer = id_column(table, options, day)
    channel = find_column(table, "channel", options.channel, taken=[customer, day.column])
    amount, quantity = amount_columns(table, options, [customer, day.column, channel])
    if options.activity_channels and not channel:
        raise InputError(f"--activity-channels needs the column of channels in {table.name}. Name it with --channel.")
    fields = {"id": id_field(table, customer), "day": day}
    for role, column in {"amount": amount, "quantity": quantity}.items():
        fields |= {role: number_field(table, column, options)} if column else {}
    fields |= {"channel": Field(channel, "text")} if channel else {}
    check_statuses(table, options, fields.get("amount"), channel)
    columns = {"time" if role == "day" else role: field.column for role, field in fields.items()}
    options = replace(settled(options, fields), **columns)  # type: ignore[arg-type]
    parser = RowParser(fields, ["day"], options.skip_bad_rows)
    return LogLayout(options, columns, parser, table.condition, tuple(_amount_notes(table, columns)))


def tidy_batches(table: Table, layout: LogLayout) -> Iterator[Rows]:
    """Only a few batches are in memory at a time."""
    return map(_finish, layout.parser.batches(table))


def _check_activity(counts: pl.DataFrame, options: Options) -> Iterator[str]:
    """Refuse a log whose activity is doubtful or missing, and note what is merely odd."""
    if "channel" in counts.columns:
        channels = counts["channel"].unique().sort().to_list()
        check_channels(channels, options, set(counts.filter(pl.col("sales") > 0)["channel"]))
        if absent := [name for name in options.activity_channels if name not in channels]:
            yield f"No row has the activity channel {listed(absent)}. The channels are {listed(channels)}."
        counts = counts.filter(pl.col("channel").is_in(options.activity_channels or channels))
    rows, blanks, refunds = counts["rows", "blanks", "refunds"].sum().row(0)
    if refunds == rows:
        raise InputError(f"{options.amount!r} holds only negative amounts, which are refunds. Reverse their sign.")
    if 2 * refunds > rows:
        yield f"Most of {options.amount!r} is negative, which means refunds. If those are purchases, reverse the sign."
    if blanks:
        yield f"Rows without an amount count as activity worth 0. There are {blanks:,}."


def _finish(rows: Rows) -> Rows:
    log = rows.frame
    if "quantity" in log.columns:  # a return may carry its minus sign on the price, the quantity or both
        price, quantity = pl.col("amount"), pl.col("quantity").fill_null(1)
        sign = pl.when((price < 0) | (quantity < 0)).then(-1).otherwise(1)
        log = log.with_columns(amount=sign * (price * quantity).abs()).drop("quantity")
    if "amount" in log.columns:
        log = log.with_columns(pl.col("amount").cast(pl.Float32))
    if "channel" in log.columns:
        log = log.with_columns(pl.col("channel").fill_null(NO_CHANNEL))
    return replace(rows, frame=log)


def _amount_notes(table: Table, columns: dict[str, str]) -> Iterator[str]:
    amount, unused = columns.get("amount"), [column for column in table.columns if column not in columns.values()]
    if not amount and (numbers := [column for column in unused if holds_numbers(table, column)]):
        yield f"No column is plainly an amount, so rows are counted. Name one with --amount: {listed(numbers)}."
    for column in unused:
        if amount and squashed(column) in ("currency", "currencycode") and "converted" not in squashed(amount):
            codes = as_text(table.distinct(column).to_series()).drop_nulls().str.to_uppercase().unique().sort()
            if len(codes) > 1:
                yield f"Amounts in {listed(codes)} are added up as they stand. Convert them, or choose with --where."
