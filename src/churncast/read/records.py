"""Reads whichever kind of input the options describe."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from churncast.core.attributes import Attributes
from churncast.core.days import to_date
from churncast.core.errors import InputError
from churncast.core.examples import Pairs
from churncast.core.reading import Reading
from churncast.core.records import Records
from churncast.options import Options
from churncast.read.attributes import is_among, open_beside, read_customers, with_second
from churncast.read.columns import named
from churncast.read.labelled import read_labelled
from churncast.read.log import read_into, read_log
from churncast.read.policies import in_force, records_of_terms
from churncast.read.policy_log import account_activity
from churncast.read.sources import Source, open_table
from churncast.read.table import Table
from churncast.read.term_checks import check_dates
from churncast.read.terms import settle_terms

# Each option on the left means nothing without the one on the right.
NEEDS = {
    "cover_start": "cover_end",
    **dict.fromkeys(["cover_end", "ends", "policy", "cancelled", "cause", "censor"], "cover_start"),
    **dict.fromkeys(["known_at_end", "offered_premium", "activity"], "cover_start"),
    **dict.fromkeys(["income_channels", "activity_where"], "activity"),
    "duration": "label",
    "valid_from": "customers",
}


def read_records(source: Source, options: Options, as_of: int | None) -> tuple[Records, Reading]:
    check_options(options, as_of)
    read = read_labelled if options.label else _read_terms if options.cover_start else read_log
    records, reading = read(source, replace(options, drop=own_drops(source, options)), as_of)
    if options.customers is not None:
        records, reading = _add_customers(records, reading, options)
    return records, with_kept(reading, options, records.attribute_names)


def with_kept(reading: Reading, options: Options, attribute_names: list[str]) -> Reading:
    """With --keep as the attributes spell it, and --drop as it was given for all the tables."""
    attributes = Table("the table of attributes", attribute_names, [])
    keep = tuple(named(attributes, name, "--keep") for name in options.keep)
    return replace(reading, options=replace(reading.options, drop=options.drop, keep=keep))


def check_options(options: Options, as_of: int | None) -> None:
    def given(name: str) -> bool:
        value = getattr(options, name)
        return bool(value) if isinstance(value, tuple) else value is not None

    for name, needed in NEEDS.items():
        if given(name) and not given(needed):
            raise InputError(f"--{name} needs --{needed} as well.".replace("_", "-"))
    if options.label and options.cover_start:
        raise InputError("--label is for a table of customers, and --cover-start for policy terms. Give one of them.")
    if options.cover_start and as_of is None:
        raise InputError("Terms are often issued ahead, so their dates cannot tell what day it is. Give --as-of DATE.")


def _read_terms(source: Source, options: Options, as_of: int | None) -> tuple[Records, Reading]:
    assert as_of is not None
    table = open_table(source, options)
    layout = settle_terms(table, options, as_of)
    rows = layout.read(table)
    reading = rows.reading(table, layout.options, layout.columns, layout.notes)
    terms = in_force(rows.frame, as_of, layout.options)
    check_dates(terms, as_of, options)
    if void := int((rows.frame["start"] < to_date(as_of)).sum()) - len(terms):
        reading = replace(reading, skipped=reading.skipped | {"cancelled on or before their start": void})
    log = None
    if options.activity is not None:
        log, reading = _read_activity(options, reading, as_of)
        check_ids(log["id"], terms["id"], "--activity")
    return records_of_terms(terms, as_of, reading.options, log), reading


def _read_activity(options: Options, reading: Reading, as_of: int) -> tuple[pl.DataFrame, Reading]:
    table = open_beside(options.activity, options, options.activity_where)
    frames: list[pl.DataFrame] = []
    reading = account_activity(table, options, reading, as_of, partial(read_into, frames, table))
    return pl.concat(frames, rechunk=False), reading


def _add_customers(records: Records, reading: Reading, options: Options) -> tuple[Records, Reading]:
    customers = read_customers(open_beside(options.customers, options), replace(options, id=reading.options.id))
    rows = customers.beside(records.attribute_names)
    check_ids(rows["id"], records.ids.text, "--customers")
    attributes = Attributes.of(rows, records.ids, records.as_of)
    missing = int((np.diff(attributes.offsets) == 0).sum())
    notes = [f"{missing:,} of {len(records):,} have no row in --customers; their attributes are blank."] * bool(missing)
    if records.attributes is not None:  # a labelled table's own columns
        known = attributes.known(Pairs.on(np.arange(len(records)), records.as_of))
        attributes = Attributes.one_each(pl.DataFrame([*records.attributes.table, *known]), len(records))
    reading = with_second(reading, customers.rows, "--customers", [*customers.notes, *notes])
    return replace(records, attributes=attributes), reading


def own_drops(source: Source, options: Options) -> tuple[str, ...]:
    """The names in --drop, less those of columns that only a second table has."""
    others = [each for each in (options.customers, options.activity) if each is not None and options.drop]
    theirs = [column for each in others for column in open_beside(each, replace(options, drop=())).columns]
    if not any(is_among(name, theirs) for name in options.drop):
        return options.drop
    piped = isinstance(source, str) and source == "-"
    ours = [] if piped else open_table(source, replace(options, drop=())).columns
    return tuple(name for name in options.drop if is_among(name, ours) or not is_among(name, theirs))


def check_ids(theirs: pl.Series, ours: pl.Series, option: str) -> None:
    if not ours.is_in(theirs.unique().implode()).any():
        raise InputError(
            f"No id in {option} matches one in the main table: they look like {theirs.min()!r} and {ours.min()!r}. "
            "Ids are compared as text, so write them alike."
        )
