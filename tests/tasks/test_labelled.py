import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from policy_data import customer_table, read

import churncast
from churncast.core.errors import InputError
from churncast.metrics.binary import auc
from churncast.options import Options
from churncast.read.records import read_records
from churncast.tasks.labelled import Labelled


def test_folds_are_stratified_and_hide_their_own_labels():
    table, _ = customer_table(503)
    table = table.with_columns(pl.when(pl.int_range(pl.len()) >= 50).then("churn"))
    records, _ = read(table, label="churn")
    trials = Labelled().trials(records, 5, seed=0)
    assert np.ptp([trial.test.churned.sum() for trial in trials]) <= 1
    tested = np.sort(np.concatenate([trial.test.who for trial in trials]))
    np.testing.assert_array_equal(tested, np.flatnonzero(~np.isnan(records.labels.churned)))
    for trial in trials:
        assert not set(Labelled().sample(trial.past, 1000, seed=0).who) & set(trial.test.who)


def test_labelled_rows_are_scored_by_models_that_never_saw_them():
    table, _ = customer_table(400)
    noise = table.with_columns(pl.col("churn").shuffle(0))
    scores = churncast.forecast(noise, label="churn", model="forest", settings={"leaf": 1, "trees": 20}).scores
    assert auc(scores["label"].to_numpy(), scores["churn_probability"].to_numpy()) < 0.6


def test_without_an_id_the_order_of_the_rows_changes_no_score():
    table = customer_table(300)[0].drop("customer_id")

    def by_row(rows):
        scores = churncast.forecast(rows, label="churn", model="logistic").scores
        return scores.sort(pl.col("customer_id").cast(int))["churn_probability"]

    assert by_row(table).equals(by_row(table.reverse()).reverse())


def test_a_saved_model_scores_a_table_without_labels_and_with_unseen_values():
    table, _ = customer_table(400)
    table = table.with_columns(pl.when(pl.int_range(pl.len()) >= 20).then("churn"))
    result = churncast.forecast(table, label="churn", model="logistic")
    fresh = table.head(20).drop("churn")
    assert_frame_equal(churncast.score(fresh, result).scores, result.scores.filter(pl.col("label").is_null()))
    odd = fresh.with_columns(plan=pl.lit("new"), bill=None, age=10**9)
    assert churncast.score(odd, result).scores["churn_probability"].is_between(0.01, 0.99).all()
    with pytest.raises(InputError, match="'age', which is missing"):
        churncast.score(fresh.drop("age"), result)


@pytest.mark.parametrize("model", ["auto", "weibull"])
def test_durations_give_the_true_curves_and_the_chance_of_the_label(model):
    rng = np.random.default_rng(0)
    plan = rng.choice(["a", "b"], 3000)
    leaves, followed = rng.exponential(np.where(plan == "a", 20, 60)), rng.uniform(10, 50, 3000)
    table = pl.DataFrame({"plan": plan, "months": np.minimum(leaves, followed), "left": leaves < followed})
    result = churncast.forecast(table, label="left", duration="months", model=model)
    on_plan_a = plan[result.scores["customer_id"].cast(int).to_numpy() - 1] == "a"
    survival = result.curve([20])[:, -1].to_numpy()
    assert [survival[on_plan_a].mean(), survival[~on_plan_a].mean()] == pytest.approx(np.exp([-1, -1 / 3]), abs=0.04)
    assert result.scores["churn_probability"].mean() == pytest.approx(table["left"].mean(), abs=0.02)


def test_a_model_that_does_not_suit_is_refused_with_those_that_do():
    with pytest.raises(InputError, match=r"'lstm' does not suit.*auto.*logistic, forest, elm, celm"):
        churncast.forecast(customer_table(100)[0], label="churn", model="lstm")


def test_anonymised_columns_are_numbers_but_saved_row_numbers_are_not(tmp_path):
    rows = "".join(f"{row},{row % 7 / 4},{row % 5},{row % 2}\n" for row in range(40))
    (tmp_path / "table.csv").write_text(",column_2,Column 3,churn\n" + rows)
    table = read_records(tmp_path / "table.csv", Options(label="churn"), None)[0].attributes.table
    assert table.select(pl.col(pl.Float64)).columns == ["column_2", "Column 3"]
