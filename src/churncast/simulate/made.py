"""What the generators return, and the columns that they all write."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints
from churncast.core.days import to_day

START = date(2022, 1, 1)  # day 0 of every simulation


@dataclass(frozen=True)
class Simulation:
    table: pl.DataFrame  # the input of `forecast`: a log, or policy terms
    truth: pl.DataFrame  # what the generator knows and the table does not show
    as_of: date  # the day after the last one simulated
    activity: pl.DataFrame | None = None  # the daily log that goes with policy terms


def begin(customers: int, seed: int, earlier: int) -> tuple[pl.Series, np.random.Generator]:
    """The ids and the random numbers of a batch of customers who follow `earlier` ones."""
    last = earlier + customers
    digits = pl.int_range(earlier + 1, last + 1, eager=True).cast(pl.String).str.zfill(len(str(last)))
    return ("C" + digits).alias("customer_id"), np.random.default_rng([seed, earlier])


def dates(days: Ints | Floats) -> pl.Series:
    """From days after START, rounded down. NaN gives a blank."""
    return (pl.Series(days, nan_to_null=True).cast(pl.Int32) + to_day(START)).cast(pl.Date)


def named(names: Sequence[str], codes: Ints) -> pl.Series:
    return pl.Series(names).gather(codes)


def event_log(ids: pl.Series, who: Ints, day: Ints | Floats, **columns: pl.Series | Floats) -> pl.DataFrame:
    """One row an event, oldest first."""
    order = np.argsort(day.astype(np.int16), kind="stable")  # a radix sort, for numbers this short
    rest = {name: column[order] for name, column in columns.items()}
    return pl.DataFrame({"customer_id": ids.gather(who[order]), "date": dates(day[order]), **rest})
