"""What the report layer gives without a browser."""

import re
from dataclasses import replace

import numpy as np
import pytest
import vl_convert
from hypothesis import assume, given
from hypothesis import strategies as st
from support import logs, random_log

import churncast
from churncast.core.errors import InputError
from churncast.report import forecast, page, words


@pytest.fixture(scope="module")
def result():
    return churncast.forecast(random_log(900), horizon=30, model="mbg-nbd", id="id", time="day")


def test_every_chart_is_valid_and_has_a_title_and_labelled_axes(result):
    for chart in result.charts().values():
        spec = chart.to_dict()
        assert spec["title"]["text"]
        assert all(spec["layer"][0]["encoding"][axis]["title"] for axis in "xy")


def test_a_notebook_shows_the_headline_and_the_top_customers(result):
    html = result._repr_html_()
    assert f"{result.expected_churners[0]:.0f} of " in html
    assert f"<td>{result.scores['customer_id'][0]}</td>" in html
    assert "<script" not in html


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        (lambda replay: np.full(len(replay.test), 0.5), "Better than the simple rule"),
        (lambda replay: replay.churn, "No better than the simple rule"),
        (lambda replay: 0.1 + 0.8 * replay.test.churned, "Worse than the simple rule"),
    ],
)
def test_the_verdict_follows_the_backtest(result, rule, verdict):
    backtest = result.run.backtest
    replays = tuple(replace(replay, baseline=rule(replay)) for replay in backtest.replays)
    assert verdict in forecast.snippet(replace(result.run, backtest=replace(backtest, replays=replays)))


@given(logs(), st.sampled_from([1, 7, 30]), st.sampled_from(["recency", "base-rate"]))
def test_any_log_that_can_be_forecast_has_a_report(log, horizon, model):
    try:
        run = churncast.forecast(log, horizon=horizon, model=model, id="id", time="day").run
    except InputError:
        assume(False)
    text = forecast.page(run).partition('<script type="module">')[0]
    assert not re.search(r"\b(nan|inf|None)\b(?! of the)", text)


def test_no_report_skips_the_page(result, tmp_path):
    assert not (result.save(tmp_path / "out", report=False) / "report.html").exists()


def test_the_chart_library_is_kept_where_it_can_be(tmp_path, monkeypatch):
    bundle = page._vega.__wrapped__
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    script = bundle()
    [kept] = (tmp_path / "churncast").iterdir()
    assert kept.read_text("utf-8") == script == vl_convert.javascript_bundle()
    monkeypatch.setenv("XDG_CACHE_HOME", str(kept))  # a file, so nothing can be written below it
    assert bundle() == script


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (words.percent(0.426), "43%"),
        (words.percent(0.0426), "4.3%"),
        (words.percent(0.99999), ">99.9%"),
        (words.percent(float("nan")), "–"),
        (words.points(-0.0001), "0.0 points"),
        (words.amount(-1234.5678), "−1,235"),
        (words.plural(2, "active policy"), "2 active policies"),
        (words.plural(1, "day"), "1 day"),
        (words.listed(["a", "b", "c"]), "a, b and c"),
    ],
)
def test_numbers_are_written_for_a_reader(written, text):
    assert written == text
