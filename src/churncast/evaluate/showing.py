"""Puts one model through every round of a comparison."""

from __future__ import annotations

import time
from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.core.errors import InputError
from churncast.core.forecast import Forecast
from churncast.core.model import Fitted, Model
from churncast.core.progress import Progress
from churncast.evaluate.comparison import Sample
from churncast.evaluate.rounds import Round
from churncast.evaluate.tuning import candidates, tune, validate

MAP_POINTS = 600


@dataclass(frozen=True)
class Attempt:
    """A model's answer in one round."""

    forecast: Forecast
    fit_seconds: float  # with any tuning
    score_seconds: float


@dataclass(frozen=True)
class Showing:
    attempts: list[Attempt]
    validation: dict[str, float]  # from before the first tested date
    sample: Sample  # this, the tables and the notes are of the last round
    tables: dict[str, pl.DataFrame]
    notes: tuple[str, ...]


def sit_rounds(name: str, model: Model, rounds: list[Round], tuned: bool, progress: Progress) -> Showing:
    """One round at a time, so that the timings are the model's own. Tuning starts afresh in each."""
    attempts, searches = [], []
    for each in rounds:
        progress(f"Testing {name} on {each.name}")
        started, chosen = time.perf_counter(), model
        if tuned and len(candidates(model)) > 1:
            chosen, tried = tune(model, each.training)
            searches.append(tried)
        fitted = chosen.fit(each.training)
        attempts.append(_attempt(fitted, each, time.perf_counter() - started))
    tables, notes = fitted.tables(), fitted.notes()
    if searches:
        validation = searches[0].drop("settings").row(0, named=True)
        tables = tables | {"Settings tried": searches[-1]}
        notes += (f"Tuning chose {searches[-1]['settings'][0]} for {rounds[-1].name}.",)
    else:
        progress(f"Validating {name}")
        validation = _validation(model, rounds[0])
    return Showing(attempts, validation, _sample(fitted, rounds[-1]), tables, notes)


def _attempt(fitted: Fitted, each: Round, fit_seconds: float) -> Attempt:
    started = time.perf_counter()
    forecast = fitted.predict(each.past, each.test, each.base)
    if not np.isfinite(forecast.churn).all():
        raise ArithmeticError(f"some of its forecasts for {each.name} are not numbers")
    return Attempt(forecast, fit_seconds, time.perf_counter() - started)


def _validation(model: Model, first: Round) -> dict[str, float]:
    try:
        return validate(model, first.training)
    except InputError:  # too few customers to hold any out; the test figures still stand
        return {"validation_log_loss": np.nan, "validation_auc": np.nan}


def _sample(fitted: Fitted, last: Round) -> Sample:
    some = last.test[:: -(-len(last.test) // MAP_POINTS)]
    return Sample(fitted.represent(fitted.features.compute(last.past, some, last.base)), some.churned)
