"""A growing shop with seasons, regular and irregular buyers, three channels and a few refunds."""

from __future__ import annotations

from datetime import timedelta

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints
from churncast.core.days import YEAR
from churncast.simulate.made import START, Simulation, begin, dates, event_log, named

DAYS = 1004  # to the end of September in the third year
CHANNELS = ("web", "store", "app")
WEEK = (1.25, 0.95, 0.9, 0.9, 0.95, 0.95, 1.1)  # trade by weekday, from Saturday as START is
REGULAR_SHARE, REGULAR_SHAPE = 0.3, 8.0  # gaps are gamma: this shape is a rhythm, and 1 is pure chance
REFUND_SHARE = 0.03
SLOWING_GAPS = 3  # gaps grow, and baskets shrink, over about this many usual gaps before a customer quits


def shop(customers: int, seed: int = 0, *, earlier: int = 0) -> Simulation:
    """The log has `customer_id`, `date`, `amount` and `channel`."""
    ids, rng = begin(customers, seed, earlier)
    clock, calendar = _trading_clock(), np.arange(DAYS + 1)
    regular = rng.random(customers) < REGULAR_SHARE
    gap = np.where(regular, rng.lognormal(np.log(21), 0.5, customers), rng.lognormal(np.log(35), 0.8, customers))
    joins = clock[-1] * rng.random(customers) ** 0.85  # ever more arrive
    quits = joins + rng.exponential(np.where(regular, 700, 350) * rng.lognormal(0, 0.7, customers))
    who, time = _purchases(joins, quits, gap, np.where(regular, REGULAR_SHAPE, 1.0), clock[-1], rng)

    basket = rng.lognormal(np.log(40), 0.6, customers)
    amount = basket[who] * rng.lognormal(0, 0.4, len(who)) * (1 - 0.4 * _weariness(time, quits[who], gap[who]))
    usual_channel = rng.choice(len(CHANNELS), customers, p=(0.5, 0.3, 0.2))
    channel = np.where(rng.random(len(who)) < 0.8, usual_channel[who], rng.integers(len(CHANNELS), size=len(who)))
    truth = {
        "customer_id": ids,
        "regular": regular,
        "mean_gap_days": gap.round(1),
        "mean_amount": basket.round(2),
        "quit": dates(np.interp(quits, clock, calendar, right=np.nan)),
    }
    log = _with_refunds(ids, who, np.interp(time, clock, calendar), amount.round(2), channel, rng)
    return Simulation(log, pl.DataFrame(truth), START + timedelta(DAYS))


def _trading_clock() -> Floats:
    """The customers' own time at the start of each day. It runs fast when trade is brisk."""
    day = np.arange(DAYS)
    season = 1 + 0.15 * np.cos(2 * np.pi * day / YEAR) + 0.7 * np.exp(-(((day % YEAR - 340) / 14) ** 2))
    pace = season * np.take(WEEK, day % 7) * (1 + 0.08 * day / YEAR)
    return np.append(0, np.cumsum(pace / pace.mean()))


def _weariness(time: Floats, quits: Floats, gap: Floats) -> Floats:
    """Near 0 for most of a customer's life, and 1 as they quit."""
    return np.exp((time - quits) / (SLOWING_GAPS * gap))


def _purchases(
    joins: Floats, quits: Floats, gap: Floats, shape: Floats, end: float, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Who bought, and when. Each round draws one more gap for all who are still buying."""
    who, time = np.arange(len(joins), dtype=np.int32), joins
    buyers, times = [], []
    while len(who):
        buyers.append(who)
        times.append(time)
        mean = gap[who] * (1 + _weariness(time, quits[who], gap[who]))
        time = time + rng.gamma(shape[who], mean / shape[who])
        again = time < np.minimum(quits[who], end)
        who, time = who[again], time[again]
    return np.concatenate(buyers), np.concatenate(times)


def _with_refunds(
    ids: pl.Series, who: Ints, day: Floats, amount: Floats, channel: Ints, rng: np.random.Generator
) -> pl.DataFrame:
    refund_day = day + rng.integers(2, 15, len(day))
    back = (rng.random(len(day)) < REFUND_SHARE) & (refund_day < DAYS)
    return event_log(
        ids,
        np.append(who, who[back]),
        np.append(day, refund_day[back]),
        amount=np.append(amount, -amount[back]),
        channel=named(CHANNELS, np.append(channel, channel[back])),
    )
