import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import log_loss, roc_auc_score

import churncast
from churncast import InputError
from churncast.core.days import to_day
from churncast.simulate.insurer import insurer
from churncast.simulate.shop import shop
from churncast.store.model import load_scored

FIT = date(2024, 3, 1)
HORIZON = 30


def day(days):
    return FIT + timedelta(days)


@pytest.fixture(scope="module")
def log():
    """With a column of customers that only the saved choice can find."""
    return shop(3000, 1).table.rename({"customer_id": "who"}).with_columns(customer=pl.lit("someone"))


@pytest.fixture(scope="module")
def fitted(log):
    return churncast.forecast(log, id="who", as_of=FIT, horizon=HORIZON, model="mbg-nbd")


@pytest.fixture(scope="module")
def saved(fitted, tmp_path_factory):
    return fitted.save(tmp_path_factory.mktemp("forecast"), report=False)


def until(log, days):
    return log.filter(pl.col("date") < day(days))


def test_the_same_data_and_date_give_the_forecasts_scores(log, fitted, saved):
    result = churncast.score(log.reverse(), saved, as_of=FIT)
    assert_frame_equal(result.scores, fitted.scores, check_exact=True)
    assert result.expected_churners == fitted.expected_churners
    assert result.notes == ()
    assert result.drift["shift"].max() == 0


def test_scoring_into_the_models_folder_keeps_the_model(log, fitted, tmp_path):
    fitted.save(tmp_path, report=False)
    model = (tmp_path / "model" / "model.json").read_bytes()
    result = churncast.score(until(log, 7), tmp_path)
    result.save(tmp_path)
    assert (tmp_path / "model" / "model.json").read_bytes() == model
    assert_frame_equal(pl.read_parquet(tmp_path / "scores.parquet"), result.scores)
    assert load_scored(tmp_path)[1] == to_day(day(7))
    fitted.save(tmp_path, report=False)
    assert load_scored(tmp_path)[1] == to_day(FIT)


@pytest.mark.parametrize("days", [-10, 0, 10])
def test_a_subset_gets_the_scores_that_it_has_in_the_whole(log, fitted, days):
    some = log.filter(pl.col("who").is_in(fitted.scores["customer_id"][:200].cast(log["who"].dtype).implode()))
    part, whole = (churncast.score(rows, fitted, as_of=day(days)) for rows in (some, log))
    assert part.run.subset and not whole.run.subset
    ours, saved = part.run.data.base, fitted.run.trained.base
    assert (ours.start, ours.as_of) == (saved.start, to_day(day(days)))
    assert_frame_equal(part.scores, whole.scores.join(part.scores, "customer_id", "semi", maintain_order="left"))


def test_an_export_that_lost_its_latest_days_is_refused(log, fitted):
    with pytest.raises(InputError, match=f"last 5 days, from {day(10)} on"):
        churncast.score(until(log, 10), fitted, as_of=day(15))
    assert len(churncast.score(until(log, 10), fitted, as_of=day(15), allow_quiet=True).scores)
    with pytest.raises(InputError, match="lost its latest days"):
        churncast.score(until(log, -10), fitted)


def test_a_quiet_end_that_the_forecast_had_is_scored(log):
    fitted = churncast.forecast(until(log, -5), id="who", as_of=FIT, horizon=HORIZON, model="recency")
    assert_frame_equal(churncast.score(until(log, -5), fitted, as_of=FIT).scores, fitted.scores)


def test_what_has_changed_since_the_fit_is_reported(log, fitted):
    def notes(rows, days):
        return " ".join(churncast.score(rows, fitted, as_of=day(days)).notes)

    assert notes(log, 7) == ""
    assert "120 days old" in notes(log, 120)
    assert "has seen what followed" in notes(log, -7)
    cut = notes(log.filter(pl.col("date") > day(-60)), 7)
    assert "export the whole history" in cut and "Drift since the fit" in cut


@pytest.mark.parametrize("option", [{"label": "who"}, {"grace": 5}, {"activity_channels": "web"}])
def test_options_that_would_change_the_question_are_refused(log, fitted, option):
    with pytest.raises(InputError, match="would change what the model forecasts"):
        churncast.score(log, fitted, **option)


def test_a_dropped_column_may_go_but_a_new_one_takes_no_role(log):
    fitted = churncast.forecast(log.drop("amount"), id="who", drop="customer", horizon=HORIZON, model="recency")
    assert_frame_equal(churncast.score(log.drop("amount", "customer"), fitted).scores, fitted.scores)
    with pytest.raises(InputError, match="Add --drop customer,amount"):
        churncast.score(log, fitted)


def test_renewals_and_blank_labels_score_as_in_their_forecast():
    made = insurer(150, 0)
    given = {"as_of": made.as_of, "activity": made.activity}
    fitted = churncast.forecast(made.table, cover_start="cover_start", cover_end="cover_end", model="logistic", **given)
    assert_frame_equal(churncast.score(made.table, fitted, **given).scores, fitted.scores, check_exact=True)
    with pytest.raises(InputError, match="Give today's with --activity"):
        churncast.score(made.table, fitted, as_of=made.as_of)

    table = pl.DataFrame({"customer_id": range(200), "age": np.arange(200) % 50, "left": [1, 0, 0, 0, None] * 40})
    fitted = churncast.forecast(table, label="left", model="logistic")
    scores = churncast.score(table.filter(pl.col("left").is_null()).drop("left"), fitted).scores
    assert_frame_equal(scores, fitted.scores.filter(pl.col("label").is_null()))


