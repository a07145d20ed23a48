"""The survival models on active customers: on the paper's generator beside its oracle, or on logs.

Each argument is a log and its horizon, such as cdnow.parquet:90. With none, the generator is used.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from timing import show

from churncast.core.base import Base
from churncast.core.examples import Examples
from churncast.core.model import Training
from churncast.core.records import Records
from churncast.features.rfm import Rfm
from churncast.metrics.binary import log_loss
from churncast.metrics.concordance import c_index
from churncast.models.settings import build_model
from churncast.options import Options
from churncast.read.log import read_log
from churncast.simulate.paper import oracle, paper
from churncast.tasks.inactivity import Inactivity

AS_PUBLISHED = {"cure": False, "weibull": False, "link": "sigmoid", "loss": "density"}
MODELS: dict[str, tuple[str, dict[str, object]]] = {
    "recurrent-survival": ("recurrent-survival", {}),
    "without the shape": ("recurrent-survival", {"weibull": False}),
    "as published": ("recurrent-survival", AS_PUBLISHED),
    **{name: (name, {}) for name in ("cox", "weibull", "kaplan-meier", "mbg-nbd", "bg-nbd", "pareto-nbd")},
}


def tests(records: Records, horizon: int, dates: int) -> Iterator[tuple[Training, Examples]]:
    task = Inactivity(horizon)
    for trial in task.trials(records, dates, seed=0):
        yield Training(trial.past, task, Base.of(trial.past)), trial.test[trial.test.active]


def grade(model: str, log: str, churn: np.ndarray, test: Examples, horizon: int) -> dict[str, object]:
    concordance = c_index(np.minimum(test.time, horizon), test.churned == 0, churn)
    return {"model": model, "log": log, "log loss": log_loss(test.churned, churn), "C-index": concordance}


def grades(log: str, data: Training, test: Examples) -> Iterator[dict[str, object]]:
    for label, (name, settings) in MODELS.items():
        churn = build_model(name, "activity", settings).fit(data).predict(data.records, test, data.base).churn
        yield grade(label, log, churn, test, data.task.period)


def on_generator() -> Iterator[dict[str, object]]:
    """100,000 customers, forecast 30 days ahead from day 120."""
    ((data, test),) = tests(read_log(paper(100_000).table, Options(), None)[0], horizon=30, dates=1)
    yield grade("oracle", "generator", oracle(*Rfm().compute(data.records, test, data.base).T, 30), test, 30)
    yield from grades("generator", data, test)


def on_logs(arguments: list[str]) -> Iterator[dict[str, object]]:
    """Three rolling dates each."""
    for path, _, horizon in (argument.rpartition(":") for argument in arguments):
        for data, test in tests(read_log(path, Options(), None)[0], int(horizon), dates=3):
            yield from grades(Path(path).stem, data, test)


if __name__ == "__main__":
    results = pl.DataFrame(on_logs(sys.argv[1:]) if sys.argv[1:] else on_generator())
    for metric in ("log loss", "C-index"):
        table = results.pivot("log", index="model", values=metric, aggregate_function="mean")
        show(table.with_columns(mean=pl.mean_horizontal(pl.exclude("model"))).rename({"model": metric}).to_dicts())
