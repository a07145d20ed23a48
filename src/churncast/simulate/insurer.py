"""An insurer: yearly policy terms, and ten daily channels whose activity fades before some lapses."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl

from churncast.core.arrays import Bools, Floats, Ints, offsets_of, sigmoid
from churncast.simulate.made import START, Simulation, begin, dates, event_log, named

DAYS, TERM = 1461, 365
PRODUCTS = {"motor": (620, 0.3), "home": (340, -0.3), "health": (900, 0.0)}  # usual premium, and log odds of a lapse
REGIONS = ("north", "south", "east", "west")
INCOME = "payment"
# Events a day for a usual customer, and the factor on that once they have lost interest.
CHANNELS = {
    "login": (0.06, 0.1),
    "app": (0.05, 0.1),
    "email_open": (0.05, 0.15),
    "document": (0.015, 0.2),
    "chat": (0.008, 0.4),
    "call": (0.008, 0.7),
    "claim": (0.001, 1.0),
    "quote": (0.002, 4.0),
    "complaint": (0.001, 4.0),
}
FADE_BEFORE_LAPSE, FADE_BEFORE_RENEWAL = 0.75, 0.05  # the shares of terms in which interest fades
FADE_DAYS = 30  # from the first sign to the full loss of interest


@dataclass(frozen=True)
class People:
    product: Ints
    age: Ints  # on joining
    monthly: Bools  # whether they pay in instalments
    engagement: Floats  # a factor on all their activity; no table shows it


@dataclass(frozen=True)
class Terms:
    who: Ints
    start: Ints
    premium: Floats
    risk: Floats
    lapses: Bools


def insurer(customers: int, seed: int = 0, *, earlier: int = 0) -> Simulation:
    """The table has one row a term. The activity log has `customer_id`, `date` and `channel`."""
    ids, rng = begin(customers, seed, earlier)
    people = People(
        product=rng.choice(len(PRODUCTS), customers, p=(0.5, 0.3, 0.2)),
        age=rng.integers(19, 80, customers),
        monthly=rng.random(customers) < 0.4,
        engagement=rng.lognormal(0, 0.5, customers),
    )
    terms = _terms(people, rng)
    fading = rng.random(len(terms.who)) < np.where(terms.lapses, FADE_BEFORE_LAPSE, FADE_BEFORE_RENEWAL)
    fades = np.where(fading, terms.start + TERM - rng.integers(45, 270, len(fading)), np.nan)
    key = {"customer_id": ids.gather(terms.who), "cover_start": dates(terms.start)}
    table = {
        "cover_end": dates(terms.start + TERM - 1),
        "premium": terms.premium.round(2),
        "product": named(list(PRODUCTS), people.product[terms.who]),
        "region": named(REGIONS, rng.integers(len(REGIONS), size=customers)[terms.who]),
        "pays": named(("yearly", "monthly"), people.monthly[terms.who].astype(np.int8)),
        "age_at_joining": people.age[terms.who],
    }
    truth = {"lapse_probability": terms.risk, "lapses": terms.lapses, "fades_from": dates(fades)}
    activity = _activity(ids, people, terms, fades, rng)
    return Simulation(pl.DataFrame(key | table), pl.DataFrame(key | truth), START + timedelta(DAYS), activity)


def _terms(people: People, rng: np.random.Generator) -> Terms:
    """Each round is one more year for all who renewed. Price rises, youth and low engagement make a lapse likelier."""
    price, product_odds = np.array(list(PRODUCTS.values()))[people.product].T
    odds = product_odds + 0.3 * people.monthly - 0.015 * (people.age - 45) - 0.6 * np.log(people.engagement) - 1.5
    who = np.arange(len(odds), dtype=np.int32)
    start = (DAYS * rng.random(len(who)) ** 1.5).astype(np.int32)
    premium, rise = price * rng.lognormal(0, 0.3, len(who)), np.zeros(len(who))
    years: list[tuple[np.ndarray, ...]] = []
    while len(who):
        risk = sigmoid(odds[who] + 5 * rise - 0.25 * len(years))
        lapses = rng.random(len(who)) < risk
        years.append((who, start, premium, risk, lapses))
        renews = ~lapses & (start + TERM < DAYS)
        rise = rng.normal(0.04, 0.07, renews.sum())
        who, start, premium = who[renews], start[renews] + TERM, premium[renews] * np.exp(rise)
    columns = [np.concatenate(column) for column in zip(*years, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    return Terms(*(column[order] for column in columns))


def _activity(ids: pl.Series, people: People, terms: Terms, fades: Floats, rng: np.random.Generator) -> pl.DataFrame:
    """Events are drawn at a channel's highest rate, then thinned to its rate on their day."""
    covered = np.minimum(TERM, DAYS - terms.start)
    events = [_payments(people, terms, covered)]
    for rate, faded in CHANNELS.values():
        peak = max(1.0, faded)
        term = np.repeat(np.arange(len(covered)), rng.poisson(rate * peak * people.engagement[terms.who] * covered))
        day = terms.start[term] + rng.integers(covered[term], dtype=np.int32)
        lost = np.nan_to_num((day - fades[term]) / FADE_DAYS).clip(0, 1)
        happens = rng.random(len(day)) * peak < 1 + (faded - 1) * lost
        events.append((terms.who[term[happens]], day[happens]))
    channel = np.repeat(np.arange(len(events), dtype=np.uint8), [len(who) for who, _ in events])
    who, day = (np.concatenate(column) for column in zip(*events, strict=True))
    return event_log(ids, who, day, channel=named((INCOME, *CHANNELS), channel))


def _payments(people: People, terms: Terms, covered: Ints) -> tuple[Ints, Ints]:
    """Who paid, and when: on a term's first day, and then every 30 days for instalments."""
    count = np.where(people.monthly[terms.who], np.minimum(12, (covered + 29) // 30), 1)
    term = np.repeat(np.arange(len(count)), count)
    instalment = np.arange(len(term)) - offsets_of(count)[term]
    return terms.who[term], (terms.start[term] + 30 * instalment).astype(np.int32)
