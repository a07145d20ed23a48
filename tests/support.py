"""What tests share: small logs, the public data, and the rule for a missing part."""

import os
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest
from hypothesis import strategies as st

from churncast.core.base import Base
from churncast.core.days import to_day
from churncast.core.examples import Pairs
from churncast.core.model import Training
from churncast.core.records import Records
from churncast.tasks.inactivity import Inactivity

DATA = Path(os.environ.get("CHURNCAST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
START = date(2022, 1, 1)
DAY_0 = to_day(START)


def require(present, what):
    """A missing part fails in CI, and skips elsewhere."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def public_data(name):
    require((DATA / name).exists(), f"the public data set {name}; set CHURNCAST_DATA to its folder")
    return DATA / name


def tidy_log(rows, columns=("id", "day", "amount", "channel")):
    """From tuples of id, days after START, and optionally amount and channel."""
    types = {"id": pl.String, "day": pl.Date, "amount": pl.Float64, "channel": pl.String}
    rows = [(row[0], START + timedelta(row[1]), *row[2:]) for row in rows]
    columns = columns[: len(rows[0])] if rows else columns
    return pl.DataFrame(rows, schema={name: types[name] for name in columns}, orient="row")


def logs(days=120, min_size=1, max_size=60):
    """A Hypothesis strategy for tidy logs with refunds, zero amounts, channels and several rows a day."""
    row = st.tuples(
        st.sampled_from(["a", "b", "8", "008", "é", "a customer with a long id"]),
        st.integers(0, days - 1),
        st.sampled_from([-5.0, 0.0, 1.0, 2.5, 40.0]),
        st.sampled_from(["web", "shop", "mail"]),
    )
    return st.lists(row, min_size=min_size, max_size=max_size).map(tidy_log)


def random_log(customers=300, days=240, seed=0):
    """A tidy log of customers who arrive, buy at their own rate and quit."""
    rng = np.random.default_rng(seed)
    rows = []
    for customer in range(customers):
        gaps = rng.exponential(1 / (0.01 + rng.gamma(2, 0.04)), rng.geometric(0.1) - 1)
        for day in rng.uniform(0, days) + np.append(0, gaps.cumsum()):
            if day < days:
                rows.append((f"c{customer}", int(day), round(rng.lognormal(3), 2), ("web", "shop")[rng.integers(2)]))
    return tidy_log(rows)


def training(log, days=240, horizon=30, seed=0):
    """What a model is fitted on, from a tidy log cut `days` after START."""
    records = Records.of_log(log, DAY_0 + days)
    return Training(records, Inactivity(horizon), Base.of(records), seed)


def every_pair(records, days):
    """Each customer on each of some days after START."""
    who, day = np.meshgrid(np.arange(len(records)), DAY_0 + np.array(days), indexing="ij")
    return Pairs.on(who.ravel(), day.ravel())


def pair_table(records, pairs):
    """Pairs for `sql`: their position `n`, the `id`, and `today` in days after START."""
    return pl.DataFrame({"n": np.arange(len(pairs)), "id": records.ids.text[pairs.who], "today": pairs.day - DAY_0})


def sql(query, log, **tables):
    """Ask DuckDB about a tidy `log` and its `visits`, in both of which a day is a number of days after START."""
    database = _database()
    for name, table in {"log": log.with_columns(pl.col("day").to_physical() - DAY_0), **tables}.items():
        database.register(name, table.to_arrow())
    visits = "select id, day, sum(amount) as amount, count(*) as lines from log where amount >= 0 group by all"
    return database.sql(f"with visits as ({visits}) from ({query})").pl()


@cache
def _database():
    return duckdb.connect(config={"threads": 1})
