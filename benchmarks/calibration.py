"""Whether the default model's levels and intervals can be believed, over whole forecasts from earlier dates.

Each argument is a log and its horizon, such as cdnow.parquet:90. Each log has eight rolling dates.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator

import numpy as np
import polars as pl
from backtests import Log, logs, trials
from timing import show

from churncast.evaluate.interval import churner_interval, period_error
from churncast.evaluate.self_check import self_check
from churncast.models.auto.model import Auto

HORIZONS = (1 / 3, 1, 2)


def checks(log: Log) -> Iterator[dict[str, object]]:
    for data, test in trials(log.records, log.horizon, dates=8):
        forecast = Auto().fit(data).predict(data.records, test, data.base)
        p, y = forecast.churn[test.active].astype(float), test.churned[test.active]
        doubt = period_error(self_check("auto", Auto(), data), over_time=True)
        low, high = churner_interval(len(p), p.sum(), np.sum(p * (1 - p)), doubt)
        row = {"log": log.name, "covered": low <= y.sum() <= high, "half width": 50 * (high - low) / len(p)}
        for share in HORIZONS:
            days = round(share * log.horizon)
            if data.records.as_of + days <= log.records.as_of:
                miss = forecast.survival[:, forecast.days.index(days)] - ((test.time > days) | ~test.event)
                row[f"active, {share:.2f} horizons"] = 100 * miss[test.active].mean()
        if not test.active.all():
            row["lapsed, 1 horizon"] = 100 * (forecast.churn - test.churned)[~test.active].mean()
        yield row


if __name__ == "__main__":
    results = pl.DataFrame([row for log in logs(sys.argv[1:]) for row in checks(log)])
    print("Forecast less actual, in points: the mean over the dates, and then the mean size.")
    for misses in (pl.exclude("log"), pl.exclude("log").cast(pl.Float64).abs()):
        by_log = results.group_by("log", maintain_order=True).agg(misses.mean())
        show([*by_log.to_dicts(), {"log": "all", **results.select(misses.mean()).row(0, named=True)}])
