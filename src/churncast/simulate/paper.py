"""The generator of Equihua et al. (2023), and the best forecast that its history allows."""

from __future__ import annotations

import math
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints, offsets_of
from churncast.core.parallel import blocks, parallel_map
from churncast.simulate.made import START, Simulation, begin, dates, event_log

RATE_MEAN, RATE_SD, RATE_FLOOR = 0.08, 0.02, 0.01  # purchases a day
STOP = 0.15  # the chance of leaving for good after each purchase
NODES = 128
HORIZON = 30  # of the oracle's forecast in the truth


def paper(customers: int, seed: int = 0, days: int = 150, *, earlier: int = 0) -> Simulation:
    """Everyone first buys on day 0. The log has `customer_id` and `date`."""
    ids, rng = begin(customers, seed, earlier)
    rate = np.maximum(RATE_FLOOR, rng.normal(RATE_MEAN, RATE_SD, customers))
    purchases = rng.geometric(STOP, customers)
    offsets, who = offsets_of(purchases), np.repeat(np.arange(customers), purchases)
    time = rng.exponential(1 / rate[who]).cumsum()
    time -= time[offsets[:-1]][who]
    last = time[offsets[1:] - 1]
    quit_day = dates(np.where(last < days, last, np.nan))
    truth = pl.DataFrame({"customer_id": ids, "rate": rate, "lifetime_purchases": purchases, "quit": quit_day})
    seen = time < days
    return Simulation(event_log(ids, who[seen], time[seen]), truth, START + timedelta(days))


def with_oracle(made: Simulation) -> Simulation:
    """Add `oracle_churn` to the truth: the oracle's forecast from the end of the log."""
    seen = made.table.group_by("customer_id").agg(
        repeats=pl.col("date").n_unique() - 1, last=(pl.col("date").max() - START).dt.total_days()
    )
    repeats, last = seen.sort("customer_id").drop("customer_id").to_numpy().T
    churn = oracle(repeats, last, (made.as_of - START).days - 1 - last, HORIZON)
    return replace(made, truth=made.truth.with_columns(oracle_churn=churn))


def oracle(
    repeats: Floats | Ints, last: Floats | Ints, silence: Floats | Ints, horizon: float, *, whole_days: bool = True
) -> Floats:
    """The true chance of no purchase within the horizon, from a history.

    That is the count of repeat purchases, the time of the last and the silence since. With `whole_days` they count
    activity days, as a log shows them.
    """
    rate, log_prior = _rates()
    if whole_days:
        buy_and_stay = np.exp(-rate * STOP) - np.exp(-rate)
        stay_at_first, stay = (1 - STOP) * np.exp(-rate * STOP), buy_and_stay / -np.expm1(-rate)
        log_repeat, log_start = np.log(buy_and_stay) + rate, np.log(stay_at_first / stay)
    else:
        stay_at_first = stay = np.full(len(rate), 1 - STOP)
        log_repeat, log_start = np.log(rate), np.zeros(len(rate))

    def chance(rows: slice) -> Floats:
        x, t, e = (column[rows, None] for column in (repeats, last, silence))
        log_weight = log_prior + np.where(x > 0, log_start + x * log_repeat - rate * t, 0)
        weight = np.exp(log_weight - log_weight.max(axis=1, keepdims=True))
        stayed = np.where(x > 0, stay, stay_at_first)
        now, then = ((weight * (1 - stayed + stayed * np.exp(-rate * u))).sum(axis=1) for u in (e, e + horizon))
        return then / now

    return np.concatenate(parallel_map(chance, blocks(len(repeats), 2048)))


def _rates() -> tuple[Floats, Floats]:
    """Quadrature over the clipped normal: rates, and the log of each one's probability. The first is the floor."""
    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    half = (RATE_MEAN + 8 * RATE_SD - RATE_FLOOR) / 2
    rate = RATE_FLOOR + half * (nodes + 1)
    density = np.exp(-0.5 * ((rate - RATE_MEAN) / RATE_SD) ** 2) / (RATE_SD * math.sqrt(2 * math.pi))
    at_floor = math.erfc((RATE_MEAN - RATE_FLOOR) / (RATE_SD * math.sqrt(2))) / 2
    return np.append(RATE_FLOOR, rate), np.log(np.append(at_floor, half * weights * density))
