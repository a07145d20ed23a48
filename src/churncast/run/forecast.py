"""The main job: summarise the base, check and fit on a sample, score every bucket."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from churncast.core.model import Training
from churncast.core.progress import Progress, quiet
from churncast.core.records import Records
from churncast.decide.monitor import Profile
from churncast.decide.reasons import Explainer
from churncast.evaluate.interval import period_error
from churncast.evaluate.self_check import Backtest, self_check
from churncast.models.settings import build_model
from churncast.options import Options
from churncast.run.job import Job, Run
from churncast.run.trained import Trained


@dataclass(frozen=True)
class Method:
    """Which model to fit, and how."""

    model: str = "auto"
    settings: Mapping[str, object] = field(default_factory=dict)
    tune: bool = False
    seed: int = 0


@dataclass(frozen=True)
class ForecastRun(Run):
    """Everything that a forecast found."""

    leaks: dict[str, str]
    backtest: Backtest  # its positions refer to the records of `data`
    tables: dict[str, pl.DataFrame]  # by title: what the fit and the tuning found, and churn by segment

    @property
    def notes(self) -> tuple[str, ...]:
        return (*super().notes, *self.trained.fitted.notes())

    @cached_property
    def top_records(self) -> Records:
        return self.job.buckets.find(self.scored.top["customer_id"])

    @cached_property
    def sample_scores(self) -> pl.DataFrame:
        """The scores of `data.records`, in their order and without reasons."""
        return self.trained.score(
            self.data.records, self.data.base, _out_of_fold(self.data, self.backtest), explain=False
        )


def run_forecast(job: Job, method: Method, by: str | None = None, progress: Progress = quiet) -> ForecastRun:
    progress("Summarising the customer base")
    data, leaks = job.training(method.seed)
    model = build_model(method.model, data.task.setting(data.records), method.settings)
    progress("Checking the model on known outcomes")
    backtest = self_check(method.model, model, data)  # before tuning, which sees the dates that this tests
    tables = {}
    if by is not None:
        from churncast.evaluate.segments import by_segment

        tables[f"Churn by {by}"] = by_segment(data.records, backtest, by)
    if method.tune:
        from churncast.evaluate.tuning import tune

        progress("Tuning the settings")
        model, tables["Settings tried"] = tune(model, data)
    progress(f"Fitting {method.model}")
    fitted = model.fit(data)
    trained = Trained(
        task=data.task,
        model=method.model,
        settings=asdict(model),  # type: ignore[call-overload]
        fitted=fitted,
        explainer=Explainer.of(fitted, data),
        profile=Profile.of(fitted, data),
        base=data.base,
        period_sd=period_error(backtest, over_time=not data.task.out_of_fold),
        options=_saved(job.reading.options),
        seed=data.seed,
    )
    progress("Scoring every customer")
    scored = job.buckets.score(partial(trained.score, base=data.base, out_of_fold=_out_of_fold(data, backtest)))
    return ForecastRun(replace(job, task=data.task), data, trained, scored, leaks, backtest, fitted.tables() | tables)


def _out_of_fold(data: Training, backtest: Backtest) -> pl.DataFrame | None:
    """Customers whose label the model has seen take the score of the fold that had not."""
    if not (data.task.out_of_fold and backtest.replays):
        return None
    who = np.concatenate([replay.test.who for replay in backtest.replays])
    churn = np.concatenate([replay.churn for replay in backtest.replays])
    return pl.DataFrame({"customer_id": data.records.ids.text[who], "churn_probability": churn})


def _saved(options: Options) -> dict[str, Any]:
    return {each.name: getattr(options, each.name) for each in fields(options) if each.metadata["saved"]}
