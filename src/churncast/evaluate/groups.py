"""Describes a log and a model's curves by groups of customers and by month, beside Kaplan–Meier."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import polars as pl

from churncast.core.arrays import Bools, Floats, Ints
from churncast.core.curves import SMALLEST, cumulative_hazard
from churncast.core.examples import Examples, Pairs
from churncast.core.forecast import Forecast
from churncast.core.records import Records
from churncast.features.gaps import gaps_after_visits
from churncast.metrics.kaplan_meier import Steps

TRENDS = ("speeding up", "steady", "slowing", "under 3 gaps")
STEADY = 0.1  # the largest slope, as a share of the mean gap, that is no trend
MOST_WINDOWS = 24
POINTS = 40  # on a window's curve
FEWEST_AT_RISK = 10  # a window's curve ends where fewer of its gaps could have been followed
FLAT = 0.1  # a curve has levelled off if its second half loses less than this share


def frequency_segments(counts: Ints) -> tuple[Ints, list[str]]:
    """For each count of complete gaps, how many of their quartiles lie below it; and the segments' names."""
    segments = np.searchsorted(np.quantile(counts, (0.25, 0.5, 0.75)), counts)
    spans = (counts[segments == k] + 1 for k in range(4))
    return segments, [_visits_between(span.min(), span.max()) if len(span) else "" for span in spans]


def gap_trends(records: Records, pairs: Pairs) -> Floats:
    """The least-squares slope of each customer's complete gaps on their position, over their mean; NaN under 3 gaps."""
    visits = records.log.visits
    start, end = visits.offsets[pairs.who], visits.ends(pairs.who, pairs.day)
    n, first, last = (end - start - 1).astype(np.float64), visits.day[start], visits.day[end - 1]
    running = np.append(0, visits.day.cumsum(dtype=np.int64))
    moment = (n + 1) * (last + first) / 2 - (running[end] - running[start])  # Σ (position − mean) × gap, by parts
    return np.divide(12 * moment, (n**2 - 1) * (last - first), out=np.full(len(n), np.nan), where=n >= 3)


def group_curves(records: Records, examples: Examples, forecast: Forecast) -> pl.DataFrame:
    """Each group's mean forecast curve, and the Kaplan–Meier curve of what it then did for as long as it was seen."""
    days, survival, rows = np.array(forecast.days), _curves(forecast), []
    for group, members in _groups(records, examples):
        time, event = examples.time[members], examples.event[members]
        observed = Steps.of(time, event).at(days)
        observed[(days > time.max()) & (observed > 0)] = np.nan
        curves = {"day": days, "model": survival[members].mean(axis=0, dtype=np.float64), "kaplan_meier": observed}
        rows.append(pl.DataFrame(group | curves))
    return pl.concat(rows).fill_nan(None)


def group_rates(records: Records, examples: Examples, forecast: Forecast) -> pl.DataFrame:
    """Returns a day: the constant hazards that give each group's two curves on the last day that both reach."""
    both = group_curves(records, examples, forecast).drop_nulls()
    ends = both.group_by("grouping", "group", "customers", maintain_order=True).last()
    return ends.select(
        "grouping",
        "group",
        "customers",
        model_rate=-pl.col("model").clip(SMALLEST).log() / pl.col("day"),
        observed_rate=pl.when(pl.col("kaplan_meier") > 0).then(-pl.col("kaplan_meier").log() / pl.col("day")),
    )


def log_summary(records: Records) -> pl.DataFrame:
    """One row. A purchase is an activity day, and each customer's last one starts a censored gap."""
    days, complete = gaps_after_visits(records)
    gaps = pl.DataFrame({"days": days, "censored": ~complete})
    return gaps.select(
        customers=pl.col("censored").sum(),
        purchases=pl.len(),
        mean_gap=pl.col("days").filter(~pl.col("censored")).mean(),
        censored_share=pl.col("censored").mean(),
    )


def window_curves(records: Records, months: int = 3) -> pl.DataFrame:
    """Kaplan–Meier curves of the gaps that began within `months` of the start of each of the latest calendar months."""
    days, complete = gaps_after_visits(records)
    month = records.log.visits.day.astype("datetime64[D]").astype("datetime64[M]")
    rows = [pl.DataFrame(schema={"window": pl.Date, "day": pl.Int64, "survival": float, "log_survival": float})]
    for window in np.unique(month)[-MOST_WINDOWS:]:
        inside = (month >= window) & (month < window + months)
        if inside.sum() >= FEWEST_AT_RISK:
            followed = records.as_of - 1 - np.partition(records.log.visits.day[inside], FEWEST_AT_RISK - 1)
            at = np.unique(np.linspace(0, followed[FEWEST_AT_RISK - 1], POINTS + 1).astype(np.int64))
            survival = Steps.of(days[inside], complete[inside]).at(at)
            curve = {"window": window.item(), "day": at, "survival": survival}
            rows.append(pl.DataFrame(curve | {"log_survival": -cumulative_hazard(survival)}))
    return pl.concat(rows).with_columns(pl.when(pl.col("survival") > 0).then("log_survival"))


def never_return(curves: pl.DataFrame) -> pl.DataFrame:
    """Where each window's curve ends. Once it has `levelled` off, that is the share of purchases that are the last."""
    share, day = pl.col("survival").last(), pl.col("day")
    halfway = pl.col("survival").filter(day <= day.max() / 2).last()
    levelled = (share >= (1 - FLAT) * halfway) & (halfway < 1)
    return curves.group_by("window", maintain_order=True).agg(days_followed=day.max(), share=share, levelled=levelled)


def _groups(records: Records, pairs: Pairs) -> Iterator[tuple[dict[str, object], Bools]]:
    visits, trend = records.log.visits, gap_trends(records, pairs)
    groupings = {
        "frequency": frequency_segments(visits.ends(pairs.who, pairs.day) - visits.offsets[pairs.who] - 1),
        "trend": (np.select([trend < -STEADY, trend <= STEADY, trend > STEADY], [0, 1, 2], 3), list(TRENDS)),
    }
    for grouping, (codes, names) in groupings.items():
        for code, customers in zip(*np.unique(codes, return_counts=True), strict=True):
            yield {"grouping": grouping, "group": names[code], "customers": int(customers)}, codes == code


def _curves(forecast: Forecast) -> Floats:
    if forecast.survival is None:
        raise ValueError("this forecast has no curves")
    return forecast.survival


def _visits_between(fewest: int, most: int) -> str:
    return f"{fewest} to {most} visits" if fewest < most else f"{most} visit{'s' * bool(most > 1)}"
