"""Churn over time and by cohort, from the sample."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints
from churncast.core.days import to_date
from churncast.core.examples import Pairs
from churncast.core.records import Records
from churncast.core.task import Task
from churncast.core.terms import NEVER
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
    over_time: pl.DataFrame = field(default_factory=pl.DataFrame)  # date, customers, churn_rate
    cohorts: pl.DataFrame = field(default_factory=pl.DataFrame)  # cohort, customers, staying, churning, lapsed
    waits: pl.DataFrame = field(default_factory=pl.DataFrame)  # window, day, survival: from a visit to the next
    by_cover_end: bool = False  # whether the dates of `over_time` are months in which terms were due

    @staticmethod
    def of(run: ForecastRun) -> Past:
        records, task = run.data.records.take(slice(MOST_CUSTOMERS)), run.data.task
        scores = run.sample_scores.head(MOST_CUSTOMERS)
        if isinstance(task, Renewal):
            terms = records.policies
            fixed = bool((terms.end != NEVER).mean() >= 0.5)
            over_time = _by_cover_end(records, task) if fixed else _by_date(records, task, terms.start)
            return Past(len(records), over_time, _cohorts(scores, terms.offsets, terms.start), by_cover_end=fixed)
        if records.history is None:
            return Past(len(records))
        visits = records.log.visits
        cohorts = _cohorts(scores, visits.offsets, visits.day)
        return Past(len(records), _by_date(records, task, visits.day), cohorts, window_curves(records))

    @property
    def never_return(self) -> dict[str, Any] | None:
        """The end of the curve of waits that was followed longest: window, days_followed, share, levelled."""
        return never_return(self.waits).row(0, named=True) if len(self.waits) else None


def _by_date(records: Records, task: Task, seen: Ints) -> pl.DataFrame:
    """On evenly spaced dates since the first of `seen`, the share of those then active who went on to churn."""
    last = records.as_of - task.period
    room = last - int(seen.min(initial=last))
    days = np.arange(last, last - room, -max(1, -(-room // MOST_DATES)))
    who = np.repeat(np.arange(len(records)), len(days))
    examples = task.label(records, Pairs.on(who, np.tile(days, len(records))))
    examples = examples[examples.active]
    return _rates(examples.day, examples.churned)


def _by_cover_end(records: Records, task: Renewal) -> pl.DataFrame:
    """For each month whose grace periods have run out, the share of the terms due in it that were not renewed."""
    terms = records.policies
    due = np.flatnonzero(terms.end < records.as_of)
    churned = task.label(records, Pairs.on(terms.owners[due], terms.start[due] + 1)).churned
    rates = _rates(terms.end[due], churned, "1mo")
    return rates.filter(pl.col("date").dt.month_end() < to_date(records.as_of - task.grace))


def _rates(days: Ints, churned: Floats, period: str = "1d") -> pl.DataFrame:
    dates = pl.Series(days).cast(pl.Date).dt.truncate(period)
    outcomes = pl.DataFrame({"date": dates, "churned": churned}).drop_nans()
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
