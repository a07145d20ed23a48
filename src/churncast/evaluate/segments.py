"""Actual against expected churn, by the values of one column."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import polars as pl

from churncast.core.days import YEAR
from churncast.core.errors import InputError
from churncast.core.examples import Pairs
from churncast.core.records import Records
from churncast.evaluate.self_check import Backtest

MOST_SEGMENTS = 20  # rarer categories are pooled
BANDS = 5  # for a number or a date with more values than that
TENURE = "tenure"


def by_segment(records: Records, backtest: Backtest, column: str) -> pl.DataFrame:
    """A row for each segment, over the active customers of all the backtest's trials."""
    name = _resolve(records, column)
    if not backtest.replays:
        raise InputError("--by needs outcomes to test on, and too few are known yet. Give a longer history.")
    rows = pl.concat(
        pl.DataFrame(
            {"value": _values(records, replay.test, name), "actual": replay.test.churned, "expected": replay.churn}
        ).filter(replay.test.active)
        for replay in backtest.replays
    )
    actual, expected = pl.col("actual").cast(pl.Float64), pl.col("expected").cast(pl.Float64)
    segments = rows.group_by(segment=_segments(rows["value"]).fill_null("(blank)")).agg(
        first=pl.col("value").min(),
        forecasts=pl.len(),
        actual=actual.sum().cast(pl.Int64),
        expected=expected.sum(),
        actual_rate=actual.mean(),
        expected_rate=expected.mean(),
        actual_to_expected=actual.sum() / expected.sum(),
    )
    return segments.sort(pl.col("segment") == "(other)", "first", nulls_last=True).drop("first")


def _resolve(records: Records, column: str) -> str:
    names = records.attribute_names + [TENURE] * (records.labels is None)
    for name in sorted(names, key=lambda name: name != column):
        if name.casefold() == column.casefold():
            return name
    raise InputError(
        f"--by {column} is not an attribute, or was left out as a leak. Choose from: {', '.join(names) or 'none'}."
    )


def _values(records: Records, pairs: Pairs, name: str) -> pl.Series:
    """An attribute, or else the whole years since the first term or activity."""
    if name in records.attribute_names:
        return records.known(pairs)[name]
    if records.terms is not None:
        first = records.terms.start[records.terms.offsets[pairs.who]]
    else:
        first = records.log.visits.day[records.log.visits.offsets[pairs.who]]
    return pl.Series((pairs.day - first) // YEAR)


def _segments(values: pl.Series) -> pl.Series:
    if values.dtype == pl.String:
        counts = values.drop_nulls().value_counts().sort("count", "value", descending=[True, False])
        return values.replace(dict.fromkeys(counts["value"][MOST_SEGMENTS:], "(other)"))
    known = values.drop_nulls().sort()
    if known.n_unique() <= MOST_SEGMENTS:
        return _shown(values)
    lows = known.gather(np.arange(BANDS) * len(known) // BANDS).unique().sort()
    shown = _shown(lows)
    bands = [f"{low} to under {high}" for low, high in pairwise(shown)] + [f"{shown[-1]} or more"]
    band = lows.search_sorted(values.fill_null(lows[0]), side="right") - 1
    return pl.Series(bands).gather(band).set(values.is_null(), None)


def _shown(values: pl.Series) -> pl.Series:
    return values.cast(pl.String).str.strip_suffix(".0")
