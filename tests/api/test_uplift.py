import numpy as np
import polars as pl
import pytest
from support import public_data
from typer.testing import CliRunner

import churncast
from churncast import InputError
from churncast.cli.app import build_app

CHURN = {"treatment": "group", "control": "None", "outcome": "left", "goal": "lower"}


def trial(size=6000, seed=0, effect=None, treated=None):
    """A retention test, and each customer's true uplift: calls keep the young and drive the dormant away."""
    rng = np.random.default_rng(seed)
    age, dormant, risk = rng.uniform(20, 80, size).round(), rng.random(size) < 0.25, rng.uniform(0.3, 0.6, size)
    uplift = np.where(dormant, -0.2, 0.3 * (age < 45)) if effect is None else np.full(size, effect)
    called = rng.random(size) < (0.5 if treated is None else treated(risk))
    columns = {
        "customer_id": [f"{k:05}" for k in range(size)],
        "age": age,
        "usage": np.where(dormant, "dormant", "live"),
        "score": risk.round(3),
        "group": np.where(called, "call", "None"),
        "left": rng.random(size) < risk - called * uplift,
    }
    return pl.DataFrame(columns), uplift


def in_table_order(result, column="uplift"):
    return result.scores.sort("customer_id")[column].to_numpy()


@pytest.fixture(scope="module")
def learned():
    """The last third has no outcome yet."""
    table, truth = trial()
    table = table.with_columns(pl.when(pl.int_range(pl.len()) < 4000).then(pl.col("group", "left")).name.keep())
    return table, truth, churncast.uplift(table, **CHURN)


def test_with_churn_as_the_outcome_more_uplift_is_better(learned):
    _, truth, result = learned
    for rows in slice(4000), slice(4000, None):
        assert np.abs(in_table_order(result) - truth)[rows].mean() < truth.std() / 3
    assert result.beats_random and result.randomised and not result.left_out
    assert result.arms["low"][1] < truth.mean() < result.arms["high"][1]


def test_the_qini_curve_and_its_area_hold_the_truth(learned):
    _, truth, result = learned
    gains = np.append(0, truth[np.argsort(-in_table_order(result)[:4000])].cumsum()) / 4000
    assert result.qini.low < gains.mean() - gains[-1] / 2 < result.qini.high
    assert ((result.curve["low"] <= gains[::80]) & (result.curve["high"] >= gains[::80])).mean() > 0.8
    assert result.deciles["observed"][0] > 0.15 and result.deciles["observed"][-1] < -0.05


def test_the_goal_sets_the_sign_and_row_order_changes_nothing(learned):
    table, _, result = learned
    raised = churncast.uplift(table.reverse(), **CHURN | {"goal": "raise"})
    assert np.corrcoef(in_table_order(raised), in_table_order(result))[0, 1] < -0.97
    assert churncast.uplift(table.reverse(), **CHURN).scores.equals(result.scores)


def test_a_customers_own_outcome_does_not_touch_their_uplift(learned):
    table, _, result = learned
    changed = churncast.uplift(table.with_columns(pl.col("left") ^ (pl.col("customer_id") == "00007")), **CHURN)
    assert in_table_order(changed)[7] == in_table_order(result)[7]
    assert not np.array_equal(in_table_order(changed), in_table_order(result))


def test_a_list_by_uplift_skips_those_whom_contact_drives_away(learned, tmp_path):
    table, truth, result = learned
    result.save(tmp_path / "uplift", report=False)
    churncast.forecast(table.drop("group"), label="left", model="logistic").save(tmp_path / "scores", report=False)

    def true_uplifts(folder, **options):
        return truth[churncast.target(tmp_path / folder, top=400, **options).campaign["customer_id"].cast(int)]

    assert true_uplifts("scores", uplift=tmp_path / "uplift").min() >= 0
    assert true_uplifts("uplift").mean() > 0.28 > 0.15 > true_uplifts("scores").mean()


