from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import log_loss, roc_auc_score
from support import START, random_log

import churncast
from churncast.simulate.insurer import insurer

LOG = random_log(400).rename({"id": "customer_id", "day": "date"})
END = START + timedelta(240)
UNTIMED = pl.exclude("^.*_seconds$")


def compare(log=LOG, models="recency,mbg-nbd,rfm-logistic", **options):
    return churncast.compare(log, models, **({"horizon": 30, "as_of": END, "trials": 2} | options))


@pytest.fixture(scope="module")
def result():
    return compare(daily=True, trials=3)


def test_a_trial_grades_what_a_forecast_on_that_date_would_have_said(result):
    row = result.by_trial.filter(model="mbg-nbd").row(-1, named=True)
    date = END - timedelta(30)
    scores = churncast.forecast(LOG, horizon=30, as_of=date, model="mbg-nbd").scores.filter(status="active")
    churned = ~scores["customer_id"].is_in(LOG.filter(pl.col("date") >= date)["customer_id"].implode())
    p = scores["churn_probability"]
    assert (row["trial"], row["customers"], row["tp"]) == (str(date), len(p), (churned & (p >= 0.5)).sum())
    expected = log_loss(churned, p), roc_auc_score(churned, p), ((p - churned) ** 2).mean()
    assert (row["log_loss"], row["auc"], row["brier"]) == pytest.approx(expected, rel=1e-5)


def test_the_tables_agree_with_each_other(result):
    board = result.leaderboard
    assert board["log_loss"].is_sorted()
    assert board["behind"].to_numpy() == pytest.approx(board["log_loss"] - board["log_loss"][0])
    assert board["time_auc"].to_numpy() == pytest.approx(board["auc"].to_numpy())
    for row in board.to_dicts():
        roc, lift = (curve.filter(model=row["model"]) for curve in (result.roc, result.lift))
        assert np.trapezoid(roc["true_positive_rate"], roc["false_positive_rate"]) == pytest.approx(
            row["auc"], abs=0.01
        )
        assert lift["lift"][9] == pytest.approx(row["top_decile_lift"])
        assert (row["integrated_brier"] is None) == (row["model"] == "rfm-logistic")
    assert (set(result.over_time["model"]), result.over_time["day"].max()) == ({"recency", "mbg-nbd"}, 30)


def test_a_monthly_refresh_matches_the_daily_one_on_the_first_and_then_goes_stale(result):
    by_day = result.daily.by_day.filter(model="rfm-logistic").pivot("refreshed", index="date", values="log_loss")
    firsts = by_day.filter(pl.col("date").dt.day() == 1)
    assert len(firsts) == 3
    assert firsts["daily"].to_numpy() == pytest.approx(firsts["monthly"].to_numpy())
    assert by_day["daily"].mean() < by_day["monthly"].mean()
    summary = result.daily.summary
    assert summary["model"].to_list() == ["rfm-logistic", "rfm-logistic", "monthly"]
    areas = result.daily.warning.group_by("model", "refreshed", maintain_order=True).sum()["flagged"]
    assert areas.to_numpy() == pytest.approx(summary["lead_days"].to_numpy())


def test_row_order_and_later_rows_change_nothing(result):
    later = LOG.with_columns(pl.col("date") + timedelta(240))
    again = compare(pl.concat([LOG, later]).sample(fraction=1, shuffle=True, seed=1), daily=True, trials=3)
    assert_frame_equal(again.leaderboard.select(UNTIMED), result.leaderboard.select(UNTIMED))
    assert_frame_equal(again.daily.summary, result.daily.summary)


