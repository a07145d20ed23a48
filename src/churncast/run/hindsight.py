"""What earlier days' scores show today: whose risk has risen, and how right they were."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

from churncast.core.days import to_date
from churncast.core.examples import Pairs
from churncast.core.model import Training
from churncast.evaluate.interval import churner_interval
from churncast.metrics.binary import auc, log_loss, top_decile_lift

RISERS = 1000
ACTIVE = pl.col("status") == "active"


class Grade(NamedTuple):
    """One day's forecast for active customers, beside what they did."""

    customers: int
    pending: int  # further customers, whose outcome is not known yet
    forecast_rate: float
    low: float  # the forecast's 90% interval
    high: float
    actual_rate: float
    log_loss: float
    auc: float
    top_decile_lift: float


def risers(today: pl.LazyFrame, earlier: pl.LazyFrame) -> pl.DataFrame:
    """The active customers whose churn probability rose most."""
    keys, p = _keys(today), pl.col("churn_probability")
    before = earlier.select(*keys, previous=p, since="as_of")
    now = today.filter(ACTIVE).select(*keys, p, "value_at_risk", "reason_1")
    risen = now.join(before, on=keys).with_columns(rise=p - pl.col("previous")).filter(pl.col("rise") > 0)
    top = risen.sort("rise", *keys, descending=[True] + [False] * len(keys)).head(RISERS)
    return top.select(*keys, p, "previous", "rise", "since", "value_at_risk", "reason_1").collect(engine="streaming")


def grade(scores: pl.LazyFrame, day: int, today: Training, period_sd: float) -> Grade | None:
    """Over the customers in today's sample. None if the outcome of none of them is known."""
    records, keys = today.records, _keys(scores)
    policy = None if records.terms is None else records.terms.policy
    places = pl.select(customer_id=records.ids.text, policy_id=policy).select(keys)
    scores = scores.filter(ACTIVE, pl.col("fitted_on") <= to_date(day))
    found = scores.join(places.with_row_index("who").lazy(), on=keys).select("who", "churn_probability")
    who, p = (column.to_numpy() for column in found.collect(engine="streaming").sort("who"))
    outcomes = today.task.label(records, Pairs.on(who, day))
    known = outcomes.active & ~np.isnan(outcomes.churned)
    if not known.any():
        return None
    y, p = outcomes.churned[known], p[known].astype(np.float64)
    low, high = np.divide(churner_interval(len(p), p.sum(), np.sum(p * (1 - p)), period_sd), len(p))
    figures = p.mean(), low, high, y.mean(dtype=np.float64), log_loss(y, p), auc(y, p), top_decile_lift(y, p)
    return Grade(len(y), int(outcomes.active.sum()) - len(y), *map(float, figures))


def _keys(scores: pl.LazyFrame) -> list[str]:
    return [name for name in ("customer_id", "policy_id") if name in scores.collect_schema()]
