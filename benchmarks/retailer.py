"""A national retailer's log: five years, and about 6.6 purchases a customer."""

from __future__ import annotations

from datetime import date

import numpy as np
import polars as pl

CUSTOMERS = 2_800_000
START, DAYS = date(2019, 1, 1), 1826


def purchases(first: int, customers: int, days: int = DAYS) -> pl.DataFrame:
    """Customers arrive evenly, buy at their own rate, and may quit after any purchase."""
    rng = np.random.default_rng(first)
    gap, stay = 1 / rng.gamma(2, 0.006, customers), rng.beta(12, 1.3, customers)
    who, day, rounds = np.arange(customers), rng.uniform(0, DAYS, customers), []
    while len(who):
        amount = rng.lognormal(3.4, 0.6, len(who)).round(2)
        rounds.append(pl.DataFrame({"customer_id": 10**7 + first + who, "date": day.astype("i4"), "amount": amount}))
        day = day + rng.exponential(gap[who])
        back = (day < days) & (rng.random(len(who)) < stay[who])
        who, day = who[back], day[back]
    return pl.concat(rounds).sort("date").with_columns(date=pl.lit(START) + pl.duration(days="date"))
