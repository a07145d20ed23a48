from dataclasses import astuple, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import lifetimes
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import approx_fprime
from support import random_log, training

from churncast.core.examples import Pairs
from churncast.models.nbd import beta_geometric, pareto
from churncast.models.nbd.beta_geometric import BetaGeometric, BgNbd, MbgNbd
from churncast.models.nbd.buying import Customers, histories
from churncast.models.nbd.pareto import Pareto, ParetoNbd

BG = BetaGeometric(0.243, 4.414, 0.793, 2.426, modified=False)
MBG = BetaGeometric(0.525, 6.183, 0.891, 1.614, modified=True)
PARETO = Pareto(0.553, 10.578, 0.606, 11.669)
MODELS = [BgNbd(), MbgNbd(), ParetoNbd()]


def columns(*rows):
    return tuple(np.array(rows, float).T)


def slopes(buying, customers, point=None):
    point = np.array(astuple(buying)[:4]) if point is None else point
    if isinstance(buying, Pareto):
        return pareto.likelihood(Customers.of(*customers), point)
    return beta_geometric.likelihood(Customers.of(*customers), buying.modified, point)


@pytest.fixture(scope="module")
def cdnow():
    """Fader and Hardie's sample in weeks, as lifetimes ships it."""
    sample = pl.read_csv(Path(lifetimes.__file__).parent / "datasets" / "cdnow_customers_summary.csv")
    return columns(*sample.select("frequency", "recency", "T").rows())


@pytest.mark.parametrize(
    ("model", "published", "log_likelihood"),
    [(BgNbd(), BG, -9582.43), (MbgNbd(), MBG, -9582.13), (ParetoNbd(), PARETO, -9594.97)],
)
def test_the_published_fits_to_cdnow(cdnow, model, published, log_likelihood):
    found = model.estimate(*cdnow)
    assert astuple(found)[:4] == pytest.approx(astuple(published)[:4], rel=0.005)
    assert slopes(found, cdnow)[0] == pytest.approx(log_likelihood, abs=0.1)


@pytest.mark.parametrize(
    ("buying", "customer", "days", "expected"),
    [
        (BG, (2, 30.43, 38.86), 39, (-9.458606, 0.726579, 0.445373)),
        (BG, (0, 0, 38.86), 39, (-0.554713, 1, 0.855449)),
        (BG, (300, 38, 38.86), 4, (275.327967, 0.478396, 0.521604)),
        (MBG, (2, 30.43, 38.86), 39, (-9.485551, 0.706202, 0.440006)),
        (MBG, (0, 0, 38.86), 39, (-0.539837, 0.389735, 0.891171)),
        (MBG, (300, 38, 38.86), 4, (264.330513, 0.507797, 0.492203)),
        (PARETO, (2, 30.43, 38.86), 39, (-9.554283, 0.869168, 0.408063)),
        (PARETO, (0, 0, 38.86), 39, (-0.521046, 0.295287, 0.930715)),
        (PARETO, (300, 38, 38.86), 4, (240.251020, 0.721317, 0.280104)),
        (Pareto(0.5, 30, 0.7, 2), (300, 38, 39), 4, (138.994591, 0.758724, 0.244232)),
    ],
)
def test_worked_likelihood_chance_of_being_alive_and_chance_of_silence(buying, customer, days, expected):
    one = columns(customer)
    found = slopes(buying, one)[0], buying.p_alive(*one)[0], buying.curves(*one, [days])[0, 0]
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("buying", [BG, MBG, PARETO])
def test_derivatives_match_differences(cdnow, buying):
    at, point = partial(slopes, buying, [column[:200] for column in cdnow]), np.array([0.7, 9.0, 1.3, 4.0])
    _, gradient, hessian = at(point)
    assert gradient == pytest.approx(approx_fprime(point, lambda p: at(p)[0], 1e-6), abs=1e-3)
    assert hessian == pytest.approx(approx_fprime(point, lambda p: at(p)[1], 1e-6), abs=1e-2)


