"""The figures behind the forecast report."""

from datetime import date, timedelta

import duckdb
import numpy as np
import polars as pl
import pytest
from support import random_log

import churncast
from churncast.decide.campaign import plan_campaign
from churncast.options.campaign import CampaignOptions
from churncast.report.forecast import page
from churncast.run import job
from churncast.run.summary import Summary, contacts
from churncast.simulate.shop import shop

LOG = random_log(900)


@pytest.fixture(scope="module")
def summary():
    return Summary.of(churncast.forecast(LOG, horizon=30, model="mbg-nbd", id="id", time="day").run)


def test_churn_over_time_agrees_with_sql(summary):
    rates = summary.past.over_time
    expected = duckdb.sql("""
        select date, count(*), avg(1 - came_back::int) from (
            select date, bool_or(day >= date and day < date + 30) as came_back
            from rates, LOG group by date, id having bool_or(day < date and day >= date - 30)
        ) group by date order by date
    """).fetchall()
    assert len(rates) > 20
    assert rates.rows() == [(day, count, pytest.approx(rate)) for day, count, rate in expected]


def test_cohorts_and_segments_add_up_to_the_totals(summary):
    cohorts, totals, trust = summary.past.cohorts, summary.run.scored.totals, summary.trust
    assert (cohorts["customers"] * cohorts["churning"]).sum() == pytest.approx(totals.expected)
    assert (cohorts["customers"] * cohorts["lapsed"]).sum() == pytest.approx(totals.customers - totals.active)
    churners = (trust.trials["customers"] * trust.trials["actual_rate"]).sum()
    for groups in (trust.segments, trust.calibration):
        assert (groups["customers"] * groups["actual_rate"]).sum() == pytest.approx(churners, rel=1e-5)
    assert trust.saving.estimate == pytest.approx(trust.simple["log_loss"] - trust.ours["log_loss"])


@pytest.mark.parametrize("open_ended", [False, True])
def test_the_rate_of_non_renewal_is_the_planted_one(open_ended):
    """Each month a fifth of the customers leave, whether they hold monthly terms or one subscription."""
    months = np.random.default_rng(0).geometric(0.2, 3000)
    first, as_of = date(2022, 1, 1), date(2022, 9, 1)
    spans = [(who, 0, n) for who, n in enumerate(months)]
    if not open_ended:
        spans = [(who, k, k + 1) for who, _, n in spans for k in range(n)]
    rows = [(who, first + timedelta(30 * int(a)), first + timedelta(30 * int(b) - 1)) for who, a, b in spans]
    terms = pl.DataFrame(rows, ["id", "start", "end"], orient="row")
    options = {"cover_start": "start", "cover_end": "end", "as_of": as_of, "model": "base-rate", "grace": 1}
    if open_ended:
        terms, options = terms.with_columns(quit="end", end=pl.lit(None, pl.Date)), options | {"cancelled": "quit"}
    rates = Summary.of(churncast.forecast(terms, **options).run).past.over_time
    assert len(rates) >= 6
    assert np.average(rates["churn_rate"], weights=rates["customers"]) == pytest.approx(0.2, abs=0.02)


def test_a_sample_stands_for_a_larger_base(monkeypatch):
    monkeypatch.setattr(job, "SAMPLE_CUSTOMERS", 3000)
    monkeypatch.setattr(contacts, "MOST_CANDIDATES", 800)
    result = churncast.forecast(shop(12_000, 0).table, horizon=90, model="mbg-nbd")
    sampled = Summary.of(result.run).contacts
    everyone = plan_campaign(result.scores, CampaignOptions(control=0), {}).table
    assert sampled.sampled
    assert len(sampled.candidates) <= 1300 < len(everyone)
    assert sampled.curve["profit"].max() == pytest.approx(everyone["expected_profit"].sum(), rel=0.1)
    html = page(result.run)
    assert "From a sample of 3,000" in html
    assert len(html.encode()) < 2_000_000
