"""Sums up the models' figures over the trials, and says whether the winner's lead is real."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from churncast.core.arrays import Floats
from churncast.core.examples import Examples
from churncast.core.ids import Ids
from churncast.metrics.binary import log_losses

RANKED = ("log_loss", "auc", "accuracy", "f1", "top_decile_lift", "empc")  # every model has these
CENSORED = (
    "brier",
    "integrated_brier",
    "c_index",
    "time_auc",
    "median_accuracy",
    "median_sensitivity",
    "median_specificity",
)
RESAMPLES = 2000
MOST_GROUPS = 2000
FEWEST_CUSTOMERS = 30  # resampling fewer gives an interval that is too narrow


def mean_and_spread(by_trial: pl.DataFrame) -> pl.DataFrame:
    """A row a model, lowest log loss first."""
    metrics = [pl.col(name) for name in (*RANKED, *CENSORED) if name in by_trial.columns]
    board = by_trial.group_by("model", maintain_order=True).agg(
        *(figure for metric in metrics for figure in (metric.mean(), metric.std().name.suffix("_sd"))),
        pl.col("tp", "fp", "fn", "tn").sum(),
        pl.col("majority", "fit_seconds", "score_seconds").mean(),
    )
    return board.select("model", average_rank(RANKED), pl.exclude("model")).sort("log_loss", maintain_order=True)


def average_rank(metrics: Sequence[str]) -> pl.Expr:
    """Rank 1 is best. Figures that differ only by rounding error tie, and share their mean rank."""
    ranks = (pl.col(name).round(9).rank(descending=name != "log_loss") for name in metrics)
    return pl.mean_horizontal(ranks).alias("average_rank")


def behind_winner(ids: Ids, tests: list[Examples], churn: Mapping[str, list[Floats]], seed: int) -> pl.DataFrame:
    """How far each model's log loss is above that of the first, with a 95% interval from resampling customers.

    A customer's rows on all dates, under all models, are drawn together. Many customers are drawn in random groups,
    which gives the same spread at a bounded cost.
    """
    keys = [ids.keys[test.who] for test in tests]
    customers = np.unique(np.concatenate(keys))
    size = min(len(customers), MOST_GROUPS)
    groups = [np.searchsorted(customers, each) % size for each in keys]
    draws = np.random.default_rng(seed).multinomial(size, np.full(size, 1 / size), RESAMPLES)
    weights = np.vstack([np.ones(size), draws])  # first the test as it was

    def totals(values: Sequence[Floats | None]) -> Floats:
        """Draws × trials."""
        return weights @ np.stack([np.bincount(*pair, size) for pair in zip(groups, values, strict=True)], axis=1)

    counts = totals([None] * len(tests))
    shares = (counts > 0) / np.maximum(counts, 1) / (counts > 0).sum(axis=1, keepdims=True)  # trials weigh alike
    losses = [
        (shares * totals([log_losses(test.churned, p) for test, p in zip(tests, forecasts, strict=True)])).sum(axis=1)
        for forecasts in churn.values()
    ]
    behind = np.array(losses) - losses[0]
    low, high = np.quantile(behind[:, 1:], [0.025, 0.975], axis=1)
    table = pl.DataFrame({"model": list(churn), "behind": behind[:, 0], "behind_low": low, "behind_high": high})
    return table.with_columns(pl.when(size >= FEWEST_CUSTOMERS).then(pl.col("behind_low", "behind_high")))


def verdict(board: pl.DataFrame) -> str:
    winner = board["model"][0]
    if len(board) == 1:
        return f"Only {winner} was graded, so there is no lead to test."
    second = board.row(1, named=True)
    if second["behind_low"] is None:
        return f"{winner} has the lowest log loss, but too few customers were tested to tell a lead from chance."
    lead = (
        f"{winner} has the lowest log loss, {second['behind']:.4f} below {second['model']} "
        f"(95% interval {second['behind_low']:.4f} to {second['behind_high']:.4f}, resampling customers)."
    )
    level = board[1:].filter(pl.col("behind_low") <= 0)["model"]
    if len(level):
        return f"{lead} Its lead over {', '.join(level)} could be chance."
    return f"{lead} The lead is real: it is more than the luck of which customers were tested."
