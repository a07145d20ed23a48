"""The survival models on active customers: on the paper's generator beside its oracle, or on logs.

Each argument is a log and its horizon, such as cdnow.parquet:90. With none, the generator is used.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator

import numpy as np
import polars as pl
from backtests import logs, show_by_log, trials

from churncast.core.examples import Examples
from churncast.core.model import Training
from churncast.features.rfm import Rfm
from churncast.metrics.binary import log_loss
from churncast.metrics.concordance import c_index
from churncast.models.settings import build_model
from churncast.options import Options
from churncast.read.log import read_log
from churncast.simulate.paper import oracle, paper

AS_PUBLISHED = {"cure": False, "weibull": False, "link": "sigmoid", "loss": "density"}
MODELS: dict[str, tuple[str, dict[str, object]]] = {
    "auto": ("auto", {}),
    "recurrent-survival": ("recurrent-survival", {}),
    "without the shape": ("recurrent-survival", {"weibull": False}),
    "as published": ("recurrent-survival", AS_PUBLISHED),
    **{name: (name, {}) for name in ("cox", "weibull", "kaplan-meier", "mbg-nbd", "bg-nbd", "pareto-nbd")},
}


def grade(model: str, log: str, churn: np.ndarray, test: Examples, horizon: int) -> dict[str, object]:
    concordance = c_index(np.minimum(test.time, horizon), test.churned == 0, churn)
    return {"model": model, "log": log, "log loss": log_loss(test.churned, churn), "C-index": concordance}


def grades(log: str, data: Training, test: Examples) -> Iterator[dict[str, object]]:
    for label, (name, settings) in MODELS.items():
        churn = build_model(name, "activity", settings).fit(data).predict(data.records, test, data.base).churn
        yield grade(label, log, churn, test, data.task.period)


def on_generator() -> Iterator[dict[str, object]]:
    """100,000 customers, forecast 30 days ahead from day 120."""
    ((data, test),) = trials(read_log(paper(100_000).table, Options(), None)[0], horizon=30, dates=1)
    test = test[test.active]
    yield grade("oracle", "generator", oracle(*Rfm().compute(data.records, test, data.base).T, 30), test, 30)
    yield from grades("generator", data, test)


def on_logs(arguments: list[str]) -> Iterator[dict[str, object]]:
    """Three rolling dates each."""
    for log in logs(arguments):
        for data, test in trials(log.records, log.horizon, dates=3):
            yield from grades(log.name, data, test[test.active])


if __name__ == "__main__":
    results = pl.DataFrame(on_logs(sys.argv[1:]) if sys.argv[1:] else on_generator())
    for metric in ("log loss", "C-index"):
        show_by_log(results, metric)