def test_curves_are_read_between_their_days(fitted):
    at_10, at_30 = fitted.scores["survival_10"].to_numpy(), fitted.scores["churn_probability"].to_numpy()
    assert fitted.curve([0, 30]).columns == ["customer_id", "survival_0", "survival_30"]
    known = ~np.isnan(at_10)
    for found, expected in [
        (fitted.curve([30]), at_30),
        (fitted.between(10, 30), at_10 - at_30),
        (fitted.cumulative_hazard([30]), -np.log(at_30)),
        (fitted.hazard([10, 30]), np.log(at_10 / at_30) / 20),
    ]:
        np.testing.assert_allclose(found[:, -1].to_numpy()[known], expected[known], atol=1e-5)
    with pytest.raises(InputError, match="runs from 0 to 90"):
        fitted.curve([91])


def test_rerunning_a_day_replaces_only_that_day(log, fitted, tmp_path):
    for days in (1, 2):
        churncast.score(until(log, days), fitted, history=tmp_path)
    second = (tmp_path / f"{day(2)}.parquet").read_bytes()
    again = churncast.score(log.with_columns(amount=1.0), fitted, as_of=day(1), history=tmp_path)
    assert (tmp_path / f"{day(2)}.parquet").read_bytes() == second
    assert_frame_equal(pl.read_parquet(tmp_path / f"{day(1)}.parquet").drop("as_of", "fitted_on"), again.scores)
    assert "replace" in again.notes[-1]


def test_runs_at_once_keep_every_day(log, fitted, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda days: churncast.score(log, fitted, as_of=day(days), history=tmp_path), [1, 2, 2, 3]))
    assert pl.read_parquet(tmp_path / "*.parquet")["as_of"].unique().sort().to_list() == [day(1), day(2), day(3)]


def test_the_history_refuses_another_horizon_and_an_older_export(log, fitted, tmp_path):
    churncast.score(until(log, 9), fitted, history=tmp_path)
    with pytest.raises(InputError, match=r"horizon 30 days; these are for .* horizon 60 days"):
        churncast.forecast(log, id="who", horizon=60, model="recency", history=tmp_path)
    with pytest.raises(InputError, match="but the history runs to"):
        churncast.score(until(log, 5), fitted, history=tmp_path)
    assert [path.name for path in tmp_path.glob("*.parquet")] == [f"{day(9)}.parquet"]


def test_risers_and_accuracy_agree_with_sql(log, fitted, tmp_path):
    history = tmp_path / "history"
    for days in (-40, 0, 29):  # the model has seen what followed the first, and the last is too recent to grade
        early = churncast.score(log, fitted, as_of=day(days), history=history)
    assert early.changes.accuracy.is_empty()
    churncast.score(log, fitted, as_of=day(30), history=history).save(tmp_path / "out")

    risers = duckdb.sql(f"""
        select customer_id from '{history}/{day(30)}.parquet' new join '{history}/{day(29)}.parquet' old
        using (customer_id) where new.status = 'active' and new.churn_probability > old.churn_probability
        order by new.churn_probability - old.churn_probability desc, customer_id limit 1000""").pl()
    assert len(risers) > 100
    assert pl.read_csv(tmp_path / "out" / "rising.csv", infer_schema=False)["customer_id"].equals(risers[:, 0])

    y, p = duckdb.sql(f"""
        select customer_id not in (select who::text from log
            where amount >= 0 and date >= '{FIT}' and date < '{day(30)}'),
        churn_probability from '{history}/{FIT}.parquet' where status = 'active'""").pl()
    [row] = pl.read_csv(tmp_path / "out" / "accuracy.csv").to_dicts()
    assert (row["as_of"], row["customers"], row["pending"]) == (str(FIT), len(y), 0)
    expected = y.mean(), p.mean(), log_loss(y, p), roc_auc_score(y, p)
    assert (row["actual_rate"], row["forecast_rate"], row["log_loss"], row["auc"]) == pytest.approx(expected, 1e-5)


def test_a_forecast_that_missed_is_reported(log, fitted, tmp_path):
    churncast.score(log, fitted, as_of=FIT, history=tmp_path)
    slump = log.filter((pl.col("date") < FIT) | (pl.int_range(pl.len()) % 5 == 0))
    result = churncast.score(slump, fitted, as_of=day(30), history=tmp_path, allow_quiet=True)
    assert "outside their 90% interval" in result.notes[-1]
    assert list(json.loads((tmp_path / "history.json").read_text())["grades"]) == [str(FIT)]


def test_a_damaged_day_is_refused_and_nothing_is_recorded(log, fitted, tmp_path):
    churncast.score(log, fitted, as_of=FIT, history=tmp_path)
    (tmp_path / f"{FIT}.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match="damaged"):
        churncast.score(log, fitted, as_of=day(1), history=tmp_path)
    assert not (tmp_path / f"{day(1)}.parquet").exists()
