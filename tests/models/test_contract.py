"""What every registered model promises."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from policy_data import COVER, book, customer_table, on, read
from support import random_log

import churncast
from churncast.core.base import Base
from churncast.core.errors import InputError
from churncast.core.examples import Pairs
from churncast.models.registry import MODELS
from churncast.models.settings import build_model, defaults
from churncast.store.model import load_model, save_model

SMALL = {"examples": 500, "trees": 3, "units": 4, "networks": 2, "epochs": 1, "updates": 8, "steps": 4, "window": 7}
SMALL |= {"leaves": 3, "rate": 0.2}
LOG_DAYS, BOOK_DAYS = 240, 1200
CASES = [
    pytest.param(entry, setting, id=f"{entry.name}-on-{setting}")
    for entry in MODELS
    for setting in entry.settings
    if setting == entry.settings[0] or not entry.path.startswith("sequence.")  # a network compiles for each shape
]
pytestmark = pytest.mark.parametrize(("entry", "setting"), CASES)


def usual(frame):
    return frame.with_columns(country=pl.lit("here"), shoe_size=40.0) if "plan" in frame.columns else frame


def strange(frame):
    """Categories and channels that no model has met, blanks, and numbers far out of range."""
    third = pl.int_range(pl.len()) % 3
    text = pl.col("^(plan|country|channel)$")
    numbers = pl.col("^(amount|age|accidents|shoe_size)$")
    frame = usual(frame).with_columns(
        pl.when(third > 0).then(text).otherwise(pl.lit("unheard of")),
        pl.when(third > 0).then(numbers).otherwise(numbers * 10_000),
    )
    return frame.with_columns(pl.when(third != 1).then(pl.col("^(plan|age|shoe_size)$")))


def sparse(frame):
    """Every customer has one row, and they differ in nothing but the plan."""
    frame = frame.unique("customer_id", keep="first", maintain_order=True)
    alike = pl.col("^(amount|age|accidents|bill|joined|premium)$")
    return usual(frame).with_columns(alike.drop_nulls().first())


@cache
def inputs(setting, change):
    """The source, its as-of day and its options."""
    if setting.startswith("table"):
        table, options = customer_table(300)[0], {"label": "churn"}
        if setting == "table+duration":
            table = table.with_columns(months=np.random.default_rng(1).integers(1, 36, len(table)))
            options["duration"] = "months"
        return change(table), None, options
    if setting == "activity":
        log = random_log(150, LOG_DAYS).rename({"id": "customer_id"})
        ids = log["customer_id"].unique(maintain_order=True)
        customers = pl.DataFrame({"customer_id": ids, "plan": np.resize(["basic", "full"], len(ids))})
        return change(log), LOG_DAYS, {"customers": change(customers)}
    log = random_log(150, BOOK_DAYS).select("day", "amount", "channel", customer_id=pl.col("id").str.replace("c", "p"))
    activity = {"activity": change(log)} if setting == "renewal+activity" else {}
    return change(book(150, BOOK_DAYS)), BOOK_DAYS, COVER | activity


@cache
def run(setting, change=usual):
    """A forecast by the plainest model, for its training data and as the frame in which to save another."""
    source, day, options = inputs(setting, change)
    horizon = 30 if setting == "activity" else None
    return churncast.forecast(source, model="base-rate", as_of=on(day), horizon=horizon, **options).run


def fit(entry, setting, change=usual):
    small = {name: value for name, value in SMALL.items() if name in defaults(entry.name, setting)}
    return build_model(entry.name, setting, small).fit(run(setting, change).data)


fitted_once = cache(fit)


def asked(setting, records):
    """The pairs that scoring puts to a model."""
    return Pairs.on(np.flatnonzero(np.isnan(run(setting).data.task.standing(records).settled)), records.as_of)


def predict(fitted, setting, change=usual):
    source, day, options = inputs(setting, change)
    records = run(setting).data.records if change is usual else read(source, day, **options)[0]
    return fitted.predict(records, asked(setting, records), Base.of(records))


def numbers(forecast):
    """All that a forecast says, a row a customer."""
    curve = [] if forecast.survival is None else [forecast.survival]
    return np.column_stack([forecast.churn, *curve, *forecast.extras.values()])


def assert_valid(forecast, entry, setting):
    assert len(forecast.churn) and ((forecast.churn >= 0) & (forecast.churn <= 1)).all()
    has_curve = entry.curve or (entry.name, setting) == ("auto", "table+duration")
    assert (forecast.survival is not None) == has_curve
    if has_curve:
        task = run(setting).data.task
        assert forecast.days == task.curve_days
        assert (np.diff(forecast.survival, axis=1, prepend=1, append=0) <= 0).all()
        if task.event == "return":
            np.testing.assert_array_equal(forecast.churn, forecast.survival[:, forecast.days.index(task.period)])


def test_probabilities_and_curves_are_valid(entry, setting):
    fitted, data = fitted_once(entry, setting), run(setting).data
    forecast, x = predict(fitted, setting), data.matrix(fitted.features, asked(setting, data.records))
    assert_valid(forecast, entry, setting)
    np.testing.assert_allclose(fitted.churn(x), forecast.churn, atol=1e-5)
    assert len(fitted.represent(x)) == len(x)
    assert len(fitted.forecast(x[:0]).churn) == 0


def test_a_seed_repeats_the_fit(entry, setting):
    first, second = (predict(fitted, setting) for fitted in (fitted_once(entry, setting), fit(entry, setting)))
    np.testing.assert_array_equal(numbers(first), numbers(second))


def test_saving_and_loading_changes_no_score(entry, setting, tmp_path):
    fitted = fitted_once(entry, setting)
    save_model(replace(run(setting).trained, fitted=fitted), tmp_path)
    loaded = load_model(tmp_path).fitted
    np.testing.assert_array_equal(numbers(predict(loaded, setting)), numbers(predict(fitted, setting)))


def test_a_customer_scores_alike_alone_and_in_a_batch(entry, setting):
    fitted, data = fitted_once(entry, setting), run(setting).data
    together, who = numbers(predict(fitted, setting)), asked(setting, data.records).who
    for row in 0, len(who) // 2, len(who) - 1:
        alone = fitted.predict(data.records.take(who[[row]]), Pairs.on([0], data.records.as_of), data.base)
        np.testing.assert_allclose(numbers(alone)[0], together[row], rtol=1e-4, atol=1e-5)


def test_it_scores_unseen_categories_and_channels_and_one_time_buyers(entry, setting):
    for change in strange, sparse:
        assert_valid(predict(fitted_once(entry, setting), setting, change), entry, setting)


def test_it_learns_from_one_time_buyers_and_constant_columns(entry, setting):
    if entry.name == "auto" and setting.startswith("renewal"):  # no term has been renewed
        with pytest.raises(InputError, match="needs both outcomes"):
            fit(entry, setting, sparse)
        return
    fitted = fit(entry, setting, sparse)
    assert_valid(predict(fitted, setting), entry, setting)
    own = predict(fitted, setting, sparse)
    assert_valid(own, entry, setting)
    if setting == "activity":
        assert own.churn.mean() > 0.8, "nobody has ever come back"
