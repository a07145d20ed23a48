"""What an analyst would build instead. Each takes rows of customer_id, date and amount, all before the as-of date.

python benchmarks/peers.py lifetimes|lightgbm LOG.csv AS_OF HORIZON SCORES.csv
"""

from __future__ import annotations

import sys
from datetime import date, timedelta

import numpy as np
import polars as pl

SAMPLE = 100_000  # customers to fit on
SNAPSHOTS = 12
TREES = {"objective": "binary", "learning_rate": 0.03, "num_leaves": 15, "min_data_in_leaf": 80, "lambda_l2": 10}
TREES |= {"feature_fraction": 0.5, "bagging_fraction": 0.8, "bagging_freq": 1, "seed": 0, "verbose": -1}


def with_lifetimes(path: str, as_of: date, horizon: int) -> pl.DataFrame:
    """pandas, and MBG/NBD as lifetimes fits it."""
    import lifetimes
    import pandas as pd

    log = pd.read_csv(path, parse_dates=["date"])
    end = as_of - timedelta(1)
    people = lifetimes.utils.summary_data_from_transaction_data(log, "customer_id", "date", observation_period_end=end)
    model = lifetimes.ModifiedBetaGeoFitter(1e-4).fit(*people.sample(frac=1, random_state=0)[:SAMPLE].to_numpy().T)
    repeats, last, age = people.to_numpy().T
    returns = 1 - (1 + horizon / (model.params_["alpha"] + age)) ** -(model.params_["r"] + repeats)
    churn = 1 - returns * model.conditional_probability_alive(repeats, last, age)
    return pl.DataFrame({"customer_id": people.index.to_numpy(), "churn_probability": churn})


def with_lightgbm(log: pl.DataFrame, as_of: date, horizon: int) -> pl.DataFrame:
    """Polars features at twelve earlier dates, and regularised trees that stop early on held-out customers."""
    import lightgbm

    days = log.group_by("customer_id", "date").agg(pl.col("amount").sum(), lines=pl.len()).sort("customer_id", "date")
    some = days.join(days.select("customer_id").unique().sort(pl.all().hash()).head(SAMPLE), "customer_id", "semi")
    dates = [as_of - timedelta(horizon + k * horizon // 3) for k in range(SNAPSHOTS)]
    dates = dates[:1] + [day for day in dates[1:] if (day - days["date"].min()).days >= horizon / 2]
    train = pl.concat(_labelled(some, day, horizon) for day in dates).filter(pl.col("silent") <= 3 * horizon)
    parts = train.with_columns(held=pl.col("customer_id").hash() % 5 == 0).sort("held").partition_by("held")
    fit, held = (lightgbm.Dataset(_matrix(part), part["churned"].to_numpy()) for part in parts)
    trees = lightgbm.train(TREES, fit, 1500, [held], callbacks=[lightgbm.early_stopping(50, verbose=False)])
    today = _snapshot(days, as_of, horizon)
    return today.select("customer_id", churn_probability=trees.predict(_matrix(today)))


def _snapshot(days: pl.DataFrame, day: date, horizon: int) -> pl.DataFrame:
    age, spent, gaps = pl.col("age"), pl.col("amount"), pl.col("gap")
    rows = days.lazy().filter(pl.col("date") < day).with_columns(age=(day - pl.col("date")).dt.total_days())
    rows = rows.with_columns(gap=pl.when(pl.col("customer_id") == pl.col("customer_id").shift()).then(-age.diff()))
    figures = {"silent": age.min(), "known": age.max(), "visits": pl.len(), "lines": pl.col("lines").mean()}
    figures |= {"last_lines": pl.col("lines").last(), "last_year": age.is_between(366 - horizon, 365).sum()}
    figures |= {f"spent_{name}": getattr(spent, name)() for name in ("sum", "mean", "std", "first", "last")}
    figures |= {f"gap_{name}": getattr(gaps, name)() for name in ("mean", "std", "max", "median")}
    figures |= {f"gap_{k}": gaps.get(-k, null_on_oob=True) for k in range(1, 5)}
    for k in range(-3, 4):
        within = age <= max(1, round(horizon * 2.0**k))
        figures |= {f"visits_{k}": within.sum(), f"spent_{k}": (spent * within).sum()}
    ratios = [("silent", "gap_mean"), ("silent", "gap_max"), ("gap_std", "gap_mean"), ("visits", "known")]
    table = rows.group_by("customer_id", maintain_order=True).agg(**figures)
    return table.with_columns(**{f"{a}/{b}": pl.col(a) / pl.col(b) for a, b in ratios}).collect()


def _labelled(days: pl.DataFrame, day: date, horizon: int) -> pl.DataFrame:
    back = days.filter(pl.col("date").is_between(day, day + timedelta(horizon), "left"))["customer_id"]
    return _snapshot(days, day, horizon).with_columns(churned=~pl.col("customer_id").is_in(back.implode()))


def _matrix(table: pl.DataFrame) -> np.ndarray:
    return table.select(pl.exclude("customer_id", "churned", "held").cast(pl.Float32)).to_numpy()


if __name__ == "__main__":
    peer, path, as_of, horizon, out = sys.argv[1:]
    if peer == "lifetimes":
        with_lifetimes(path, date.fromisoformat(as_of), int(horizon)).write_csv(out)
    else:
        log = pl.read_csv(path, schema_overrides={"date": pl.Date})
        with_lightgbm(log, date.fromisoformat(as_of), int(horizon)).write_csv(out)
