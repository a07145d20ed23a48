"""Finds columns that hold the state of things at the export, copied onto earlier dates."""

from __future__ import annotations

import numpy as np
import polars as pl

from churncast.core.arrays import Floats
from churncast.core.examples import Examples, Pairs
from churncast.core.names import mentions
from churncast.core.records import Records
from churncast.core.terms import Terms

RUNNING_WORDS = "seniority tenure history lifetime cumulative max latest last current status"  # these change in time
SUMMARY_WORDS = (
    f"{RUNNING_WORDS} total count number num orders purchases visits spend spent revenue ltv clv average avg "
    "recency frequency monetary rfm days active inactive churn* lapse* cancel* points balance tier score"
)
LATE_DATES = 0.05  # the share of a column's dates that may lie after the day on which they would be used
MIRRORS, MIRRORS_IF_NAMED = 0.95, 0.3  # the agreement with a total of the whole history that marks a summary of it
FEWEST = 20  # customers or policies from whom anything is concluded


def snapshot_leaks(records: Records, examples: Examples) -> dict[str, str]:
    """Why each such column is one. A labelled table has no dates to tell by."""
    terms, attributes = records.terms, records.attributes
    found: dict[str, str] = {}
    if terms is not None:
        found |= _frozen(terms, examples) | _late_dates(terms.known(examples), examples)
    if records.labels is None and attributes is not None and attributes.is_snapshot:
        found |= _summaries(records, attributes.known(Pairs.on(np.arange(len(records)), records.as_of)))
        found |= _late_dates(attributes.known(examples), examples)
    return found


def _late_dates(table: pl.DataFrame, pairs: Pairs) -> dict[str, str]:
    late = {
        column.name: (column.to_physical() >= pl.Series(pairs.day)).sum() / column.count()
        for column in table
        if column.dtype == pl.Date and column.count()
    }
    reason = "{:.0%} of its dates lie after the day on which they would be used"
    return {name: reason.format(share) for name, share in late.items() if share > LATE_DATES}


def _frozen(terms: Terms, examples: Examples) -> dict[str, str]:
    """Columns named as running figures that stand still from each term with a known outcome to the next."""
    rows = np.unique(terms.cover(examples).term)
    rows = rows[rows > terms.offsets[terms.owners[rows]]]
    reason = "it should change in time, yet is the same in all of a policy's terms: a late snapshot"
    return {
        column.name: reason
        for column in terms.table
        if len(rows) >= FEWEST
        and mentions(column.name, RUNNING_WORDS)
        and column.gather(rows).n_unique() > 1
        and column.gather(rows).eq_missing(column.gather(rows - 1)).all()
    }


def _summaries(records: Records, table: pl.DataFrame) -> dict[str, str]:
    """Columns that order customers as a total of their whole history does, and better than their arrival does."""
    totals = _totals(records)
    returning = totals["last day"] > totals["first day"]
    totals, found = totals.filter(returning), {}
    for column in table:
        if column.dtype == pl.Date or len(totals) < FEWEST:
            continue
        agreement = {total.name: _agreement(column.filter(returning), total) for total in totals}
        closest = max(agreement, key=agreement.__getitem__)
        bar = MIRRORS_IF_NAMED if mentions(column.name, SUMMARY_WORDS) else MIRRORS
        if agreement[closest] >= bar and (closest != "first day" or mentions(column.name, SUMMARY_WORDS)):
            found[column.name] = f"it mirrors each customer's {closest} in the whole history: a snapshot of today"
    return found


def _totals(records: Records) -> pl.DataFrame:
    """For each customer, the figures that a customer database keeps up to date."""
    if (terms := records.terms) is not None:
        who, first, last, amount = terms.owners, terms.start, np.minimum(terms.stop, records.as_of), terms.premium
    else:
        visits = records.log.visits
        who, first, last, amount = visits.owners(), visits.day, visits.day, visits.amount
    rows = pl.DataFrame({"who": who, "first": first, "last": last, "amount": np.nan_to_num(amount)})
    totals = {
        "first day": pl.col("first").min(),
        "last day": pl.col("last").max(),
        "lifetime": pl.col("last").max() - pl.col("first").min(),
        "number of visits or terms": pl.len(),
        "total amount": pl.col("amount").sum(),
    }
    everyone = pl.DataFrame({"who": np.arange(len(records), dtype=np.int32)})
    return everyone.join(rows.group_by("who").agg(**totals), "who", "left", maintain_order="left").drop("who")


def _agreement(column: pl.Series, total: pl.Series) -> float:
    """Rank correlation, as a share of the most that the ties allow; 0 where it could be chance.

    A common category ranks by its mean total, and a blank counts as the lowest number.
    """
    rows = pl.DataFrame({"value": column, "total": total.rank()})
    if column.dtype == pl.String:
        mean = pl.col("total").mean()
        order = pl.when(pl.len().over("value") >= FEWEST).then(mean.over("value")).otherwise(mean)
        freedom = min(column.n_unique(), len(column) // FEWEST)
    else:
        order, freedom = pl.col("value").fill_null(-np.inf), 1
    a, b = (_centred(ranks.to_numpy()) for ranks in rows.select(order.rank().alias("order"), "total"))
    if len(a) * (a @ b) ** 2 <= (14 + 2 * freedom) * (a @ a) * (b @ b):  # far out in a chi-squared tail
        return 0.0
    return float(abs(a @ b) / (np.sort(np.sign(a @ b) * a) @ np.sort(b)))


def _centred(x: Floats) -> Floats:
    return x - x.mean()
