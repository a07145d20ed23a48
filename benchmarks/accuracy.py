"""The default model's log loss on active customers, beside a LightGBM pipeline and without each of its parts.

Each argument is a log and its horizon, such as cdnow.parquet:90. Each log has three rolling dates.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from backtests import logs, show_by_log, trials
from peers import with_lightgbm
from timing import show

from churncast.core.days import to_date
from churncast.core.examples import Examples
from churncast.core.model import Training
from churncast.metrics.binary import log_loss
from churncast.models.settings import build_model

MODELS: dict[str, tuple[str, dict[str, object]]] = {
    "auto": ("auto", {}),
    "without the level": ("auto", {"level": False}),
    "without the same date": ("auto", {"same_date": False}),
    "one network": ("auto", {"networks": 1}),
    "mbg-nbd": ("mbg-nbd", {}),
    "recency": ("recency", {}),
}


def forecasts(data: Training, test: Examples) -> Iterator[tuple[str, np.ndarray]]:
    visits = data.records.log.visits
    log = pl.DataFrame({"customer_id": visits.owners(), "date": visits.day, "amount": visits.amount})
    lines = log.cast({"date": pl.Date}).with_columns(pl.col("amount") / visits.rows)
    lines = lines[np.repeat(np.arange(len(log)), visits.rows.astype(int))]
    theirs = with_lightgbm(lines, to_date(data.records.as_of), data.task.period)
    yield "LightGBM", theirs["churn_probability"].to_numpy()[theirs["customer_id"].search_sorted(test.who)]
    for label, (name, settings) in MODELS.items():
        fitted = build_model(name, "activity", settings).fit(data)
        yield label, fitted.predict(data.records, test, data.base).churn
        if label == "auto":
            trusting = replace(fitted, trust=np.ones_like(fitted.trust))
            yield "without the fallback", trusting.predict(data.records, test, data.base).churn


if __name__ == "__main__":
    results = pl.DataFrame(
        {"model": model, "log": log.name, "log loss": log_loss(test.churned[test.active], churn)}
        for log in logs(sys.argv[1:])
        for data, test in trials(log.records, log.horizon, dates=3)
        for model, churn in forecasts(data, test[test.active])
    )
    losses = show_by_log(results, "log loss")
    leads = losses.with_columns((pl.exclude("model") / pl.exclude("model").first() - 1) * -100)
    show(leads.with_columns(mean=pl.mean_horizontal(pl.exclude("model"))).rename({"model": "lead, %"}).to_dicts())
