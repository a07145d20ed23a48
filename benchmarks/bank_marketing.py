"""CELM with golden eagle feature selection beside the majority rate and auto, on Jajam and Challa's split sizes.

python benchmarks/bank_marketing.py PATH/bank_marketing.parquet
"""

from __future__ import annotations

import sys

import polars as pl
from timing import show

from churncast.api.job import make_options, open_job
from churncast.core.examples import Pairs
from churncast.metrics.binary import auc, confusion, log_loss
from churncast.models.settings import build_model

LABEL, TRAINING_ROWS = "term_deposit", 33_908
MODELS = {
    "majority": ("base-rate", {}),
    "celm": ("celm", {}),
    "celm with bgeo": ("celm", {"select": "bgeo"}),
    "auto": ("auto", {}),
}


def grade(table: pl.DataFrame, columns: str) -> list[dict[str, object]]:
    test = table[TRAINING_ROWS:]
    given = table.with_columns(pl.when(pl.int_range(pl.len()) < TRAINING_ROWS).then(LABEL))
    data, _ = open_job(given, make_options({"label": LABEL}), None, None).training(seed=0)
    pairs = Pairs.on(data.records.ids.find(test["id"].cast(pl.String)), data.records.as_of)
    y, rows = (test[LABEL] == "yes").cast(pl.Float64).to_numpy(), []
    for title, (name, settings) in MODELS.items():
        fitted = build_model(name, "table", settings).fit(data)
        p = fitted.predict(data.records, pairs, data.base).churn
        figures = {"accuracy": confusion(y, p).accuracy, "auc": auc(y, p), "log loss": log_loss(y, p)}
        rows.append({"columns": columns, "model": title, "features": len(fitted.features.columns), **figures})
    return rows


if __name__ == "__main__":
    shuffled = pl.read_parquet(sys.argv[1]).sample(fraction=1, shuffle=True, seed=0).with_row_index("id")
    show(grade(shuffled, "all") + grade(shuffled.drop("duration"), "without duration"))