@pytest.mark.parametrize(
    ("buying", "peer", "names"),
    [
        (BG, lifetimes.BetaGeoFitter, "r alpha a b"),
        (MBG, lifetimes.ModifiedBetaGeoFitter, "r alpha a b"),
        (PARETO, lifetimes.ParetoNBDFitter, "r alpha s beta"),
    ],
)
def test_forecasts_agree_with_lifetimes(cdnow, buying, peer, names):
    fitter = peer()
    fitter.params_ = dict(zip(names.split(), astuple(buying), strict=False))
    alive = buying.p_alive(*cdnow)
    assert alive == pytest.approx(fitter.conditional_probability_alive(*cdnow), rel=1e-6)
    purchases = alive * buying.purchases_if_alive(cdnow[0], cdnow[2], 39)
    assert purchases == pytest.approx(fitter.conditional_expected_number_of_purchases_up_to_time(39, *cdnow), rel=1e-4)


def test_expected_purchases_hold_where_the_closed_forms_divide_by_zero_or_overflow():
    repeats, age = columns((0, 10), (5000, 5000))
    for singular, near in (
        (replace(MBG, a=1.0), replace(MBG, a=1.00001)),
        (Pareto(1, 9, 1, 9), Pareto(1, 9, 1.00001, 9)),
    ):
        found = singular.purchases_if_alive(repeats, age, 3000)
        assert found == pytest.approx(near.purchases_if_alive(repeats, age, 3000), rel=1e-3)
        assert found[1] == pytest.approx(5000 * np.log(8 / 5), rel=0.01)


@given(st.tuples(*[st.floats(-3, 8).map(np.exp)] * 4), st.sampled_from([0, 1, 7, 300]), st.integers(1, 3000))
def test_the_pareto_quadrature_is_accurate_for_any_parameters(point, repeats, days):
    r, alpha, s, beta = point

    def lasts(u, extra=0):
        return ((alpha + repeats) / (alpha + repeats + u)) ** (r + repeats) * (1 + u / (beta + repeats)) ** -(s + extra)

    cuts = np.append(0, np.geomspace(1e-6, days, 30))
    quits = sum(quad(lasts, *ends, args=(1,))[0] for ends in pairwise(cuts)) * s / (beta + repeats)
    found = Pareto(*point).curves(*columns((repeats, repeats, repeats)), [days])[0, 0]
    assert found == pytest.approx(lasts(days) + quits, rel=1e-5)


def simulated(customers, days, rate, quit_chance, seed=0):
    """Histories in whole days, of customers who can quit after any purchase."""
    rng = np.random.default_rng(seed)
    buys = rng.random((customers, days)) < rng.gamma(4, rate / 4, (customers, 1))
    buys &= buys.cumsum(axis=1) < rng.geometric(quit_chance, (customers, 1))
    return buys.sum(axis=1) * 1.0, (buys * np.arange(1.0, days + 1)).max(axis=1), np.full(customers, float(days))


HARD = {
    "250 and more purchases": simulated(300, 2000, 0.5, 0.001),
    "80% one-time buyers": simulated(2000, 365, 0.02, 0.8),
    "77 days": simulated(1000, 77, 0.03, 0.2),
    "forty customers": simulated(40, 200, 0.05, 0.2),
    "one customer": columns((3, 40, 45)),
    "nobody repeats": columns(*[(0, 0, age) for age in range(50)]),
    "everyone daily": columns(*[(99, 99, 99)] * 50),
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("case", HARD)
def test_hard_fits_converge(model, case):
    found = model.estimate(*HARD[case])
    point = np.array(astuple(found)[:4])
    assert np.abs(point * slopes(found, HARD[case])[1]).max() < 0.2  # no more than the prior's pull
    curves = found.curves(*(column.astype(np.float32) for column in HARD[case]), [1, 30, 365])
    assert ((curves >= 0) & (curves <= 1 + 1e-6)).all()
    assert (np.diff(curves) <= 1e-6).all()


@pytest.mark.parametrize("model", MODELS)
def test_a_forecast_is_the_chance_of_silence_and_not_of_having_quit(model):
    data = training(random_log())
    fitted = model.fit(data)
    x = data.matrix(fitted.features, Pairs.on(np.arange(len(data.records)), data.records.as_of))
    forecast, (repeats, last, age) = fitted.forecast(x), histories(x.astype(float))
    assert forecast.churn == pytest.approx(fitted.buying.curves(repeats, last, age, [30])[:, 0], abs=1e-5)
    assert fitted.churn(x) == pytest.approx(forecast.churn, abs=1e-6)
    assert forecast.churn.mean() > 1 - forecast.extras["p_alive"].mean() + 0.05
    since_last_purchase = fitted.buying.silence(repeats, last, last, age - last + 30)
    assert forecast.churn * forecast.extras["survival_at_silence"] == pytest.approx(since_last_purchase, abs=1e-5)
