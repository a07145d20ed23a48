"""Validation on customers held out of the training data, and the grid search that rests on it."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from churncast.core.model import Model, Training
from churncast.metrics.binary import auc, log_loss

HELD_OUT_SHARE = 0.25
MOST_EXAMPLES = 30_000


def validate(model: Model, data: Training) -> dict[str, float]:
    """Fit on most customers, and grade on the others' active examples from the same period."""
    held_out = data.records.ids.uniform(data.seed, "validation") < HELD_OUT_SHARE
    taught, unseen = (replace(data, records=data.records.take(np.flatnonzero(side))) for side in (~held_out, held_out))
    examples = unseen.examples(MOST_EXAMPLES)
    examples = examples[examples.active]
    churn = model.fit(taught).predict(unseen.records, examples, data.base).churn
    return {"validation_log_loss": log_loss(examples.churned, churn), "validation_auc": auc(examples.churned, churn)}


def candidates(model: Model) -> list[dict[str, Any]]:
    """Every combination in the model's grid. A setting that the user has changed stays as it is."""
    usual = type(model)()
    grid = {name: values for name, values in model.grid.items() if getattr(model, name) == getattr(usual, name)}
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def tune(model: Model, data: Training) -> tuple[Model, pl.DataFrame]:
    """The candidate with the lowest validation log loss, and the figures of all of them, best first."""
    models, rows = [], []
    for settings in candidates(model):
        models.append(replace(model, **settings))  # type: ignore[type-var]
        text = ", ".join(f"{name}={value}" for name, value in settings.items())
        rows.append({"settings": text or "(nothing to tune)", **validate(models[-1], data)})
    tried = pl.DataFrame(rows)
    order = np.argsort(tried["validation_log_loss"].to_numpy(), kind="stable")
    return models[order[0]], tried[order]
