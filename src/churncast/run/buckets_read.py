"""Reads a source into split buckets, by the steps of `read_records`, without ever holding its rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl

from churncast.core.attributes import Attributes
from churncast.core.days import to_date
from churncast.core.errors import InputError
from churncast.core.reading import Reading
from churncast.core.records import Records
from churncast.options import Options
from churncast.read.attributes import open_beside, read_customers, with_second
from churncast.read.log import LogLayout, Tally, account_log
from churncast.read.policies import in_force, records_of_terms
from churncast.read.policy_log import account_activity
from churncast.read.records import check_options, own_drops, with_kept
from churncast.read.rows import Rows
from churncast.read.sources import Source, open_table
from churncast.read.table import Table
from churncast.read.term_checks import ENOUGH, check_dates
from churncast.read.terms import TermsLayout, settle_terms
from churncast.run.buckets_split import Recipe, SplitBuckets, Tables
from churncast.run.job import SAMPLE_CUSTOMERS

Layout = LogLayout | TermsLayout
Digest = Callable[[Rows], Rows]  # cuts a batch down to the little that the checks of the whole table need


class Splitter(ABC):
    """Puts tidy rows in buckets. The main table is "log" or "terms"; the others are "activity" and "customers"."""

    empty: Tables  # each table so far, with no rows

    def widen(self, name: str, table: Table, options: Options) -> Table:
        """The whole of a table, where the source that was opened is only a sample of it."""
        return table

    @abstractmethod
    def read(self, name: str, table: Table, layout: Layout, digest: Digest) -> Rows:
        """Tidy and split a table, in place of any earlier one of that name. Returns the digests, stacked."""

    @abstractmethod
    def add(self, name: str, rows: pl.DataFrame) -> None:
        """Split a tidy table that is in memory."""

    @abstractmethod
    def buckets(self, recipe: Recipe) -> SplitBuckets: ...


def read_split(splitter: Splitter, source: Source, options: Options, as_of: int | None) -> tuple[SplitBuckets, Reading]:
    check_options(options, as_of)
    own = replace(options, drop=own_drops(source, options), activity=None, customers=None)
    table = open_table(source, own)
    if as_of is not None and options.cover_start:
        reading = _read_terms(splitter, splitter.widen("terms", table, own), own, as_of)
        if options.activity is not None:
            log = splitter.widen("activity", open_beside(options.activity, options, options.activity_where), options)
            reading = account_activity(log, own, reading, as_of, partial(_tally, splitter, "activity", log))
    else:
        log = splitter.widen("log", table, own)
        as_of, reading = account_log(log, own, as_of, partial(_tally, splitter, "log", log))
    build = partial(_records, as_of, reading.options)
    if options.customers is not None:
        customers = read_customers(open_beside(options.customers, options), replace(options, id=reading.options.id))
        splitter.add("customers", customers.beside(build(splitter.empty).attribute_names))
        reading = with_second(reading, customers.rows, "--customers", customers.notes)
    buckets = splitter.buckets(Recipe(splitter.empty, build))
    _check_sample(buckets.sample(SAMPLE_CUSTOMERS), table.name)
    return buckets, with_kept(reading, options, build(splitter.empty).attribute_names)


def _records(as_of: int, options: Options, tables: Tables) -> Records:
    if "terms" in tables:
        records = records_of_terms(tables["terms"], as_of, options, tables.get("activity"))
    else:
        records = Records.of_log(tables["log"], as_of, options.activity_channels)
    if "customers" in tables:
        records = replace(records, attributes=Attributes.of(tables["customers"], records.ids, as_of))
    return records


def _tally(splitter: Splitter, name: str, log: Table, layout: LogLayout) -> Tally:
    counts = splitter.read(name, log, layout, _count_days)
    return Tally.merge([Tally(counts.frame, counts.skipped, counts.bad)])


def _count_days(rows: Rows) -> Rows:
    return replace(rows, frame=Tally.of(rows).counts)


def _read_terms(splitter: Splitter, table: Table, options: Options, as_of: int) -> Reading:
    layout = settle_terms(table, options, as_of)
    telling = splitter.read("terms", table, layout, partial(_telling_terms, as_of, layout.options))
    others = telling.skipped.pop("(others)", 0)
    check_dates(telling.frame, as_of, options)
    return replace(telling.reading(table, layout.options, layout.columns, layout.notes), rows=telling.total + others)


def _telling_terms(as_of: int, options: Options, rows: Rows) -> Rows:
    """The few terms that decide `check_dates`: one for each start, the backward, and some that end after all began."""
    terms, start, end = in_force(rows.frame, as_of, options), pl.col("start"), pl.col("end")
    unfollowed = end.is_between(start.max(), to_date(as_of)) & (pl.int_range(pl.len()).over(end) < ENOUGH)
    telling = terms.select("id", start, end).filter(start.is_first_distinct() | (end < start) | unfollowed)
    void = int((rows.frame["start"] < to_date(as_of)).sum()) - len(terms)
    left_out = Counter({"cancelled on or before their start": void, "(others)": len(rows.frame) - len(telling) - void})
    return Rows(telling, rows.skipped + left_out, rows.bad)


def _check_sample(sample: Records, name: str) -> None:
    """The checks that one machine makes on all the records."""
    if sample.history is not None and not len(sample.history.visits.day):
        if sample.terms is None:
            raise InputError(f"All the activity in {name} has negative amounts, which are refunds. Check --amount.")
        raise InputError(f"No id in --activity matches one in {name}. Ids are compared as text, so write them alike.")
    if sample.attributes is not None and not sample.attributes.offsets[-1]:
        raise InputError(f"No id in --customers matches one in {name}. Ids are compared as text, so write them alike.")
