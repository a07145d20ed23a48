import re
from datetime import timedelta

import duckdb
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from support import DAY_0, START, logs, random_log, tidy_log, training

import churncast
from churncast.core.examples import Pairs
from churncast.core.records import Records
from churncast.decide.figures import customer_figures
from churncast.decide.reasons import REASONS, Explainer
from churncast.decide.sentences import Wording
from churncast.models.settings import build_model

LOG_IDEAS = ["silence", "frequency", "trend", "tenure", "spend", "refunds", "channel:web"]


def first_reasons(result, ids):
    scores = result.scores.filter(pl.col("customer_id").is_in(list(ids)), status="active")
    assert len(scores) >= 20
    return scores["reason_1"].fill_null("")


def weekly_buyers(sign):
    """Customers who come every five to nine days, until a bad day after which they do not. `sign` marks that day."""
    rng, rows, leavers = np.random.default_rng(0), [], {}
    for customer in map(str, range(900)):
        bad_day = rng.integers(30, 400)
        days = rng.integers(5, 10, 45).cumsum()
        rows += [(customer, int(day), 20.0, "shop") for day in days[days < min(bad_day, 240)]]
        if bad_day < 240:
            rows += [(customer, int(bad_day), *sign)] if sign else []
            leavers[customer] = 240 - bad_day
    return tidy_log(rows), leavers


@pytest.mark.parametrize("model", ["auto", "logistic"])
@pytest.mark.parametrize(
    ("sign", "days_ago", "words"),
    [
        (None, range(10, 22), "Silent"),
        ((-20.0, "shop"), range(7), "refund"),
        ((20.0, "complaint"), range(7), "complaint"),
    ],
)
def test_a_cause_planted_in_a_log_comes_first(model, sign, days_ago, words):
    log, leavers = weekly_buyers(sign)
    data = training(log)
    fitted = build_model(model, "activity", {}).lighter().fit(data)
    who = np.sort(data.records.ids.find(pl.Series([who for who, ago in leavers.items() if ago - 1 in days_ago])))
    pairs = Pairs.on(who, data.records.as_of)
    churn = fitted.predict(data.records, pairs, data.base).churn
    reasons = Explainer.of(fitted, data).reasons(fitted, data.task, data.records, pairs, data.base, churn)
    assert len(reasons) >= 15
    assert reasons["reason_1"].fill_null("").str.contains(words).mean() > 0.85


@pytest.mark.parametrize("model", ["attention-lstm", "rfm-logistic"])
def test_a_daily_model_explains_those_most_at_risk_though_most_days_are_empty(model):
    made = churncast.make_data("shop", 1500)
    data = training(made.table.rename({"customer_id": "id", "date": "day"}), (made.as_of - START).days, horizon=60)
    fitted = build_model(model, "activity", {}).lighter().fit(data)
    pairs = Pairs.on(np.flatnonzero(data.task.standing(data.records).active), data.records.as_of)
    churn = fitted.predict(data.records, pairs, data.base).churn
    reasons = Explainer.of(fitted, data).reasons(fitted, data.task, data.records, pairs, data.base, churn)
    assert reasons["reason_1"].filter(churn >= np.quantile(churn, 0.75)).is_not_null().mean() > 0.9


def test_each_customer_of_a_table_gets_their_own_cause_even_the_commonest():
    rng = np.random.default_rng(0)
    monthly, calls = rng.random(2000) < 0.6, rng.choice([0, 1, 7], 2000, p=[0.6, 0.25, 0.15])
    table = pl.DataFrame(
        {
            "customer_id": np.arange(2000).astype(str),
            "plan": np.where(monthly, "monthly {x}", "yearly"),
            "calls": calls,
            "noise": rng.normal(size=2000),
            "left": rng.random(2000) < 0.05 + 0.3 * monthly + 0.3 * (calls == 7),
        }
    )
    result = churncast.forecast(table, label="left", model="logistic")
    ids = table["customer_id"]
    assert (first_reasons(result, ids.filter(monthly & (calls == 0))) == "plan is monthly {x}").mean() > 0.95
    assert (first_reasons(result, ids.filter(~monthly & (calls == 7))) == "calls is 7; for loyal customers, 0").all()
    assert result.drivers["idea"][-1] == "attribute:noise"
    assert result.drivers["share"].sum() == pytest.approx(1)


def test_a_price_rise_that_drives_lapses_comes_first():
    rng, rows, risen = np.random.default_rng(0), [], {}
    for customer in map(str, range(1500)):
        start, premium = START + timedelta(int(rng.integers(365))), 100.0 * rng.integers(3, 9)
        for term in range(5):
            rise = term > 0 and rng.random() < 0.25
            premium *= 1.25 if rise else 1
            rows.append((customer, start, start + timedelta(364), premium))
            start += timedelta(365)
            if rise and term == 3:
                risen[customer] = premium
            if rng.random() < (0.6 if rise else 0.05):
                break
    terms = pl.DataFrame(rows, ["customer_id", "start", "end", "premium"], orient="row")
    as_of = START + timedelta(4 * 365)
    result = churncast.forecast(terms, cover_start="start", cover_end="end", as_of=as_of, model="logistic")
    assert first_reasons(result, risen).str.starts_with("Premium up 25%").mean() > 0.9
    who, reason = result.scores.filter(pl.col("customer_id").is_in(list(risen)))["customer_id", "reason_1"].row(0)
    assert reason == f"Premium up 25%, from {risen[who] / 1.25:.2f} to {risen[who]:.2f}"


