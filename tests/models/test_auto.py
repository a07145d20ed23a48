"""The parts of the default model for logs."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from support import DAY_0, logs, random_log, training

from churncast.core.examples import Pairs
from churncast.core.records import Records
from churncast.models.auto.ensemble import student
from churncast.models.auto.lesson import Lesson, choose_examples
from churncast.models.auto.level import Level
from churncast.models.auto.model import Auto
from churncast.models.auto.network import Network
from churncast.models.auto.returns import returns_by_day
from churncast.models.nbd.beta_geometric import MbgNbd

QUICK = Auto(networks=1, examples=20_000)


def steady_buyers(rates, customers=1500):
    """Everyone buys on each day with that day's chance."""
    who, day = np.nonzero(np.random.default_rng(0).random((customers, len(rates))) < rates)
    return pl.DataFrame({"id": who.astype(str), "day": DAY_0 + day}).cast({"day": pl.Date})


def today(data):
    return Pairs.on(data.task.at_risk(data.records, data.records.as_of), data.records.as_of)


@given(logs(60, min_size=10))
def test_returns_agree_with_a_life_table_counted_day_by_day(log):
    records, horizon = Records.of_log(log, DAY_0 + 60), 10
    waits = []  # the cell, the day, and whether the customer came
    for days in np.split(records.log.visits.day - DAY_0, records.log.visits.offsets[1:-1]):
        for day in range(days.min(initial=60) + 1, 60):
            past = days[days < day]
            gaps = np.diff(past[-4:])
            pace = int(np.clip(np.log2(gaps.mean() / horizon) + 5, 0, 6)) if len(gaps) else None
            waits.append(((int(np.log2(day - past[-1])), pace), day, day in days))
    waiting, back = Counter(cell for cell, _, _ in waits), Counter(cell for cell, _, came in waits if came)
    expected = np.zeros((2, 60))
    for cell, day, came in waits:
        rate = back[cell] / waiting[cell]
        expected[:, day] += np.exp(-rate * horizon) * np.array([came, rate])
    np.testing.assert_allclose(returns_by_day(records.log, DAY_0, horizon), expected, atol=1e-9)


@pytest.mark.parametrize(("length", "days", "share"), [(365, 1060, 0.7), (42, 400, 0.4)], ids=["twice", "nine times"])
def test_the_level_foresees_a_peak_that_has_come_before(length, days, share):
    """The fortnight after the as-of date is twice as busy, as it was in each earlier round. Two rounds prove less."""
    peak = (np.arange(days) - days) % length < 14
    data = training(steady_buyers(0.04 * (1 + peak)), days, horizon=14)
    truth = 0.92**14

    def miss(model):
        return abs(model.fit(data).predict(data.records, today(data), data.base).churn.mean() - truth)

    assert miss(QUICK) < share * miss(replace(QUICK, level=False))


def test_the_level_of_a_steady_business_is_flat():
    ratios = Level.of(training(steady_buyers(np.full(800, 0.04)), 800)).ratios
    assert np.abs(ratios - 1).max() < 0.05


def test_a_level_is_the_mean_over_each_interval_and_ordinary_outside_its_dates():
    data, level = training(random_log(5)), Level((2, 6), DAY_0, 3, np.array([2, 0.5], np.float32))
    found = level.compute(data.records, Pairs.on([0, 0, 0], DAY_0 + np.array([0, 4, 100])), data.base)
    np.testing.assert_allclose(np.exp(found), [[2, 3.5 / 4], [0.5, 1], [1, 1]], rtol=1e-6)


def test_the_same_date_of_earlier_years_is_learned_from():
    data = training(steady_buyers(np.full(800, 0.04), 100), 800)
    ages = (data.records.as_of - choose_examples(data, 1000, same).day for same in (True, False))
    assert [np.isin(age, [365, 730]).mean() > 0.1 for age in ages] == [True, False]


def test_the_gradient_is_that_of_the_loss():
    data, rng = training(random_log()), np.random.default_rng(0)
    examples, intervals = data.examples(200, partial=True), len(data.task.curve_days)
    lesson = Lesson.of(data, examples, rng.normal(size=(200, 3)), rng.normal(-2, 1, (200, intervals)))
    lesson, rows = replace(lesson, weight=np.full(200, 1 / 200)), np.arange(200)
    layers, nudges = ([rng.normal(0, 0.3, shape) for shape in [(4, 5), (6, intervals)]] for _ in range(2))

    def loss(step):
        moved = Network(tuple(layer + step * nudge for layer, nudge in zip(layers, nudges, strict=True)))
        return lesson.loss(rows, moved(lesson.x))

    network = Network(tuple(layers))
    values = network.activations(lesson.x)
    gradients = network.gradients(values, lesson.slope(rows, values[-1]))
    slope = sum(np.sum(gradient * nudge) for gradient, nudge in zip(gradients, nudges, strict=True))
    assert slope == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6, rel=1e-2)


def test_the_student_gives_the_mean_of_its_teachers():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((5000, 6), np.float32)
    networks = [Network(tuple(rng.standard_normal(each, np.float32) / 3 for each in [(7, 8), (9, 2)])) for _ in "abc"]
    mean = np.mean([network(x) for network in networks], axis=0)
    assert np.std(student(networks, x, (32, 16), 600, seed=0)(x) - mean) < 0.15 * mean.std(axis=0).min()


def test_with_little_history_it_leans_on_the_probabilistic_model_and_says_so():
    data = training(random_log(60, 35), days=35)
    fitted = QUICK.fit(data)
    ours, theirs = (each.predict(data.records, today(data), data.base) for each in (fitted, MbgNbd().fit(data)))
    assert "MBG/NBD" in fitted.notes()[0]
    assert np.abs(ours.churn - theirs.churn).mean() < 0.05
    unseen = [each.survival[:, -1] / each.survival[:, -2] for each in (ours, theirs)]  # days 60 to 90
    np.testing.assert_allclose(*unseen, atol=2e-3)
    assert not QUICK.fit(training(random_log(1200))).notes()
