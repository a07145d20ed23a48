from dataclasses import replace

import jax
import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import logit
from support import DAY_0, random_log, tidy_log, training

from churncast.core.curves import between
from churncast.core.examples import Pairs
from churncast.core.records import Records
from churncast.features.gaps import gaps_after_visits
from churncast.features.rfm import Rfm
from churncast.metrics.binary import log_loss
from churncast.models.sequence.training import apply
from churncast.models.survival.clock import Clock
from churncast.models.survival.gap_network import Asymmetric, GapNetwork, Likelihood, NextGap, RowLoss
from churncast.models.survival.recurrent import RecurrentSurvival, forecast_after_silence, windows
from churncast.simulate.paper import oracle, paper

DAYS, COMPLETE, ALL = np.array([4.0, 10, 6, 20]), np.array([True, True, True, False]), np.ones(4, bool)
CLOCK = Clock((10, 20, 30), 30)
SMALL = RecurrentSurvival(units=8, steps=4, updates=300)


def gap(rate=0.1, cure=0.0, shape=1.0):
    return NextGap(np.array([rate]), np.array([shape]), logit([cure]))


def forecast_for_all(model, data):
    everyone = Pairs.on(np.arange(len(data.records)), data.records.as_of)
    return model.fit(data).predict(data.records, everyone, data.base)


@pytest.mark.parametrize(
    ("cure", "expected"),
    [
        (0.0, (0.135335, 0.232544, 0.049787, 0, 10.907755, 10.756505)),
        (0.15, (0.265035, 0.197663, 0.587572, 0.565963, 10.723205, 10.571956)),
    ],
)
def test_worked_example(cure, expected):
    fresh, silent = (forecast_after_silence(gap(cure=cure), np.array([days]), CLOCK) for days in (0, 20))
    with jax.enable_x64():
        losses = [float(Likelihood(whole)(gap(cure=cure), DAYS, COMPLETE, ALL).sum()) for whole in (False, True)]
    at_silence, gone = silent.extras["survival_at_silence"][0], 1 - silent.extras["p_alive"][0]
    found = at_silence, between(fresh.survival)[0, 0], silent.churn[0], gone, *losses
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("whole_days", "expected"), [(False, 0.075), (True, 0.077962)])
def test_the_best_constant_rate(whole_days, expected):
    with jax.enable_x64():
        loss = jax.jit(lambda rate: Likelihood(whole_days)(gap()._replace(rate=rate), DAYS, COMPLETE, ALL).sum())
        best = minimize_scalar(lambda rate: float(loss(rate)), bounds=(0.01, 1), options={"xatol": 1e-8})
    assert best.x == pytest.approx(expected, abs=1e-6)


def test_the_asymmetric_loss():
    loss = Asymmetric((), (0.75,), mean_gap=5.0)
    assert loss(gap(), DAYS, COMPLETE, ALL).mean() == pytest.approx(43.777778)
    assert loss(gap(), DAYS, ~ALL, ALL)[0] == pytest.approx(0.25 * (10 - 4 - 5) ** 2)
    days = np.arange(1.0, 101)
    assert Asymmetric.of(days, days <= 45).shares == (1, 1, 1, 1, 0.5, 0, 0, 0, 0, 0)


@pytest.mark.parametrize("shape", [0.3, 1.0, 6.0])
def test_the_chances_of_each_day_are_the_steps_of_the_forecast_curve(shape):
    days, weibull = np.arange(1, 31), gap(cure=0.2, shape=shape)
    curve = forecast_after_silence(weibull, np.zeros(1), Clock(tuple(days), 30)).survival[0]
    chances = np.exp(-Likelihood(whole_days=True)(weibull, days * 1.0, days > 0, days > 0))
    assert chances == pytest.approx(-np.diff(curve, prepend=1), abs=1e-6)


def test_only_a_cure_fraction_lets_a_long_silence_raise_the_forecast():
    def churn(cure):
        return [forecast_after_silence(gap(cure=cure), np.array([days]), CLOCK).churn[0] for days in (0, 20, 50_000)]

    assert churn(0.0) == pytest.approx([np.exp(-3)] * 3)
    assert churn(0.15) == pytest.approx([0.192319, 0.587572, 1], abs=1e-6)


