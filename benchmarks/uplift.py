"""Qini on Hillstrom's e-mail test over ten held-out splits, beside causalml's S-, T- and X-learners.

    python benchmarks/uplift.py hillstrom.parquet

Needs causalml. Qini is causalml's own `qini_score`, unnormalised, in visits for each 1,000 test customers.
"""

from __future__ import annotations

import logging
import sys
import warnings
from collections import defaultdict
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from causalml.inference.meta import BaseSClassifier, BaseTClassifier, BaseXClassifier
from causalml.metrics import qini_score
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from timing import show, timed

import churncast

SPLITS, HELD_OUT = 10, 0.3
CONTROL, EMAILS = "No E-Mail", ("Mens E-Mail", "Womens E-Mail")
TREES = {"verbose": -1, "n_jobs": 1}
BASES = {
    "LightGBM": (partial(LGBMClassifier, **TREES), partial(LGBMRegressor, **TREES)),
    "LightGBM, depth 3": (partial(LGBMClassifier, max_depth=3, **TREES), partial(LGBMRegressor, max_depth=3, **TREES)),
    "linear": (LogisticRegression, LinearRegression),
}


def ours(table: pl.DataFrame, test: np.ndarray) -> np.ndarray:
    hidden = table.with_columns(visit=pl.when(pl.Series(~test)).then("visit"))
    result = churncast.uplift(hidden, treatment="segment", control=CONTROL, outcome="visit", goal="raise")
    return result.scores.sort(pl.col("customer_id").cast(int))["uplift"].to_numpy()[test]


def theirs(kind: str, base: str, table: pl.DataFrame, test: np.ndarray) -> np.ndarray:
    traits = table.drop("segment", "visit")
    x = traits.to_dummies(pl.selectors.string()).to_numpy().astype(float)
    x = (x - x[~test].mean(axis=0)) / x[~test].std(axis=0)
    train = x[~test], table["segment"].to_numpy()[~test], table["visit"].to_numpy()[~test]
    classifier, regressor = BASES[base]
    if kind == "X":
        learner = BaseXClassifier(outcome_learner=classifier(), effect_learner=regressor(), control_name=CONTROL)
        learner.fit(*train, p=np.full((~test).sum(), 0.5))
        return learner.predict(x[test], p=np.full(test.sum(), 0.5)).ravel()
    learner = {"S": BaseSClassifier, "T": BaseTClassifier}[kind](classifier(), control_name=CONTROL)
    learner.fit(*train)
    return learner.predict(x[test]).ravel()


def qini(uplift: np.ndarray, test: pl.DataFrame) -> float:
    frame = pd.DataFrame({"y": test["visit"], "w": (test["segment"] != CONTROL).cast(int), "uplift": uplift})
    return 1000 * qini_score(frame, normalize=False)["uplift"] / len(test)


def main(path: str) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    everyone = pl.read_parquet(path).drop("conversion", "spend")
    methods = {"churncast": ours} | {f"{k}, {base}": partial(theirs, k, base) for base in BASES for k in "STX"}
    scores, seconds = defaultdict(list), defaultdict(list)
    for email in EMAILS:
        table = everyone.filter(pl.col("segment").is_in([CONTROL, email]))
        for split in range(SPLITS):
            test = np.random.default_rng(split).random(len(table)) < HELD_OUT
            for name, method in methods.items():
                took, uplift = timed(partial(method, table, test))
                scores[name].append(qini(uplift, table.filter(test)))
                seconds[name].append(took)
    rows = []
    for name, each in scores.items():
        means = dict(zip(EMAILS, np.reshape(each, (len(EMAILS), SPLITS)).mean(axis=1), strict=True))
        behind = np.subtract(scores["churncast"], each)
        paired = {"behind churncast": behind.mean(), "standard error": behind.std(ddof=1) / np.sqrt(len(behind))}
        rows.append({"method": name, **means, "mean": np.mean(each), **paired, "seconds": np.median(seconds[name])})
    show(rows)


if __name__ == "__main__":
    main(sys.argv[1])
