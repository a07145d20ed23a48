"""Replays earlier dates, or folds, without the later rows, and grades the model beside a simple rule."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from churncast.core.arrays import Floats
from churncast.core.errors import InputError
from churncast.core.examples import Examples
from churncast.core.forecast import Forecast
from churncast.core.model import Model, Training
from churncast.core.parallel import parallel_map
from churncast.core.task import Trial
from churncast.metrics.binary import auc, log_loss, top_decile_lift
from churncast.models.registry import model_class

DATES, FOLDS = 4, 5


@dataclass(frozen=True)
class Replay:
    """One trial's forecasts beside what happened. Positions in `test` refer to the training sample."""

    name: str
    test: Examples  # active and lapsed customers
    forecast: Forecast
    baseline: Floats

    @property
    def churn(self) -> Floats:
        return self.forecast.churn


@dataclass(frozen=True)
class Backtest:
    model: str
    baseline: str
    replays: tuple[Replay, ...]  # oldest first; none where the records are too short

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each trial and each of the two models, over the customers who were active."""
        rows = [
            _grade(replay.name, name, replay.test.churned[replay.test.active], churn[replay.test.active])
            for replay in self.replays
            for name, churn in {self.baseline: replay.baseline, self.model: replay.churn}.items()
        ]
        figures = dict.fromkeys(["log_loss", "auc", "top_decile_lift", "forecast_rate", "actual_rate"], pl.Float64)
        schema = {"trial": pl.String, "model": pl.String, "customers": pl.Int64, **figures}
        return pl.DataFrame(rows, schema=pl.Schema(schema), orient="row")

    @property
    def means(self) -> pl.DataFrame:
        """Each model's figures, averaged over the trials."""
        figures = self.table.drop("trial").with_columns(pl.col(pl.Float64).fill_nan(None))
        return figures.group_by("model", maintain_order=True).mean()


def self_check(name: str, model: Model, data: Training) -> Backtest:
    """Each trial refits the model, with its lighter settings, on that trial's past alone."""
    setting = data.task.setting(data.records)
    baseline = "recency" if setting == "activity" else "base-rate"
    models = model.lighter(), model_class(baseline, setting)()

    def replay(trial: Trial) -> Replay | None:
        past = replace(data, records=trial.past, base=data.base.until(trial.past.as_of))
        try:
            ours, simple = (each.fit(past).predict(trial.past, trial.test, past.base) for each in models)
        except InputError:  # too early to learn anything
            return None
        return Replay(trial.name, trial.test, ours, simple.churn)

    trials = data.task.trials(data.records, FOLDS if data.task.out_of_fold else DATES, data.seed)
    return Backtest(name, baseline, tuple(each for each in parallel_map(replay, trials) if each is not None))


def _grade(trial: str, model: str, y: Floats, p: Floats) -> tuple[object, ...]:
    figures = log_loss(y, p), auc(y, p), top_decile_lift(y, p), float(np.mean(p)), float(np.mean(y))
    return trial, model, len(y), *figures