@pytest.mark.parametrize(("tune", "select"), [(True, "none"), (False, "bgeo")])
def test_tuning_and_selection_see_nothing_from_the_tested_date_on(tune, select):
    thinned = LOG.filter((pl.col("date") < END - timedelta(30)) | (pl.col("channel") == "web"))
    options = {"trials": 1, "tune": tune, "settings": {"select": select, "examples": 400}}
    whole, thin = (compare(log, "rfm-logistic", **options) for log in (LOG, thinned))
    assert whole.leaderboard["log_loss"][0] != thin.leaderboard["log_loss"][0]
    found = [title for title in whole.tables if title.startswith("rfm-logistic")]
    assert len(found) == 2  # the coefficients, and the settings tried or the features kept
    for title in found:
        assert_frame_equal(whole.tables[title], thin.tables[title])


def test_one_failure_leaves_the_others_standing():
    """No 1st of a month has a known outcome yet, so `monthly` cannot learn."""
    options = {"horizon": 5, "as_of": START + timedelta(25)}
    result = compare(models="monthly,recency", **options)
    assert (result.leaderboard["model"].to_list(), list(result.failures)) == (["recency"], ["monthly"])
    with pytest.raises(churncast.InputError, match=r"Every model failed\. monthly: "):
        compare(models="monthly", **options)


def test_costs_change_empc_alone():
    usual, doubled = (compare(models="recency", value=200 * k, offer_cost=10 * k, contact_cost=k) for k in (1, 2))
    assert doubled.leaderboard["empc"][0] == pytest.approx(2 * usual.leaderboard["empc"][0])
    assert doubled.leaderboard["auc"][0] == usual.leaderboard["auc"][0]


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"models": "recency,magic"}, "no model called 'magic'"),
        ({"settings": {"recency.window": 9}}, "None of these models takes"),
        ({"trials": 0}, "--trials"),
        ({"gap": -1}, "--gap"),
        ({"daily": True, "trials": 1, "horizon": 40}, "more --trials"),
    ],
)
def test_bad_requests_are_refused(options, remedy):
    with pytest.raises(churncast.InputError, match=remedy):
        compare(**options)


def test_maps_are_made_only_for_the_report(tmp_path):
    result = compare(models="mbg-nbd,base-rate", trials=1)
    result.save(tmp_path, report=False)
    assert "maps" not in vars(result)
    assert pl.read_csv(tmp_path / "leaderboard.csv")["model"].to_list() == ["mbg-nbd", "base-rate"]
    result.save(tmp_path)
    assert (tmp_path / "report.html").exists()
    assert result.maps["model"].to_list() == ["mbg-nbd"] * result.by_trial["customers"][0]


def test_a_table_is_tested_in_stratified_folds():
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    stay, followed = rng.exponential(20 * np.exp(-x)), rng.uniform(5, 40, 600)
    table = pl.DataFrame({"x": x, "months": np.minimum(stay, followed), "left": stay < followed})
    result = churncast.compare(table, "kaplan-meier,cox", label="left", duration="months")
    board, folds = result.leaderboard, result.by_trial.filter(model="cox")
    assert (len(folds), folds["customers"].sum()) == (5, 600)
    assert folds["churn_rate"].max() - folds["churn_rate"].min() < 0.01
    assert board["model"][0] == "cox"
    assert board["c_index"][0] > 0.7 > board["c_index"][1] == 0.5
    assert "is real" in result.verdict
    for option in ("daily", "unseen"):
        with pytest.raises(churncast.InputError, match=f"--{option}"):
            churncast.compare(table, "logistic", label="left", drop="months", **{option: True})


def test_daily_activity_warns_an_insurer_months_ahead():
    made = insurer(800, 0)
    terms = {"cover_start": "cover_start", "cover_end": "cover_end", "as_of": made.as_of, "trials": 2}
    result = churncast.compare(made.table, "base-rate,rfm-logistic", activity=made.activity, daily=True, **terms)
    daily, _, monthly = result.daily.summary.to_dicts()
    assert result.leaderboard["model"][0] == "rfm-logistic"
    assert daily["lead_days"] > 30
    assert daily["churners"] == monthly["churners"] > 10
