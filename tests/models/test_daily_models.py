from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from support import DAY_0, random_log, tidy_log, training

from churncast.core.base import Base
from churncast.core.days import to_day
from churncast.core.errors import InputError
from churncast.core.examples import Pairs
from churncast.core.features import Features
from churncast.core.model import Training
from churncast.features.daily import DailySeries
from churncast.metrics.binary import auc
from churncast.models.settings import build_model
from churncast.models.tabular.forest import FittedForest
from churncast.options import Options
from churncast.read.records import read_records
from churncast.simulate.insurer import insurer
from churncast.tasks.choose import choose_task

SMALL = {
    **{name: {} for name in ["logistic", "rfm-logistic", "stats-logistic"]},
    **{name: {"trees": 10} for name in ["forest", "rfm-forest", "stats-forest"]},
    **{name: {"units": 60} for name in ["elm", "celm"]},
    **{name: {"units": 8, "epochs": 5, "rate": 0.01} for name in ["rnn", "lstm", "gru", "attention-lstm"]},
}


@cache
def warned(seed):
    """Regular buyers, most of whom quit some day, with a complaint on each of their last three visits."""
    rng, rows = np.random.default_rng(seed), []
    for customer in range(200):
        days = np.flatnonzero(rng.random(rng.integers(40, 280)) < 0.3).tolist()
        rows += [(f"c{customer}", day, 10.0, "order") for day in days]
        rows += [(f"c{customer}", day, 0.0, "complaint") for day in days[-3:]]
        rows += [(f"c{customer}", day, 0.0, "mail") for day in days if rng.random() < 0.2]
    return training(tidy_log(rows))


@cache
def fit(name, **settings):
    return build_model(name, "activity", {"examples": 3000, **SMALL[name], **settings}).fit(warned(0))


def unseen(fitted):
    """Features and outcomes of other customers who came in the last few days, so that silence tells little."""
    data = warned(1)
    examples = data.examples(6000)
    visits = data.records.log.visits
    examples = examples[examples.day - visits.day[visits.ends(examples.who, examples.day) - 1] <= 3]
    return data.matrix(fitted.features, examples), examples.churned


@pytest.mark.parametrize("name", SMALL)
def test_learns_a_warning_in_one_channel(name):
    fitted = fit(name)
    x, y = unseen(fitted)
    forecast = fitted.forecast(x)
    assert auc(y, forecast.churn) > 0.9
    assert forecast.survival is None
    assert len(fitted.represent(x)) == len(x)


def test_representations_are_the_hidden_layer_or_last_state():
    for name, width in ("celm", 60), ("gru", 8), ("rfm-forest", 36):
        assert fit(name).represent(unseen(fit(name))[0][:5]).shape == (5, width)


def test_attention_is_a_weight_for_each_day_oldest_first():
    fitted = fit("attention-lstm")
    x, _ = unseen(fitted)
    attention = fitted.forecast(x).extras["attention"]
    assert attention.shape == (len(x), 30)
    np.testing.assert_allclose(attention.sum(axis=1), 1, rtol=1e-5)
    x[:, fitted.features.names.index("complaint, day 30")] += 1
    change = fitted.forecast(x).extras["attention"] / attention
    np.testing.assert_allclose(change[:, 0], change[:, 28], rtol=1e-4)
    assert not np.allclose(change[:, 0], change[:, 29], rtol=1e-2)


@pytest.mark.parametrize("name", ["rfm-logistic", "rnn"])
def test_selection_keeps_the_warning_and_says_so(name):
    fitted = fit(name, select="bgeo", window=9, examples=1500)
    kept, offered = fitted.tables()["Features kept"]["feature"].to_list(), Features(fitted.features.blocks).names
    assert len(kept) < len(offered) and any(feature.startswith("complaint") for feature in kept)
    assert f"kept {len(kept)} of {len(offered)}" in fitted.notes()[0]
    x, y = unseen(fitted)
    assert auc(y, fitted.churn(x)) > 0.9


def test_a_forest_as_arrays_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 9, (900, 3)).astype(np.float32)
    y = (x.sum(axis=1) + rng.normal(0, 3, 900) > 12) * 1.0
    trees = RandomForestRegressor(5, max_depth=6, random_state=0).fit(x, y).estimators_
    forest = FittedForest.of(Features((DailySeries(("a",), 3),)), [tree.tree_ for tree in trees], 0.3)
    x = rng.integers(0, 18, (150, 3)).astype(np.float32) / 2  # some values fall on a threshold
    sizes = np.array([tree.tree_.weighted_n_node_samples[tree.apply(x)] for tree in trees])
    expected = (np.array([tree.predict(x) for tree in trees]) * sizes + 0.3) / (sizes + 1)
    np.testing.assert_allclose(forest.churn(x), expected.mean(axis=0), rtol=1e-6)
    for damage in {"column": forest.column + 1}, {"children": forest.children[::-1]}, {"rate": forest.rate[1:]}:
        with pytest.raises(ValueError, match="not a forest"):
            replace(forest, **damage)


@pytest.mark.parametrize("learner", ["stats-forest", "celm"])
def test_a_monthly_score_stands_until_the_next_first(learner):
    data = training(random_log())
    fitted = build_model("monthly", "activity", {"learner": learner}).fit(data)
    july, august = DAY_0 + 181, DAY_0 + 212
    who = data.task.at_risk(data.records, august - 1)
    known = np.isin(who, data.task.at_risk(data.records, july))

    def scores(day, records=data.records):
        return fitted.predict(records, Pairs.on(who, day), data.base).churn

    np.testing.assert_array_equal(scores(august - 1), scores(july, data.records.until(july)))
    assert set(scores(august - 1)[~known]) == {np.float32(fitted.rate)}
    assert (scores(august) != scores(july)).mean() > 0.5


@pytest.mark.parametrize("name", ["rfm-logistic", "monthly"])
def test_renewals_with_activity(name):
    made = insurer(500, 0)
    options = Options(
        cover_start="cover_start", cover_end="cover_end", activity=made.activity, income_channels=("payment",)
    )
    records, _ = read_records(made.table, options, to_day(made.as_of))
    task, _ = choose_task(records, options, None)
    trial = task.trials(records, 1, 0)[0]
    data = Training(trial.past, task, Base.of(trial.past))
    fitted = build_model(name, "renewal+activity", {"examples": 4000}).fit(data)
    assert "days_to_renewal" in fitted.features.names
    assert auc(trial.test.churned, fitted.predict(trial.past, trial.test, data.base).churn) > 0.6


def test_monthly_needs_a_first_of_the_month():
    data = training(tidy_log([("a", day) for day in range(1, 25)]), days=25, horizon=5)
    with pytest.raises(InputError, match="1st of a month"):
        build_model("monthly", "activity", {}).fit(data)


@pytest.mark.parametrize("name", ["rfm-logistic", "stats-forest", "elm", "celm"])
def test_a_log_in_which_nobody_churns(name):
    data = training(tidy_log([(customer, day) for customer in "ab" for day in range(0, 240, 3)]))
    fitted = build_model(name, "activity", SMALL[name]).fit(data)
    churn = fitted.predict(data.records, Pairs.on([0, 1], data.records.as_of), data.base).churn
    assert ((churn > 0) & (churn < 0.02)).all()


@pytest.mark.parametrize("settings", [{"window": 2}, {"window": 5000}, {"units": 10**6}, {"c": 0}])
def test_settings_out_of_range_are_refused(settings):
    with pytest.raises(InputError, match=f"'{next(iter(settings))}' cannot be"):
        build_model("celm", "activity", settings)
