"""Every figure that one forecast earns in one round."""

from __future__ import annotations

import numpy as np
import polars as pl

from churncast.core.arrays import Floats
from churncast.core.curves import survival_at
from churncast.core.examples import Examples
from churncast.core.forecast import Forecast
from churncast.core.task import Task
from churncast.metrics import binary
from churncast.metrics.censored import Status, follow_up, integrated
from churncast.metrics.concordance import c_index
from churncast.metrics.empc import Campaign, empc

STEPS = np.linspace(0, 1, 101)


def binary_grades(y: Floats, p: Floats, campaign: Campaign) -> dict[str, float]:
    calls = binary.confusion(y, p)
    return {
        "log_loss": binary.log_loss(y, p),
        "auc": binary.auc(y, p),
        "accuracy": calls.accuracy,
        "majority": calls.majority,
        "f1": calls.f1,
        "top_decile_lift": binary.top_decile_lift(y, p),
        "empc": empc(y, p, campaign).per_customer,
        **calls._asdict(),
    }


def graded_days(task: Task, tests: list[Examples]) -> tuple[int, ...]:
    """The days of the task's curve for which every test followed its customers long enough."""
    return tuple(day for day in task.curve_days if all(day <= follow_up(t.time, t.event) for t in tests))


def over_time(test: Examples, forecast: Forecast, days: tuple[int, ...]) -> pl.DataFrame | None:
    """The Brier score and the AUC on each of the days, for a forecast with curves."""
    if forecast.survival is None or not days:
        return None
    rows = []
    for day, survival in zip(days, survival_at(forecast.days, forecast.survival, days).T, strict=True):
        status = Status.on(day, test.time, test.event)
        rows.append({"day": day, "brier": status.brier(survival), "auc": status.auc(survival)})
    return pl.DataFrame(rows)


def censored_grades(task: Task, test: Examples, forecast: Forecast, by_day: pl.DataFrame | None) -> dict[str, float]:
    """Figures for the survival at the task's period; none unless the model forecasts that and the test shows it."""
    if forecast.survival is not None:
        survival = survival_at(forecast.days, forecast.survival, [task.period])[:, 0]
    elif task.event == "return":
        survival = forecast.churn  # to churn is to be still waiting at the horizon
    else:
        return {}
    if task.period > follow_up(test.time, test.event):
        return {}
    status = Status.on(task.period, test.time, test.event)
    calls = status.median_rule(survival)
    return {
        "brier": status.brier(survival),
        "integrated_brier": np.nan if by_day is None else integrated(*by_day.select("day", "brier").to_numpy().T),
        "c_index": c_index(test.time, test.event, survival),
        "time_auc": status.auc(survival),
        "median_accuracy": calls.accuracy,
        "median_sensitivity": calls.sensitivity,
        "median_specificity": calls.specificity,
    }


def roc_curve(y: Floats, p: Floats) -> pl.DataFrame:
    others, churners = binary.roc_counts(y, p)
    caught = np.full(len(STEPS), np.nan)
    if others[-1] and churners[-1]:
        caught = np.append(0, np.interp(STEPS[1:] * others[-1], others, churners) / churners[-1])
    return pl.DataFrame({"false_positive_rate": STEPS, "true_positive_rate": caught})


def lift_curve(y: Floats, p: Floats) -> pl.DataFrame:
    return pl.DataFrame({"share": STEPS[1:], "lift": binary.lift(y, p, STEPS[1:])})
