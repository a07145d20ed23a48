"""Tests several models on the same customers and dates, and gathers what it finds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from churncast.core.arrays import Floats
from churncast.core.errors import InputError
from churncast.core.model import Model, Training
from churncast.core.progress import Progress
from churncast.core.reading import Reading
from churncast.evaluate import grades, groups
from churncast.evaluate.comparison import Comparison, DailyStudy
from churncast.evaluate.daily import Study
from churncast.evaluate.leaderboard import behind_winner, mean_and_spread, verdict
from churncast.evaluate.rounds import Design, Round
from churncast.evaluate.showing import Showing, sit_rounds
from churncast.metrics.empc import Campaign


@dataclass(frozen=True)
class Contest:
    models: dict[str, Model]
    design: Design
    campaign: Campaign
    tune: bool = False
    daily: bool = False  # also set daily scores against monthly ones


def run_contest(
    contest: Contest, data: Training, reading: Reading, leaks: dict[str, str], progress: Progress
) -> Comparison:
    rounds = contest.design.rounds(data)
    showings, daily, failures = _sit(contest, rounds, data, progress)
    progress("Grading")
    by_trial, over_time = _grade(showings, rounds, contest.campaign)
    board = _leaderboard(by_trial, showings, rounds, data)
    showings = {name: showings[name] for name in board["model"]}
    return Comparison(
        task=data.task,
        reading=reading,
        leaks=leaks,
        design=contest.design.describe(rounds),
        verdict=verdict(board),
        leaderboard=board,
        by_trial=by_trial,
        roc=_mean_curves(grades.roc_curve, showings, rounds),
        lift=_mean_curves(grades.lift_curve, showings, rounds),
        over_time=over_time,
        tables=_tables(showings, rounds[-1], data),
        daily=daily,
        failures=failures,
        notes=tuple(f"{name}: {note}" for name, showing in showings.items() for note in showing.notes),
        samples={name: showing.sample for name, showing in showings.items()},
        seed=data.seed,
    )


def _sit(
    contest: Contest, rounds: list[Round], data: Training, progress: Progress
) -> tuple[dict[str, Showing], DailyStudy | None, dict[str, str]]:
    """All the fitting and scoring. Whatever one model does, the others' results stand."""
    showings, daily, failures = {}, None, {}

    @contextmanager
    def may_fail(name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            failures[name] = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"

    study = Study.plan(contest.models, contest.design, rounds, data) if contest.daily else None
    for name, model in contest.models.items():
        with may_fail(name):
            showings[name] = sit_rounds(name, model, rounds, contest.tune, progress)
    if not showings:
        raise InputError("Every model failed. " + " ".join(f"{name}: {why}" for name, why in failures.items()))
    if study:
        progress(f"Following {study.name} day by day")
        with may_fail("daily against monthly"):
            daily = study.run()
    return showings, daily, failures


def _grade(
    showings: Mapping[str, Showing], rounds: list[Round], campaign: Campaign
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """A row for each model and trial, and the figures over time of the models with curves."""
    task = rounds[0].training.task
    days = grades.graded_days(task, [each.test for each in rounds])
    rows, curves = [], []
    for name, showing in showings.items():
        for each, attempt in zip(rounds, showing.attempts, strict=True):
            test, forecast = each.test, attempt.forecast
            by_day = grades.over_time(test, forecast, days)
            curves += [] if by_day is None else [(name, by_day)]
            rows.append(
                {"model": name, "trial": each.name, "customers": len(test), "churn_rate": float(test.churned.mean())}
                | grades.binary_grades(test.churned, forecast.churn, campaign)
                | grades.censored_grades(task, test, forecast, by_day)
                | {"fit_seconds": attempt.fit_seconds, "score_seconds": attempt.score_seconds}
            )
    return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None), _mean_of_trials(curves) if curves else None


def _leaderboard(
    by_trial: pl.DataFrame, showings: Mapping[str, Showing], rounds: list[Round], data: Training
) -> pl.DataFrame:
    board = mean_and_spread(by_trial)
    churn = {name: [attempt.forecast.churn for attempt in showings[name].attempts] for name in board["model"]}
    behind = behind_winner(data.records.ids, [each.test for each in rounds], churn, data.seed)
    validation = pl.DataFrame([showings[name].validation for name in board["model"]]).fill_nan(None)
    return board.hstack(validation).hstack(behind.drop("model"))


def _mean_curves(
    curve: Callable[[Floats, Floats], pl.DataFrame], showings: Mapping[str, Showing], rounds: list[Round]
) -> pl.DataFrame:
    return _mean_of_trials(
        (name, curve(each.test.churned, attempt.forecast.churn))
        for name, showing in showings.items()
        for each, attempt in zip(rounds, showing.attempts, strict=True)
    )


def _mean_of_trials(curves: Iterable[tuple[str, pl.DataFrame]]) -> pl.DataFrame:
    """Each model's mean at each value of the curves' first column."""
    stacked = pl.concat(curve.select(pl.lit(name).alias("model"), pl.all()) for name, curve in curves)
    return stacked.fill_nan(None).group_by(stacked.columns[:2], maintain_order=True).mean()


def _tables(showings: Mapping[str, Showing], last: Round, data: Training) -> dict[str, pl.DataFrame]:
    is_log, tables = data.task.event == "return", {}
    if is_log:
        windows = groups.window_curves(data.records)
        tables["Summary of the log"] = groups.log_summary(data.records)
        tables["Share who never return"] = groups.never_return(windows)
        tables["Survival by monthly window"] = windows
    for name, showing in showings.items():
        found, forecast = dict(showing.tables), showing.attempts[-1].forecast
        if is_log and forecast.survival is not None:
            found["Rates by group"] = groups.group_rates(last.past, last.test, forecast)
            found["Curves by group"] = groups.group_curves(last.past, last.test, forecast)
        tables |= {f"{name}: {title}": table for title, table in found.items()}
    return tables
