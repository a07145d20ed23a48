"""Writes saved/NAME for each kind of model that lacks one: a small saved model, with the scores that it gave.

The folders stand for those that users hold, so once released they are never written again. The data is made up.
"""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

import churncast
from churncast.models.registry import MODELS
from churncast.models.settings import defaults
from churncast.simulate.insurer import insurer
from churncast.simulate.shop import shop
from churncast.store.model import save_model

SAVED = Path(__file__).parent / "saved"
DATA = SAVED / "data"
SMALL = {"trees": 3, "depth": 3, "units": 4, "networks": 1, "epochs": 1, "updates": 40, "examples": 1500, "window": 7}
SMALL |= {"leaves": 3, "rate": 0.2}
RENEWALS = {"cover_start": "cover_start", "cover_end": "cover_end", "as_of": date(2026, 1, 1)}
INPUTS = {  # for each kind of data: its file, and the options that read it
    "activity": ("log", {"as_of": date(2022, 9, 1)}),
    "renewal": ("terms", RENEWALS),
    "renewal+activity": ("terms", RENEWALS | {"activity": DATA / "activity.parquet"}),
    "table": ("table", {"label": "left"}),
    "table+duration": ("table", {"label": "left", "duration": "months"}),
}


def cases():
    """Each model on its first kind of data, the default one on every kind, and one each with the rarer parts."""
    found = [(each.name, each.settings[0], {}) for each in MODELS if each.name != "auto"]
    found += [("auto", setting, {}) for setting in INPUTS]
    found += [("cox", "table+duration", {}), ("logistic", "table", {"select": "bgeo"})]
    return {f"{name}-on-{setting}": (name, setting, settings) for name, setting, settings in found}


def rescored(model, setting):
    """What must stay the same: the chance of churn and the curve of the first customers by id."""
    name, options = INPUTS[setting]
    scores = churncast.score(DATA / f"{name}.parquet", model, **options).scores
    return scores.select("customer_id", "churn_probability", "^survival_.*$").sort("customer_id").head(20)


def write_data():
    rng, policies = np.random.default_rng(0), insurer(150, 0)
    table = pl.DataFrame({"customer_id": range(300), "age": rng.integers(18, 80, 300)})
    table = table.with_columns(plan=rng.choice(["basic", "plus"], 300), months=rng.integers(1, 36, 300))
    frames = {
        "log": shop(600, 0).table.filter(pl.col("date") < INPUTS["activity"][1]["as_of"]),
        "terms": policies.table,
        "activity": policies.activity.filter(pl.col("channel") == "payment"),
        "table": table.with_columns(left=table["age"] < rng.uniform(0, 80, 300)),
    }
    DATA.mkdir(parents=True)
    for name, frame in frames.items():
        frame.write_parquet(DATA / f"{name}.parquet", compression_level=19)


def write_model(folder, model, setting, settings):
    name, options = INPUTS[setting]
    small = {key: value for key, value in SMALL.items() if key in defaults(model, setting)} | settings
    horizon = 30 if setting == "activity" else None
    result = churncast.forecast(DATA / f"{name}.parquet", model=model, settings=small, horizon=horizon, **options)
    expected = rescored(result, setting)
    save_model(result.run.trained, folder)
    expected.write_csv(folder / "expected.csv", float_precision=6)


if __name__ == "__main__":
    if not DATA.exists():
        write_data()
    for case, how in cases().items():
        if not (SAVED / case).exists():
            print(case, flush=True)
            write_model(SAVED / case, *how)