def test_row_numbers_are_never_matched_with_real_ids(tmp_path):
    table = trial(400)[0].with_columns(pl.col("customer_id").cast(int))
    churncast.uplift(table.drop("customer_id"), **CHURN).save(tmp_path, report=False)
    churncast.forecast(table, label="left", model="base-rate").save(tmp_path, report=False)
    with pytest.raises(InputError, match="not those of the scores"):
        churncast.target(tmp_path, uplift=tmp_path)


def test_an_equal_effect_on_everyone_is_no_better_than_random():
    result = churncast.uplift(trial(3000, effect=0.1)[0], **CHURN)
    assert "no better than random" in result.verdict


def test_the_best_of_several_treatments_is_named():
    rng = np.random.default_rng(0)
    arm, x = rng.integers(3, size=4500), rng.normal(size=4500)
    suits = np.where(x > 0, 1, 2)
    table = pl.DataFrame({"id": [f"{k:05}" for k in range(4500)], "x": x, "arm": arm})
    table = table.with_columns(bought=rng.random(4500) < 0.2 + 0.3 * (arm == suits))
    result = churncast.uplift(table, treatment="arm", control=0, outcome="bought", goal="raise")
    assert (in_table_order(result, "treatment") == suits.astype(str)).mean() > 0.9
    assert result.scores["uplift"].mean() == pytest.approx(0.3, abs=0.06)


def test_groups_that_were_not_randomised_are_reported_and_can_be_adjusted_for():
    table, _ = trial(8000, effect=0, treated=lambda risk: np.where(risk > 0.45, 0.8, 0.2))
    result = churncast.uplift(table, **CHURN)
    assert result.unbalanced == ("score",) and "do not look randomised" in result.randomisation
    assert result.arms["high"][1] < -0.04
    adjusted = churncast.uplift(table, **CHURN, keep="score").arms
    assert adjusted["low"][1] < 0 < adjusted["high"][1]


def test_hillstroms_other_outcomes_are_not_features():
    table = pl.read_parquet(public_data("experiments/hillstrom.parquet")).filter(pl.col("segment") != "Mens E-Mail")
    result = churncast.uplift(table, treatment="segment", control="No E-Mail", outcome="visit", goal="raise")
    assert set(result.left_out) == {"conversion", "spend"}
    assert result.randomised and result.beats_random


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"goal": "up"}, "--goal"),
        ({"treatment": "usage", "control": "nobody"}, "'dormant', 'live'"),
        ({"treatment": "age"}, "--treatment"),
        ({"treatment": "missing"}, "--treatment"),
        ({"outcome": "missing"}, "--outcome"),
        ({"outcome": "age"}, "1/0"),
        ({"where": "age < 26"}, "needs 30"),
        ({"where": "left = true"}, "10 of each"),
        ({"drop": "age,usage,score"}, "No column is left"),
    ],
)
def test_an_unusable_experiment_is_refused(change, problem):
    with pytest.raises(InputError, match=problem):
        churncast.uplift(trial(500)[0], **CHURN | change)


def test_a_blank_group_is_refused_unless_it_is_the_control():
    table = trial(500)[0].with_columns(pl.col("group").replace("None", None))
    with pytest.raises(InputError, match="blank in 'group'"):
        churncast.uplift(table, **CHURN)
    assert churncast.uplift(table, **CHURN | {"control": ""}).arms["arm"].to_list() == ["", "call"]


def test_the_command_writes_uplifts_and_a_report(tmp_path):
    trial(600)[0].write_csv(tmp_path / "test.csv")
    flags = [f"--{name}={value}" for name, value in CHURN.items()]
    result = CliRunner().invoke(
        build_app(), ["uplift", str(tmp_path / "test.csv"), *flags, "--out", str(tmp_path / "out")]
    )
    assert "Qini" in result.stdout, result.exception
    written = pl.read_csv(tmp_path / "out/uplift.csv", infer_schema=False)
    assert written.columns[:2] == ["customer_id", "uplift"] and written["customer_id"].min() == "00000"
    assert (tmp_path / "out/report.html").exists()