FACTS = """
with visits as (select id, day, sum(amount) spent from log where amount >= 0 and day < $today group by all),
gaps as (select *, $today - day ago, day - lag(day) over (partition by id order by day) gap from visits)
select id, count(*) visits, min(ago) - 1 silent, max(ago) age, avg(spent) spend, list(gap order by day)[2:] gaps,
    count_if(ago <= 30)::int recent, count_if(ago between 31 and 60)::int previous,
    (select count(*) from log where id = g.id and amount < 0 and day < $today) refunds,
    (select list($today - day) from log where id = g.id and amount >= 0 and channel = 'web' and day < $today) web
from gaps g group by id
"""
CLAIMS = {
    r"Silent for (\d+) days?": lambda f, n: n == f["silent"] > 0,
    r"only visit|Only one visit": lambda f: f["visits"] == 1,
    r"usually back within (\d+)": lambda f, n: len(f["gaps"]) > 1 and np.mean(np.array(f["gaps"]) <= n) > 0.5,
    r"last (?:time )?back after (\d+)": lambda f, n: n == f["gaps"][-1],
    r"^(\d+) visits in (\d+) days; .* (\d+)": lambda f, n, age, loyal: (
        (n, age) == (f["visits"], f["age"]) and n < loyal
    ),
    r"A visit every (\d+) days; .* (\d+)": lambda f, n, loyal: n == f["age"] // f["visits"] > loyal,
    r"(\d+) visits? in the last 30 days": lambda f, n: n == f["recent"],
    r"after (\d+) before": lambda f, n: n == f["previous"] > f["recent"],
    r"for (\d+) days, but a visit only every (\d+)": lambda f, age, n: (age, n) == (f["age"], age // f["visits"]),
    r"first seen (\d+) day": lambda f, n: n == f["age"],
    r"Spends ([\d.]+)": lambda f, n: abs(n - f["spend"]) < 0.006,
    r"(\d+) refunds? worth ([\d.]+)": lambda f, n, total: n == f["refunds"] and total == 5 * n,
    r"No 'web' events": lambda f: not f["web"],
    r"Last 'web' event (\d+)": lambda f, n: n == min(f["web"]) > 30,
    r"'web': (\d+) event": lambda f, n: n == sum(ago <= 30 for ago in f["web"]),
}


@given(logs(min_size=5))
def test_every_sentence_is_true_of_its_customer(log):
    records = Records.of_log(log, DAY_0 + 120)
    facts = pl.DataFrame(duckdb.sql(FACTS.replace("$today", f"date '{START + timedelta(100)}'"))).sort("id")
    if facts.is_empty():
        return
    figures = customer_figures(records, Pairs.on(records.ids.find(facts["id"]), DAY_0 + 100), 30, LOG_IDEAS)
    wording = Wording.of(figures, {idea: own.medians() for idea, own in figures.items()}, len(facts))
    for sentences in wording.write(np.indices((len(LOG_IDEAS), len(facts)))[0]):
        for sentence, own in zip(sentences, facts.iter_rows(named=True), strict=True):
            claims = [(re.search(claim, sentence or ""), holds) for claim, holds in CLAIMS.items()]
            checks = [holds(own, *map(float, found.groups())) for found, holds in claims if found]
            assert sentence is None or (checks and all(checks)), (sentence, own)


def test_reasons_are_the_same_alone_as_in_a_crowd_and_never_repeat():
    data = training(random_log())
    fitted = build_model("mbg-nbd", "activity", {}).fit(data)
    explainer, active = Explainer.of(fitted, data), np.flatnonzero(data.task.standing(data.records).active)

    def reasons(records, who):
        pairs = Pairs.on(who, records.as_of)
        churn = fitted.predict(records, pairs, data.base).churn
        return explainer.reasons(fitted, data.task, records, pairs, data.base, churn)

    together = reasons(data.records, active)
    alone = pl.concat(reasons(data.records.take(np.array([who])), np.array([0])) for who in active[:25])
    assert alone.equals(together[:25])
    assert together["reason_2"].count() and not (together["reason_1"] == together["reason_2"]).any()
    assert reasons(data.records, active[:0]).schema == dict.fromkeys(REASONS, pl.String)


def test_a_model_that_tells_nobody_apart_gives_no_reasons():
    result = churncast.forecast(random_log(), horizon=30, model="base-rate")
    assert result.drivers.is_empty()
    assert result.scores["reason_1"].count() == 0
