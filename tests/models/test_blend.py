import lightgbm
import numpy as np
import polars as pl
import pytest
from policy_data import customer_table, read

from churncast.api.job import make_options, open_job
from churncast.core.arrays import sigmoid
from churncast.core.base import Base
from churncast.core.errors import InputError
from churncast.core.examples import Pairs
from churncast.core.model import Training
from churncast.metrics.binary import auc, log_loss
from churncast.models.blend.additive import fit_additive
from churncast.models.blend.model import Blend
from churncast.models.blend.trees import Trees
from churncast.simulate.insurer import insurer
from churncast.tasks.labelled import Labelled


def training(table):
    records, _ = read(table, label="churn")
    return Training(records, Labelled(), Base.of(records))


@pytest.mark.parametrize("smallest_leaf", [5, 400, 5000])  # full trees, short ones, and one without a split
def test_trees_forecast_as_lightgbm_does(smallest_leaf):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1300, 4)).round(1).astype(np.float32)
    y = x[:, 0] * x[:, 1] + rng.normal(size=1300) > 0.3
    settings = {"objective": "binary", "num_leaves": 9, "min_data_in_leaf": smallest_leaf, "verbose": -1}
    booster = lightgbm.train(settings | {"num_threads": 1}, lightgbm.Dataset(x, y), 20)
    x = np.vstack([x, x + np.float32(0.05)])  # on the thresholds
    np.testing.assert_allclose(Trees.of(booster, 9)(x), booster.predict(x, raw_score=True), atol=1e-5)


def test_the_additive_model_bends_and_its_fold_scores_do_not_flatter_it():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 60)).astype(np.float32)
    chance = sigmoid(2 * np.abs(x[:, 0]) - 2)
    y = (rng.random(3000) < chance).astype(np.float32)
    model, scores = fit_additive(x, y, [np.arange(3000) % 5 == k for k in range(5)], np.arange(60))
    assert log_loss(y, chance) < log_loss(y, sigmoid(scores)) < log_loss(y, chance) + 0.03
    assert log_loss(y, sigmoid(model(x))) < log_loss(y, sigmoid(scores))


def test_it_comes_near_the_truth():
    fitted, (table, chance) = Blend().fit(training(customer_table(3000)[0])), customer_table(2000, seed=1)
    data = training(table)
    pairs = Pairs.on(data.records.ids.find(table["customer_id"]), data.records.as_of)
    assert np.abs(fitted.predict(data.records, pairs, data.base).churn - chance).mean() < 0.04


def test_it_finds_a_price_against_the_market():
    rng = np.random.default_rng(0)
    market, markup = rng.lognormal(5, 1, 1500), rng.normal(0, 0.1, 1500)
    churn = rng.random(1500) < sigmoid(15 * markup)
    data = training(pl.DataFrame({"market": market, "ours": market * np.exp(markup), "churn": churn}))
    trial = data.task.trials(data.records, 3, seed=0)[0]
    fitted = Blend().fit(Training(trial.past, data.task, data.base))
    assert auc(trial.test.churned, fitted.predict(trial.past, trial.test, data.base).churn) > 0.75


def test_daily_activity_beats_terms_alone():
    made = insurer(1500, 0)

    def loss(activity):
        options = make_options({"cover_start": "cover_start", "cover_end": "cover_end", "activity": activity})
        data, _ = open_job(made.table, options, made.as_of, None).training(seed=0)
        trial = data.task.trials(data.records, 1, seed=0)[0]
        past = Training(trial.past, data.task, data.base.until(trial.past.as_of))
        return log_loss(
            trial.test.churned, Blend().lighter().fit(past).predict(trial.past, trial.test, past.base).churn
        )

    assert loss(made.activity) < loss(None) - 0.02


def test_small_and_lopsided_tables():
    table = customer_table(30)[0]
    data = training(table.with_columns(churn=pl.int_range(30) == 0))
    churn = Blend().fit(data).predict(data.records, data.examples(30), data.base).churn
    assert 0 < churn.min() <= churn.max() < 0.5
    with pytest.raises(InputError, match="needs both outcomes"):
        Blend().fit(training(table.with_columns(churn=0)))
    with pytest.raises(InputError, match="No column is left"):
        Blend().fit(training(table.select("customer_id", "churn")))
