"""How well a ranking by uplift did, from one noisy but unbiased effect for each customer."""

from __future__ import annotations

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints
from churncast.decide.interval import Interval, Z
from churncast.decide.uplift.learner import Rows

STEPS = 50
SHARED_TRAINING = 2**0.5  # each fold is ranked by a model of the others, which can double the area's variance


def observed_effects(rows: Rows, predicted: Floats, treatment: Ints | int) -> Floats:
    """Doubly robust scores: over any group chosen without seeing its outcomes, their mean estimates the effect."""
    each = np.arange(len(rows.arm))
    effect, treated = predicted[each, treatment], rows.arm == treatment
    surprise = (rows.good - predicted[:, 0] - treated * effect) / rows.chance[each, rows.arm]
    return effect + np.select([treated, rows.arm == 0], [surprise, -surprise])


def places(uplift: Floats, fold: Ints) -> Floats:
    """From 0 for the best to 1 for the worst, within each fold: the folds' models differ in level by chance."""
    place = (pl.col("uplift").rank("ordinal", descending=True) - 0.5) / pl.len()
    return pl.DataFrame({"uplift": uplift, "fold": fold}).select(place.over("fold")).to_series().to_numpy()


def mean_interval(values: Floats, widen: float = 1.0) -> Interval:
    return Interval.around(values.mean(), widen * values.std(ddof=1) / np.sqrt(len(values)))


def qini_area(effects: Floats, place: Floats) -> Interval:
    """The area between the Qini curve and the straight line of random targeting."""
    return mean_interval((effects - effects.mean()) * (0.5 - place), SHARED_TRAINING)


def qini_curve(effects: Floats, place: Floats) -> pl.DataFrame:
    """What treating the best share gains, for each customer of the whole table."""
    step = np.ceil(place * STEPS).astype(np.int64)
    gain, square = (np.bincount(step, terms, STEPS + 1).cumsum() / len(step) for terms in (effects, effects**2))
    margin = Z * np.sqrt((square - gain**2) / len(step))
    share = np.linspace(0, 1, STEPS + 1)
    return pl.DataFrame({"share": share, "gain": gain, "low": gain - margin, "high": gain + margin})


def by_decile(effects: Floats, place: Floats, uplift: Floats) -> pl.DataFrame:
    decile = np.ceil(place * 10)
    groups = {k: decile == k for k in range(1, 11)}
    rows = [(k, own.sum(), uplift[own].mean(), *mean_interval(effects[own])) for k, own in groups.items()]
    return pl.DataFrame(rows, schema=["decile", "customers", "predicted", "observed", "low", "high"], orient="row")
