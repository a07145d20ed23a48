"""How the forecasts of the backtest turned out for active customers, beside the simple rule's."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from churncast.core.forecast import Forecast
from churncast.decide.interval import Interval
from churncast.evaluate.groups import frequency_segments, group_curves
from churncast.evaluate.segments import TENURE, by_segment
from churncast.evaluate.self_check import Backtest
from churncast.metrics.binary import lift, log_losses
from churncast.run.forecast import ForecastRun

BINS = 10
FEWEST_A_BIN = 30
SHARES = np.arange(1, 51) / 50
SEGMENT_TITLE = "Churn by "


@dataclass(frozen=True)
class Trust:
    ours: dict[str, Any]  # a row of the backtest's means
    simple: dict[str, Any]
    saving: Interval  # how far the model's log loss is below the rule's
    wins: int  # the trials in which it is below
    trials: pl.DataFrame  # trial, customers, forecast_rate, actual_rate
    calibration: pl.DataFrame  # customers, forecast_rate, actual_rate, for equal groups by forecast
    gains: pl.DataFrame  # share (riskiest first), and the shares of churners that `ours` and `simple` find in it
    segment: str  # what the segments go by
    segments: pl.DataFrame  # segment, customers, forecast_rate, actual_rate
    curves: pl.DataFrame  # grouping, group, customers, day, model, kaplan_meier; of the latest trial

    @staticmethod
    def of(run: ForecastRun) -> Trust | None:
        backtest = run.backtest
        if not backtest.replays:
            return None
        means = {row["model"]: row for row in backtest.means.to_dicts()}
        ours, simple = (backtest.table.filter(model=name) for name in (backtest.model, backtest.baseline))
        graded = _graded(backtest)
        segment, segments = _segments(run, graded)
        return Trust(
            ours=means[backtest.model],
            simple=means[backtest.baseline],
            saving=_saving(graded),
            wins=int((ours["log_loss"] < simple["log_loss"]).sum()),
            trials=ours,
            calibration=_calibration(graded),
            gains=_gains(graded),
            segment=segment,
            segments=segments,
            curves=_curves(run),
        )

    @property
    def standing(self) -> Literal["better", "level", "worse"]:
        """A lead counts if it is more than chance, and held in most of the trials."""
        if self.saving.low > 0 and 2 * self.wins > len(self.trials):
            return "better"
        return "worse" if self.saving.high < 0 else "level"

    @property
    def miss(self) -> float:
        """How far the forecast churn rate of a trial was from the actual one, on average."""
        return float(np.abs((self.trials["forecast_rate"] - self.trials["actual_rate"]).to_numpy()).mean())


def _graded(backtest: Backtest) -> pl.DataFrame:
    """A row for each forecast of an active customer."""
    trials = []
    for trial, replay in enumerate(backtest.replays):
        test = replay.test
        figures = pl.DataFrame({"churned": test.churned, "ours": replay.churn, "simple": replay.baseline})
        trials.append(
            figures.cast(pl.Float64).with_columns(trial=trial, who=test.who, day=test.day).filter(test.active)
        )
    return pl.concat(trials)


def _saving(graded: pl.DataFrame) -> Interval:
    """A customer's rows on several dates are not independent, so they are summed before the spread is taken."""
    who, churned, ours, simple = (graded[name].to_numpy() for name in ("who", "churned", "ours", "simple"))
    saved = log_losses(churned, simple) - log_losses(churned, ours)
    weight = graded.select(1 / pl.len().over("trial") / pl.col("trial").n_unique()).to_series().to_numpy()
    mean = weight @ saved  # trials weigh alike, as in the backtest's means
    return Interval.around(mean, np.sqrt(np.sum(np.bincount(who, weight * (saved - mean)) ** 2)))


def _calibration(graded: pl.DataFrame) -> pl.DataFrame:
    """Equal forecasts stay in one group."""
    bins = int(np.clip(len(graded) // FEWEST_A_BIN, 1, BINS))
    return _rates(graded, (pl.col("ours").rank("min").cast(pl.Int64) - 1) * bins // pl.len())


def _gains(graded: pl.DataFrame) -> pl.DataFrame:
    """The mean over the trials that had any churner."""
    trials = [trial for trial in graded.partition_by("trial") if trial["churned"].sum()]
    if not trials:
        return pl.DataFrame()
    found = {
        name: SHARES * np.mean([lift(each["churned"].to_numpy(), each[name].to_numpy(), SHARES) for each in trials], 0)
        for name in ("ours", "simple")
    }
    return pl.DataFrame({name: np.append(0, values) for name, values in {"share": SHARES, **found}.items()})


def _segments(run: ForecastRun, graded: pl.DataFrame) -> tuple[str, pl.DataFrame]:
    """By the column that the user chose; else by frequency for a log, or by the attribute that matters most."""
    records, task = run.data.records, run.data.task
    chosen = [title.removeprefix(SEGMENT_TITLE) for title in run.tables if title.startswith(SEGMENT_TITLE)]
    if task.event == "return" and not chosen:
        return "frequency", _by_frequency(run, graded)
    ideas = [idea.removeprefix("attribute:") for idea in run.trained.explainer.shares if idea.startswith("attribute:")]
    columns = chosen + [name for name in ideas if name in records.attribute_names] + [TENURE] * (not task.out_of_fold)
    if not columns:
        return "", pl.DataFrame()
    table = by_segment(records, run.backtest, columns[0])
    return columns[0], table.select("segment", "actual_rate", customers="forecasts", forecast_rate="expected_rate")


def _by_frequency(run: ForecastRun, graded: pl.DataFrame) -> pl.DataFrame:
    visits, who = run.data.records.log.visits, graded["who"].to_numpy()
    codes, names = frequency_segments(visits.ends(who, graded["day"].to_numpy()) - visits.offsets[who] - 1)
    rates = _rates(graded, pl.Series(codes))
    return rates.with_columns(segment=pl.Series(names).gather(rates["group"]))


def _rates(graded: pl.DataFrame, group: pl.Series | pl.Expr) -> pl.DataFrame:
    rates = {"forecast_rate": pl.col("ours").mean(), "actual_rate": pl.col("churned").mean()}
    return graded.group_by(group.alias("group")).agg(customers=pl.len(), **rates).sort("group")


def _curves(run: ForecastRun) -> pl.DataFrame:
    last = run.backtest.replays[-1]
    if run.data.task.event != "return" or last.forecast.survival is None:
        return pl.DataFrame()
    active = last.test.active
    forecast = Forecast(last.churn[active], last.forecast.days, last.forecast.survival[active])
    return group_curves(run.data.records, last.test[active], forecast).filter(pl.col("day") <= run.data.task.period)
