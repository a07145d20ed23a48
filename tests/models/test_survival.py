"""Kaplan–Meier, Cox and the parametric families."""

import tracemalloc

import lifelines
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import logit
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv
from support import DAY_0, random_log, tidy_log, training

from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Features
from churncast.core.model import Training
from churncast.metrics.binary import log_loss
from churncast.metrics.kaplan_meier import Steps
from churncast.models.registry import model_class
from churncast.models.survival.clock import Clock
from churncast.models.survival.cox import Cox, PartialLikelihood
from churncast.models.survival.families import FAMILIES
from churncast.models.survival.kaplan_meier import FittedKaplanMeier, KaplanMeier
from churncast.models.survival.parametric import CensoredLikelihood, Exponential
from churncast.models.survival.regression import variances
from churncast.read.labelled import records_of_table
from churncast.tasks.labelled import Labelled

TIME = np.array([2.0, 3, 3, 5, 6, 8, 9, 12])
EVENT = np.array([1, 1, 0, 1, 0, 1, 1, 0], bool)
X = np.array([[1.0, 0, 1, 1, 0, 0, 1, 0]]).T
REGRESSIONS = ["cox", *FAMILIES]


def waits(rows=400, seed=0, tied=True):
    """Weibull waits with shape 1.5, whose hazard doubles with the first of three covariates."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 3))
    wait, followed = 10 * rng.weibull(1.5, rows) * 2 ** (-x[:, 0] / 1.5), rng.uniform(0, 30, rows)
    time = np.minimum(wait, followed)
    return x, np.ceil(time) if tied else time, wait <= followed


def frame(x, time, event):
    return pd.DataFrame(x, columns=list("abc")).assign(time=time, event=event)


def table(x, time, event):
    """What a model is fitted on, for a table with durations and one constant column."""
    rows = pl.DataFrame({"id": [str(row) for row in range(len(x))], "label": event * 1.0, "duration": time})
    values = pl.DataFrame(x, schema=list("abc")).with_columns(same=1.0).to_struct()
    records = records_of_table(rows.with_columns(values=values), DAY_0)
    return Training(records, Labelled().learn(records), Base.of(records))


def forecast_for_all(fitted, data):
    return fitted.predict(data.records, Pairs.on(np.arange(len(data.records)), data.records.as_of), data.base)


def test_kaplan_meier_conditions_on_the_silence_so_far():
    fitted = FittedKaplanMeier(Features(()), Steps.of(TIME, EVENT), Clock((5,), 5))
    forecast = fitted.forecast(np.array([[3.0]]))
    assert (forecast.churn[0], forecast.extras["survival_at_silence"][0]) == pytest.approx((0.533333, 0.75), abs=1e-6)


def test_a_silence_longer_than_every_gap_is_certain_churn():
    fitted = KaplanMeier().fit(training(tidy_log([("a", 0), ("a", 4), ("a", 9)]), days=10))
    assert fitted.forecast(np.array([[0.0], [50.0]])).churn.tolist() == [0, 1]


def test_cox_worked_example():
    likelihood = PartialLikelihood(X, TIME, EVENT)
    beta, value, _ = likelihood.maximise(0)
    survival = likelihood.baseline(beta).at(7) ** np.exp([0, *beta])
    assert (*beta, value, *survival) == pytest.approx((0.689111, -7.138857, 0.721093, 0.521347), abs=1e-6)
    assert PartialLikelihood(X, TIME, EVENT | (TIME == 3)).maximise(0).point == pytest.approx([0.989646], abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_cox_agrees_with_both_peers_on_tied_times(seed):
    x, time, event = waits(seed=seed)
    likelihood = PartialLikelihood(x, time, event)
    beta, value, covariance = likelihood.maximise(0)
    peer = lifelines.CoxPHFitter().fit(frame(x, time, event), "time", "event")
    assert beta == pytest.approx(peer.params_.to_numpy(), abs=1e-4)
    assert value == pytest.approx(peer.log_likelihood_)
    assert covariance == pytest.approx(peer.variance_matrix_.to_numpy(), abs=1e-6)
    other = CoxPHSurvivalAnalysis(ties="efron").fit(x, Surv.from_arrays(event, time))
    assert beta == pytest.approx(other.coef_, abs=1e-6)
    assert likelihood.baseline(beta).at(other.unique_times_) == pytest.approx(other.baseline_survival_.y, abs=1e-6)


def test_the_cox_sandwich_agrees_with_lifelines():
    x, time, event = waits(rows=100, tied=False)
    likelihood = PartialLikelihood(x, time, event)
    beta, _, covariance = likelihood.maximise(0)
    peer = lifelines.CoxPHFitter().fit(frame(x, time, event), "time", "event", robust=True)
    errors = np.linalg.norm(likelihood.scores(beta) @ covariance, axis=0)
    assert errors == pytest.approx(peer.standard_errors_.to_numpy(), rel=1e-3)


@pytest.mark.parametrize("kind", [PartialLikelihood, lambda *rows: CensoredLikelihood(FAMILIES["weibull"], *rows)])
def test_repeating_a_customers_rows_does_not_narrow_the_intervals(kind):
    def variance(copies):
        who = np.tile(np.arange(400), copies)
        likelihood = kind(*(column[who] for column in waits()))
        peak = likelihood.maximise(0)
        return variances(peak.covariance, 0, likelihood.scores(peak.point), who)[:3]

    assert variance(10) == pytest.approx(variance(1), rel=0.3)


def test_cox_memory_does_not_grow_with_the_number_of_event_times():
    x, time, event = waits(rows=20_000, tied=False)
    tracemalloc.start()
    likelihood = PartialLikelihood(x, time, event)
    likelihood.baseline(likelihood.maximise(0).point)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * x.nbytes


@pytest.mark.parametrize(
    ("name", "scale", "shape", "expected"),
    [
        ("exponential", 10, 0, (0.367879, 0.036788, 0.606531)),
        ("weibull", 10, np.log(1.5), (0.367879, 0.055182, 0.432957)),
        ("lognormal", np.exp(2), np.log(0.8), (0.352629, 0.046425, 0.533312)),
        ("loglogistic", 8, np.log(2), (0.390244, 0.047591, 0.567474)),
        ("gamma", 5, np.log(2), (0.406006, 0.054134, 0.490506)),
        ("exp-logarithmic", 10, logit(0.5), (0.293252, 0.032518, 0.581963)),
    ],
)
def test_worked_values_of_each_family(name, scale, shape, expected):
    w = np.log(np.array([10, 15, 1e6]) / scale)
    log_survival = FAMILIES[name].log_survival(w, shape)
    density = np.exp(FAMILIES[name].log_density(w, shape)[0]) / 10
    found = np.exp(log_survival[0]), density, np.exp(log_survival[1] - log_survival[0])
    assert found == pytest.approx(expected, abs=1e-6)
    assert -np.inf < log_survival[2] < -20


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("weibull", lifelines.WeibullAFTFitter),
        ("lognormal", lifelines.LogNormalAFTFitter),
        ("loglogistic", lifelines.LogLogisticAFTFitter),
    ],
)
def test_parametric_fits_agree_with_lifelines(name, peer):
    point, value, covariance = CensoredLikelihood(FAMILIES[name], *waits()).maximise(0)
    expected = peer().fit(frame(*waits()), "time", "event")
    assert point == pytest.approx(expected.params_.to_numpy(), abs=1e-3)
    assert value == pytest.approx(expected.log_likelihood_, abs=1e-3)
    assert np.sqrt(np.diag(covariance)) == pytest.approx(expected.standard_errors_.to_numpy(), rel=1e-2)


@pytest.mark.parametrize("name", ["exponential", "gamma", "exp-logarithmic"])
def test_scipy_finds_no_better_fit(name):
    likelihood = CensoredLikelihood(FAMILIES[name], *waits())
    peak = likelihood.maximise(0)
    other = minimize(lambda point: -likelihood(point)[0], [0, 0, 0, 2, 0], method="L-BFGS-B", bounds=[(-6, 6)] * 5)
    assert peak.log_likelihood > -other.fun - 0.2  # the prior stops a shape that would grow for ever


def test_aic_picks_the_family_that_made_the_waits():
    data = table(*waits(rows=4000, tied=False))
    fits = {
        name: dict(model_class(name, "table+duration")().fit(data).tables()["Parameters"].rows()) for name in FAMILIES
    }
    assert min(fits, key=lambda name: fits[name]["AIC"]) == "weibull"
    assert fits["weibull"]["shape k"] == pytest.approx(1.5, abs=0.06)


def test_hazard_ratios_cover_the_truth_and_skip_a_constant_column():
    x, time, event = waits(rows=2000, tied=False)
    ratios = Cox().fit(table(x, time, event)).tables()["Hazard ratios for leaving"]
    feature, _, low, high = ratios.row(0)
    assert feature == "a"
    assert 1.7 < low < 2 < high < 2.3
    assert "same" not in ratios["feature"]


@pytest.mark.parametrize("name", ["kaplan-meier", "cox", "weibull"])
def test_churn_in_a_table_is_the_chance_of_leaving_while_followed(name):
    x, time, event = waits(rows=3000)
    data = table(x, time, event)
    forecast = forecast_for_all(model_class(name, "table+duration")().fit(data), data)
    assert forecast.churn.mean() == pytest.approx(event.mean(), abs=0.03)


@pytest.mark.parametrize("name", ["cox", "weibull"])
def test_churn_stays_calibrated_where_risky_customers_are_followed_for_less_long(name):
    x, time, event = waits(rows=3000)
    followed = np.where(x[:, 0] > 0, 3, 30)
    time, event = np.minimum(time, followed), event & (time <= followed)
    data = table(x, time, event)
    forecast = forecast_for_all(model_class(name, "table+duration")().fit(data), data)
    assert forecast.churn.mean() == pytest.approx(event.mean(), abs=0.01)
    assert log_loss(data.records.labels.churned, forecast.churn) <= log_loss(event, np.full(3000, event.mean()))


@pytest.mark.parametrize("name", REGRESSIONS)
@pytest.mark.parametrize(
    ("time", "event"),
    [(TIME - 2, EVENT), (TIME, TIME < 0), (TIME, TIME > 0), (np.full(8, 5.0), EVENT)],
    ids=["a duration of 0", "nobody left", "everyone left", "one duration"],
)
def test_degenerate_tables_give_finite_forecasts(name, time, event):
    data = table(waits(rows=8)[0], time, event)
    forecast = forecast_for_all(model_class(name, "table+duration")().fit(data), data)
    assert np.isfinite(forecast.survival).all()
    assert forecast.churn.mean() == pytest.approx(event.mean(), abs=0.11)


def test_whole_days_do_not_slow_the_exponential_rate():
    rng = np.random.default_rng(0)
    visits = zip(*np.nonzero(rng.random((300, 100)) < 1 - np.exp(-0.5)), strict=True)
    data = training(tidy_log([(str(who), int(day)) for who, day in visits]), days=100)
    assert 1 / forecast_for_all(Exponential().fit(data), data).extras["scale"].mean() == pytest.approx(0.5, abs=0.03)


def test_a_long_silence_lowers_the_hazard_of_coming_back():
    ratios = Cox().fit(training(random_log())).tables()["Hazard ratios for coming back"]
    assert ratios.filter(feature="days_silent")["high"].item() < 1
