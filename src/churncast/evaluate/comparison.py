"""What a comparison of models found: small tidy tables, all about active customers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from churncast.core.arrays import Floats
from churncast.core.reading import Reading
from churncast.core.task import Task
from churncast.features.scaling import Scaler

FEWEST_TO_MAP = 10


class Sample(NamedTuple):
    """How one model saw some of the customers of the last trial."""

    representation: Floats
    churned: Floats


@dataclass(frozen=True)
class DailyStudy:
    """Scores made afresh each day against scores that stand for a month, on the same (customer, day) rows."""

    summary: pl.DataFrame  # model, refreshed, auc, log_loss, top_decile_lift, churners, flagged, lead_days
    by_day: pl.DataFrame  # model, refreshed, date, auc, log_loss, top_decile_lift
    warning: pl.DataFrame  # model, refreshed, days, flagged: the share of churners flagged at least that early
    verdict: str


@dataclass(frozen=True)
class Comparison:
    task: Task
    reading: Reading
    leaks: dict[str, str]  # why each column that no model saw was left out
    design: str  # how the models were tested, in a sentence or two
    verdict: str  # which model won, and whether its lead is real
    leaderboard: pl.DataFrame  # a row a model, lowest log loss first; docs/compare.md lists the columns
    by_trial: pl.DataFrame  # model, trial, customers, churn_rate, and each metric
    roc: pl.DataFrame  # model, false_positive_rate, true_positive_rate; the mean over trials
    lift: pl.DataFrame  # model, share, lift; the mean over trials
    over_time: pl.DataFrame | None  # model, day, brier, auc; for the models that give curves
    tables: dict[str, pl.DataFrame]  # by title: curves by group, settings tried and what the last fits found
    daily: DailyStudy | None
    failures: dict[str, str]  # why each model that is missing failed
    notes: tuple[str, ...]
    samples: dict[str, Sample]
    seed: int

    @property
    def confusion(self) -> pl.DataFrame:
        """Counts over all trials, calling churn from a probability of one half."""
        return self.leaderboard.select("model", "tp", "fp", "fn", "tn")

    @cached_property
    def maps(self) -> pl.DataFrame:
        """A t-SNE map of each model's sample. It takes a second or two a model, so it waits until it is asked for."""
        schema = pl.Schema({"model": pl.String, "x": pl.Float32, "y": pl.Float32, "churned": pl.Boolean})
        maps = [pl.DataFrame(schema=schema)]
        for model, (seen, churned) in self.samples.items():
            if len(seen) >= FEWEST_TO_MAP and (seen != seen[0]).any():
                x, y = _embed(seen, self.seed).T
                maps.append(pl.DataFrame({"model": model, "x": x, "y": y, "churned": churned > 0}, schema))
        return pl.concat(maps)


def _embed(x: Floats, seed: int) -> Floats:
    from sklearn.manifold import TSNE

    x = x.reshape(len(x), -1).astype(np.float32)
    tsne = TSNE(perplexity=min(30, len(x) // 4), max_iter=500, init="random", random_state=seed)
    return tsne.fit_transform(Scaler.of(x)(x))
