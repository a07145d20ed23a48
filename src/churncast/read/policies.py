"""From tidy terms to `Records`. Any set of whole customers gives the same result for them as the whole file."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from churncast.core.arrays import Ints, offsets_of
from churncast.core.attributes import days_of, values_of
from churncast.core.days import to_date
from churncast.core.history import History
from churncast.core.ids import Ids
from churncast.core.records import Records
from churncast.core.terms import NEVER, Terms
from churncast.options import Options


def records_of_terms(
    terms: pl.DataFrame, as_of: int, options: Options, activity: pl.DataFrame | None = None
) -> Records:
    """`terms` has `id`, `start`, `end`, and optionally `policy`, `cancelled`, `premium`, `cause` and `values`.

    `activity` is a tidy log, which may name each event's `policy`.
    """
    terms = in_force(terms, as_of, options)
    customers, who = Ids.of(terms["id"])
    terms = _sorted(terms.with_columns(customer=who), options)
    records = Records(customers, as_of)
    if activity is not None:
        activity = activity.with_columns(customer=customers.find(activity["id"]))
        activity = activity.filter(pl.col("customer") >= 0, pl.col("day") < to_date(as_of))
        who = activity["customer"].to_numpy()
        records = replace(records, history=History.of(activity, who, len(customers), as_of, options.activity_channels))
        terms = terms.with_columns(paid=_first_income(terms, activity, options))
    policies = terms.filter(pl.col("place").is_first_distinct())
    if options.policy is not None:
        records = records.take(policies["customer"].to_numpy())
    return replace(records, terms=_as_arrays(terms, policies, options).until(as_of))


def in_force(terms: pl.DataFrame, as_of: int, options: Options) -> pl.DataFrame:
    """The terms that began before as-of and were not cancelled by their start, with each one's last day, `stop`."""
    no_date = pl.lit(None, pl.Date)
    if "cancelled" not in terms.columns:
        terms = terms.with_columns(cancelled=no_date)
    stop = pl.min_horizontal("end", "cancelled")
    if options.ends == "open":
        terms = terms.with_columns(cancelled=stop, end=no_date)
    terms = terms.filter(pl.col("start") < to_date(as_of), (pl.col("cancelled") > pl.col("start")).fill_null(True))
    return terms.with_columns(stop=stop.fill_null(to_date(as_of)))


def _sorted(terms: pl.DataFrame, options: Options) -> pl.DataFrame:
    """By customer, policy and start, with each policy's position as `place`.

    Ties go by content, never by the file's order, and by what was known at the start before what came later.
    """
    policy = ["customer"] if options.policy is None else ["customer", "policy"]
    keys = [pl.col(name) for name in (*policy, "start", "end")]
    terms = terms.sort(keys, nulls_last=True)
    if terms.select(pl.all_horizontal(key.eq_missing(key.shift()) for key in keys).any()).item():
        names = sorted(values_of(terms.head(0)).columns)
        values = {name: pl.col("values").struct.field(name) for name in names}
        keys += [value for name, value in values.items() if name not in options.known_at_end]
        keys += [pl.col(name) for name in ("premium", "cancelled", "cause") if name in terms.columns]
        terms = terms.sort(*keys, *(values[name] for name in options.known_at_end), nulls_last=True)
    return terms.with_columns(place=pl.struct(policy).rle_id())


def _as_arrays(terms: pl.DataFrame, policies: pl.DataFrame, options: Options) -> Terms:
    censored = pl.repeat(False, len(terms), eager=True)
    if "cause" in terms.columns:
        censored = terms["cause"].str.to_lowercase().is_in([name.lower() for name in options.censor]).fill_null(False)
    return Terms(
        offsets=offsets_of(np.bincount(terms["place"].to_numpy(), minlength=len(policies))),
        start=days_of(terms, "start", NEVER),
        end=days_of(terms, "end", NEVER),
        cancelled=days_of(terms, "cancelled", NEVER),
        paid=days_of(terms, "paid", NEVER),
        censored=censored.to_numpy(),
        premium=terms["premium"].to_numpy() if "premium" in terms.columns else np.full(len(terms), np.nan),
        others=_others_in_force(terms, terms["start"], options),
        table=values_of(terms),
        known_at_end=options.known_at_end,
        offer=options.offered_premium,
        policy=None if options.policy is None else policies["policy"],
    )


def _first_income(terms: pl.DataFrame, activity: pl.DataFrame, options: Options) -> pl.Series:
    """The first day of income after each term stopped.

    Where the log does not say which policy a payment was for, it counts only if the customer had no other in force.
    """
    if "channel" in activity.columns:
        activity = activity.filter(pl.col("channel").cast(pl.String).is_in(options.income_channels))
    elif "amount" not in activity.columns:
        activity = activity.clear()
    if "amount" in activity.columns:
        activity = activity.filter((pl.col("amount") >= 0).fill_null(True))
    owner = ["customer", "policy"] if "policy" in activity.columns and "policy" in terms.columns else ["customer"]
    stops = terms.select(*owner, "stop").with_row_index().sort("stop")
    paid = stops.join_asof(
        activity.select(*owner, "day").sort("day"),
        left_on="stop",
        right_on="day",
        by=owner,
        strategy="forward",
        allow_exact_matches=False,
        check_sortedness=False,
    ).sort("index")["day"]
    if "policy" in owner:
        return paid
    return paid.scatter(np.flatnonzero(_others_in_force(terms, paid, options)), None)


def _others_in_force(terms: pl.DataFrame, day: pl.Series, options: Options) -> Ints:
    """For each term, how many terms of the customer's other policies cover a day: those begun less those stopped."""
    if options.policy is None:
        return np.zeros(len(terms), np.int32)

    def covering(owner: str) -> Ints:
        owners = terms[owner].to_numpy().astype(np.int64) << 32
        when = owners + day.to_physical().fill_null(-NEVER).to_numpy()
        start, stop = (np.sort(owners + days_of(terms, name, NEVER)) for name in ("start", "stop"))
        return np.searchsorted(start, when, side="right") - np.searchsorted(stop, when, side="left")

    return (covering("customer") - covering("place")).astype(np.int32)
