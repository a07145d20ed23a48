"""Churn over time and by cohort, from the sample."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from churncast.core.arrays import Ints
from churncast.core.days import to_date
from churncast.core.examples import Pairs
from churncast.core.records import Records
from churncast.core.task import Task
from churncast.evaluate.groups import never_return, window_curves
from churncast.run.forecast import ForecastRun
from churncast.tasks.renewal import Renewal

MOST_CUSTOMERS = 25_000
MOST_DATES = 24
MOST_COHORTS = 12
FEWEST = 20  # customers behind a rate that is worth drawing
# Ever longer periods, and how to name one.
COHORTS = {"1w": "Week of %-d %b %Y", "1mo": "%b %Y", "1q": "%Y Q%q", "1y": "%Y", "5y": "%Y on", "10y": "%Ys"}


@dataclass(frozen=True)
class Past:
    """A table is empty where the task has no such thing."""

    customers: int  # in the sample behind these tables
    over_time: pl.DataFrame  # date, customers, churn_rate
    cohorts: pl.DataFrame  # cohort, customers, and the shares that are staying, churning and lapsed; oldest first
    waits: pl.DataFrame  # window, day, survival: the share of a few months' visits that no other has followed yet

    @staticmethod
    def of(run: ForecastRun) -> Past:
        records, task, none = run.data.records.take(slice(MOST_CUSTOMERS)), run.data.task, pl.DataFrame()
        scores = run.sample_scores.head(MOST_CUSTOMERS)
        if isinstance(task, Renewal):
            cohorts = _cohorts(scores, records.policies.offsets, records.policies.start)
            return Past(len(records), _by_cover_end(records, task), cohorts, none)
        if records.history is not None:
            cohorts = _cohorts(scores, records.log.visits.offsets, records.log.visits.day)
            return Past(len(records), _by_date(records, task), cohorts, window_curves(records))
        return Past(len(records), none, none, none)

    @property
    def never_return(self) -> dict[str, Any] | None:
        """The end of the latest curve of waits that has levelled off, or else of the longest."""
        if self.waits.is_empty():
            return None
        ends = never_return(self.waits)
        return ends.filter("levelled").row(-1, named=True) if ends["levelled"].any() else ends.row(0, named=True)


def _by_date(records: Records, task: Task) -> pl.DataFrame:
    """On evenly spaced dates, the share of the customers then active who went on to churn."""
    last = records.as_of - task.period
    room = last - int(records.log.visits.day.min(initial=last))
    days = np.arange(last, last - room, -max(1, -(-room // MOST_DATES)))
    who = np.repeat(np.arange(len(records)), len(days))
    examples = task.label(records, Pairs.on(who, np.tile(days, len(records))))
    examples = examples[examples.active]
    return _rates(pl.Series(examples.day).cast(pl.Date), pl.Series(examples.churned))


def _by_cover_end(records: Records, task: Renewal) -> pl.DataFrame:
    """For each month whose grace periods have run out, the share of the terms due in it that were not renewed."""
    terms = records.policies
    due = np.flatnonzero(terms.end < records.as_of)
    churned = task.label(records, Pairs.on(terms.owners[due], terms.start[due] + 1)).churned
    rates = _rates(pl.Series(terms.end[due]).cast(pl.Date).dt.month_start(), pl.Series(churned, nan_to_null=True))
    return rates.filter(pl.col("date").dt.month_end() < to_date(records.as_of - task.grace))


def _rates(dates: pl.Series, churned: pl.Series) -> pl.DataFrame:
    outcomes = pl.DataFrame({"date": dates, "churned": churned}).drop_nulls()
    rates = outcomes.group_by("date").agg(customers=pl.len(), churn_rate=pl.col("churned").cast(pl.Float64).mean())
    return rates.filter(pl.col("customers") >= FEWEST).sort("date")


def _cohorts(scores: pl.DataFrame, offsets: Ints, days: Ints) -> pl.DataFrame:
    """By the first of each customer's days, in the shortest periods that give few enough cohorts."""
    seen = np.diff(offsets) > 0
    first = pl.Series("first", days[offsets[:-1][seen]]).cast(pl.Date)
    period = next((each for each in COHORTS if first.dt.truncate(each).n_unique() <= MOST_COHORTS), "10y")
    active, churn = pl.col("status") == "active", pl.col("churn_probability").cast(pl.Float64)
    return (
        scores.select("status", "churn_probability")
        .filter(seen)
        .group_by(first.dt.truncate(period))
        .agg(
            customers=pl.len(),
            staying=(active * (1 - churn)).mean(),
            churning=(active * churn).mean(),
            lapsed=(~active).mean(),
        )
        .filter(pl.col("customers") >= FEWEST)
        .sort("first")
        .select(pl.col("first").dt.strftime(COHORTS[period]).alias("cohort"), pl.exclude("first"))
    )
