"""Small books of policies and labelled tables, for the tests of renewals, tables and attributes."""

from datetime import timedelta

import numpy as np
import polars as pl
from hypothesis import strategies as st
from support import DAY_0, START

from churncast.api.job import make_options
from churncast.core.arrays import sigmoid
from churncast.read.records import read_records

COVER = {"cover_start": "start", "cover_end": "end"}


def on(day):
    return None if day is None else START + timedelta(int(day))


def dated(rows, **schema):
    """A frame from tuples in which every date is a number of days after START."""
    rows = [[on(v) if kind == pl.Date else v for v, kind in zip(row, schema.values(), strict=True)] for row in rows]
    return pl.DataFrame(rows, schema=schema, orient="row")


def terms_of(rows, **more):
    return dated(rows, customer_id=pl.String, start=pl.Date, end=pl.Date, **more)


def read(table, day=None, **options):
    """The records and the reading. With a day, the table holds terms unless the options say otherwise."""
    cover = COVER if "start" in table.columns else {}
    return read_records(table, make_options(cover | options), None if day is None else DAY_0 + day)


@st.composite
def term_histories(draw):
    """Early, late, overlapping, open-ended, cancelled and void terms of a few policies, and their payments."""
    customer, policy = st.sampled_from("abc"), st.sampled_from(["home", "motor"])

    @st.composite
    def term(draw):
        start, length = draw(st.integers(0, 120)), draw(st.sampled_from([None, 0, 9, 10, 30, 60]))
        cancelled = draw(st.none() | st.integers(start - 2, start + 40))
        end, cause = None if length is None else start + length, draw(st.sampled_from([None, None, "price", "death"]))
        return draw(customer), start, end, draw(policy), cancelled, cause, draw(st.sampled_from([10.0, 12.0]))

    rows = [("a", 0, 30, "home", None, None, 10.0), *draw(st.lists(term(), min_size=4, max_size=25))]
    terms = terms_of(rows, policy=pl.String, cancelled=pl.Date, cause=pl.String, premium=pl.Float64)
    event = st.tuples(customer, st.integers(0, 160), st.sampled_from(["payment", "call"]), st.sampled_from([5.0, -5.0]))
    events = draw(st.lists(event, min_size=10, max_size=40))
    return terms, dated(events, customer_id=pl.String, day=pl.Date, channel=pl.String, amount=pl.Float64)


def book(policies=500, days=1200, seed=0):
    """Yearly terms. Cheap plans and price rises make a lapse likelier."""
    rng, rows = np.random.default_rng(seed), []
    for policy in range(policies):
        start, premium, rise, plan = int(rng.integers(days)), 300.0, 0.0, rng.choice(["basic", "full"])
        while start < days:
            rows.append((f"p{policy}", start, start + 364, round(premium, 2), plan, float(rng.poisson(0.3))))
            if rng.random() < sigmoid(-2 + 1.8 * (plan == "basic") + 4 * rise):
                break
            rise = rng.normal(0.03, 0.1)
            start, premium = start + 365, premium * np.exp(rise)
    return terms_of(rows, premium=pl.Float64, plan=pl.String, accidents=pl.Float64)


def customer_table(size=1200, seed=0):
    """A labelled table, and each row's true chance of churn."""
    rng = np.random.default_rng(seed)
    plan, age = rng.choice(["monthly", "yearly", "long"], size), rng.integers(18, 80, size)
    chance = sigmoid(-2 + 2 * (plan == "monthly") + ((age - 49) / 22) ** 2)
    table = {
        "customer_id": [f"c{row}" for row in range(size)],
        "plan": plan,
        "age": age,
        "joined": [on(day) for day in rng.integers(0, 900, size)],
        "bill": pl.Series(rng.lognormal(3, 0.5, size).round(2)).scatter(np.arange(0, size, 9), None),
        "churn": (rng.random(size) < chance).astype(int),
    }
    return pl.DataFrame(table), chance