def test_every_gap_is_a_target_once_and_no_censored_gap_is_an_input():
    data = training(random_log())
    runs, _ = windows(data, steps=4, most=10**6)
    targets = zip(runs.days[runs.counted], runs.complete[runs.counted], strict=True)
    assert sorted(targets) == sorted(zip(*gaps_after_visits(data.records), strict=True))
    assert (runs.complete[:, :-1] == (runs.days[:, :-1] > 0)).all()
    assert len(windows(data, steps=4, most=90)[1]) == 90


@pytest.mark.parametrize("cell", ["rnn", "lstm", "gru"])
def test_a_gap_is_forecast_from_earlier_gaps_alone_and_padding_changes_nothing(cell):
    network = GapNetwork(cell, "softplus", cure=True, weibull=True)
    weights, loss = network.new_weights(8, 0.1, np.random.default_rng(0)), Likelihood(whole_days=True)
    earlier = np.array([[0, 0, 0, 0, 0], [0, 0, 0, 0, 4], [0, 0, 0, 4, 10], [0, 0, 4, 10, 6]], np.float32)
    one_by_one = loss(apply(network, weights, earlier)[0], DAYS, COMPLETE, ALL).sum()
    (together,) = apply(RowLoss(network, loss), weights, DAYS[None], COMPLETE[None], ALL[None])
    assert together == pytest.approx(float(one_by_one))


def test_frequent_buyers_get_their_true_rate_only_from_whole_days_and_softplus():
    visits = zip(*np.nonzero(np.random.default_rng(0).random((200, 60)) < 1 - np.exp(-1.5)), strict=True)
    data = training(tidy_log([(str(who), int(day)) for who, day in visits]), days=60)
    plain = replace(SMALL, cure=False, weibull=False)
    assert forecast_for_all(plain, data).extras["rate"].mean() == pytest.approx(1.5, abs=0.1)
    as_published = forecast_for_all(replace(plain, link="sigmoid", loss="density"), data).extras
    assert as_published["rate"].mean() == pytest.approx(1 - np.exp(-1.5), abs=0.03)
    assert (as_published["cure_fraction"] == 0).all()


def test_the_shape_finds_a_rhythm():
    rng = np.random.default_rng(0)
    visits = rng.integers(27, 34, (300, 9)).cumsum(axis=1) - rng.integers(0, 28, (300, 1))
    data = training(tidy_log([(str(who), int(day)) for who, days in enumerate(visits) for day in days]), horizon=10)
    forecast = forecast_for_all(SMALL, data)
    silent = 239 - np.where(visits < 240, visits, 0).max(axis=1)[data.records.ids.text.cast(int).to_numpy()]
    assert forecast.churn[silent < 10].min() > 0.9
    assert forecast.churn[silent > 25].max() < 0.1


def test_the_asymmetric_loss_learns_who_buys_often():
    data = training(tidy_log([(str(who), day) for who in range(100) for day in range(who, 240, (3, 12)[who % 2])]))
    rate = forecast_for_all(replace(SMALL, loss="asymmetric"), data).extras["rate"]
    assert 1 / rate == pytest.approx(np.where(data.records.ids.text.cast(int) % 2, 12, 3), rel=0.2)


def test_it_comes_near_the_oracle_and_does_not_beat_it():
    log = paper(20_000).table.rename({"customer_id": "id", "date": "day"})
    data, records = training(log, days=120), Records.of_log(log, DAY_0 + 150)
    test = data.task.label(records, Pairs.on(np.arange(len(records)), DAY_0 + 120))
    test = test[test.active]
    churn = SMALL.fit(data).predict(data.records, test, data.base).churn
    best = oracle(*Rfm().compute(data.records, test, data.base).T, 30)
    assert -0.002 < log_loss(test.churned, churn) - log_loss(test.churned, best) < 0.005
