import duckdb
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from policy_data import COVER, book, dated, on, read, term_histories, terms_of
from support import DAY_0, public_data

import churncast
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Features
from churncast.features.engagement import Engagement
from churncast.features.static import static_blocks
from churncast.options import Options
from churncast.read.policies import records_of_terms
from churncast.tasks.renewal import Renewal

OPTIONS = Options(policy="policy", censor=("Death",), income_channels=("payment",))

# The label of each policy on $day, from what was known before $today.
LABELS = """
WITH t AS (
    SELECT *, row_number() OVER () AS term,
           least(coalesce("end", DATE '2999-01-01'), if(cancelled < $today, cancelled, DATE '2999-01-01')) AS stop,
           least(coalesce("end", DATE '2999-01-01'), if(cancelled < $day, cancelled, DATE '2999-01-01')) AS expected
    FROM terms WHERE start < $today AND (cancelled IS NULL OR cancelled > start)
), current AS (
    SELECT *, if(expected = DATE '2999-01-01', $day + $horizon - 1, expected) AS due,
           (SELECT min(e.day) FROM events e WHERE e.customer_id = t.customer_id AND e.channel = 'payment'
                   AND e.amount >= 0 AND e.day > t.stop AND e.day < $today) AS paid
    FROM t WHERE start < $day
    QUALIFY row_number() OVER (
        PARTITION BY customer_id, policy
        ORDER BY expected DESC, start DESC, "end" DESC NULLS FIRST, premium DESC,
                 cancelled DESC NULLS FIRST, cause DESC NULLS FIRST) = 1
)
SELECT customer_id, policy, CASE
    WHEN due + $grace >= $today THEN NULL
    WHEN stop > due THEN 0
    WHEN EXISTS (FROM t WHERE t.customer_id = c.customer_id AND t.policy = c.policy
                 AND t.start <= c.stop + $grace AND t.stop > c.stop) THEN 0
    WHEN paid <= stop + $grace AND NOT EXISTS (
        FROM t WHERE t.customer_id = c.customer_id AND t.policy <> c.policy AND c.paid BETWEEN t.start AND t.stop
    ) THEN 0
    WHEN cause = 'death' THEN NULL
    ELSE 1 END
FROM current c
"""


def records_on(day, terms, events):
    terms, events = (frame.rename({"customer_id": "id"}) for frame in (terms, events))
    return records_of_terms(terms, DAY_0 + day, OPTIONS, events)


@settings(max_examples=60)
@given(term_histories(), st.integers(100, 200), st.sampled_from([30, 5, 0]))
def test_labels_agree_with_sql(history, today, grace):
    terms, events = history
    records, database = records_on(today, terms, events), duckdb.connect()
    database.register("terms", terms).register("events", events)
    for day in range(1, 101, 20):
        labels = Renewal(grace, horizon=7).label(records, Pairs.on(np.arange(len(records)), DAY_0 + day)).churned
        ours = zip(records.ids.text, records.terms.policy, labels, strict=True)
        theirs = database.execute(LABELS, {"day": on(day), "today": on(today), "grace": grace, "horizon": 7}).fetchall()
        assert {row for row in ours if not np.isnan(row[2])} == {row for row in theirs if row[2] is not None}


@given(term_histories(), st.integers(1, 130), st.randoms())
def test_later_rows_and_row_order_change_nothing(history, day, random):
    terms, events = history
    late = pl.col("cancelled") >= on(day)
    running = pl.min_horizontal("end", "cancelled").fill_null(on(day)) >= on(day)
    earlier = terms.filter(pl.col("start") < on(day)).with_columns(
        pl.when(~late).then("cancelled"), pl.when(~running).then("cause")
    )
    shuffled = earlier.sample(fraction=1, shuffle=True, seed=random.randrange(99))
    then, whole = records_on(day, shuffled, events.filter(pl.col("day") < on(day))), records_on(day, terms, events)
    task, pairs = Renewal(10), Pairs.on(np.arange(len(then)), DAY_0 + day)
    features = Features((Engagement(("payment", "call")), *static_blocks(then)))
    x = features.compute(then, pairs, Base.of(then))
    assert np.isfinite(x).all()
    np.testing.assert_array_equal(features.compute(whole, pairs, Base.of(whole)), x)
    assert_frame_equal(task.standing(whole).columns, task.standing(then).columns)

    # A pair of an earlier day sees the same in a longer history.
    longer = records_on(200, terms, events)
    keys = list(zip(longer.ids.text, longer.terms.policy, strict=True))
    who = [keys.index(key) for key in zip(then.ids.text, then.terms.policy, strict=True)]
    np.testing.assert_array_equal(features.compute(longer, Pairs.on(who, DAY_0 + day), Base.of(then)), x)


def standing_of(terms, day, **options):
    records, _ = read(terms, day, **options)
    standing = Renewal().standing(records)
    return standing.columns.with_columns(id=records.ids.text, active=standing.active, settled=standing.settled)


@pytest.mark.parametrize(
    ("rows", "day", "renewal", "end"),
    [
        ([(0, 364, None)], 394, "open", 364),  # the last day of grace
        ([(0, 364, None)], 395, "churned", 364),
        ([(0, 364, None), (340, 704, None)], 350, "open", 704),  # an early renewal moves the end
        ([(0, 364, None), (365, 729, None)], 365, "open", 364),  # issued ahead
        ([(0, 364, None), (365, 729, 365)], 400, "churned", 364),  # never in force
        ([(0, 364, 100)], 100, "open", 364),  # the cancellation is dated as-of
        ([(0, 364, 100)], 131, "churned", 100),
        ([(0, 364, None), (30, 60, None)], 200, "open", 364),  # a short term inside a long one
        ([(0, 29, None), (200, 229, None)], 210, "open", 229),  # a return
        ([(0, None, None)], 5000, "open", None),
    ],
)
def test_where_a_policy_stands(rows, day, renewal, end):
    terms = terms_of([("a", *row) for row in rows], cancelled=pl.Date)
    row = standing_of(terms, day, cancelled="cancelled").row(0, named=True)
    assert (row["renewal"], row["cover_end"], row["active"]) == (renewal, on(end), renewal == "open")
    assert row["settled"] == 1 if renewal == "churned" else np.isnan(row["settled"])


@pytest.mark.parametrize(("paid_for", "motor"), [(None, "churned"), ("home", "churned"), ("motor", "renewed")])
def test_a_live_policy_and_its_payments_do_not_hide_a_lapsed_one(paid_for, motor):
    terms = terms_of([("a", 0, 364, "motor"), ("a", 200, 564, "home")], product=pl.String)
    log = dated([("a", 380, "payment"), ("a", 399, "call")], customer_id=pl.String, date=pl.Date, channel=pl.String)
    log = log if paid_for is None else log.with_columns(product=pl.lit(paid_for))
    standing = standing_of(terms, 400, policy="product", activity=log)
    assert dict(standing.select("policy_id", "renewal").rows()) == {"home": "open", "motor": motor}


def test_the_sample_has_the_lapse_rate_of_the_terms_and_trials_see_no_later_day():
    terms = book(3000)
    records, _ = read(terms, 1200)
    due = terms.with_columns(lapsed=pl.col("start") == pl.col("start").max().over("customer_id"))
    examples = Renewal().sample(records, 10_000, seed=0)
    covered = examples[records.terms.cover(examples).end >= examples.day]
    assert covered.churned.mean() == pytest.approx(due.filter(pl.col("end") < on(1170))["lapsed"].mean(), abs=0.003)
    assert len(Renewal().sample(records, 500, seed=0)) in range(400, 501)
    trials = Renewal().trials(records, 3, seed=0)
    assert len(trials) == 3
    for trial in trials:
        assert trial.past.terms.start.max() < trial.past.as_of == trial.test.day[0]
        assert not np.isnan(trial.test.churned).any()


def test_even_the_earliest_trial_learns_from_the_true_lapse_rate_and_is_tested_on_it():
    rng = np.random.default_rng(0)
    first, terms = rng.integers(0, 1100, 30_000), rng.geometric(0.25, 30_000)
    rows = [(f"p{i}", first[i] + 365 * k, first[i] + 365 * k + 364) for i in range(30_000) for k in range(terms[i])]
    trials = Renewal().trials(read(terms_of(rows), 1100)[0], 4, seed=0)
    assert len(trials) == 4
    for trial in trials:
        for examples in (Renewal().sample(trial.past, 100_000, seed=0), trial.test):
            covered = examples[trial.past.terms.cover(examples).end >= examples.day]
            assert covered.churned.mean() == pytest.approx(0.25, abs=3 * np.sqrt(0.25 * 0.75 / len(covered)))


def test_subscriptions_whose_end_is_filled_in_on_leaving_get_their_true_monthly_risk():
    rng = np.random.default_rng(0)
    start, plan = rng.integers(0, 700, 2500), rng.choice(["trial", "pro"], 2500)
    end = start + rng.geometric(np.where(plan == "trial", 0.01, 0.002))
    rows = [(f"s{i}", start[i], end[i] if end[i] < 900 else None, plan[i]) for i in range(2500)]
    terms = terms_of(rows, plan=pl.String)
    scores = churncast.forecast(terms, as_of=on(700), model="logistic", **COVER).scores
    running = scores.filter(pl.col("cover_end").is_null()).join(terms, on="customer_id")
    risk = dict(running.group_by("plan").agg(pl.col("churn_probability").mean()).rows())
    assert risk == pytest.approx({"trial": 1 - 0.99**30, "pro": 1 - 0.998**30}, rel=0.15)
    blanked = terms.with_columns(pl.when(pl.col("end") < on(700)).then("end"))
    assert_frame_equal(churncast.forecast(blanked, as_of=on(700), model="logistic", **COVER).scores, scores)


def test_later_rows_change_no_score_and_a_saved_model_repeats_them(tmp_path):
    terms, options = book(700), {"as_of": on(1000), "known_at_end": "accidents", **COVER}
    result = churncast.forecast(terms, **options)
    earlier = terms.filter(pl.col("start") < on(1000)).reverse()
    earlier = earlier.with_columns(accidents=pl.when(pl.col("end") < on(1000)).then("accidents").otherwise(99))
    assert_frame_equal(churncast.forecast(earlier, **options).scores, result.scores)
    assert_frame_equal(
        churncast.score(terms, result.save(tmp_path, report=False), as_of=on(1000)).scores, result.scores
    )
    top = result.scores.join(terms, left_on=["customer_id", "cover_end"], right_on=["customer_id", "end"])
    np.testing.assert_allclose(top["value_at_risk"], top["churn_probability"] * top["premium"], atol=0.01)


def test_a_second_file_sums_up_each_customer(tmp_path):
    number = pl.col("customer_id").str.slice(1).cast(int)
    terms = book(300).with_columns(policy_no="customer_id", customer_id=number // 3)
    result = churncast.forecast(terms, as_of=on(1200), policy="policy_no", model="logistic", **COVER)
    customers = pl.read_csv(result.save(tmp_path, report=False) / "customers.csv")
    assert (result.scores["policy_id"].n_unique(), len(customers), customers["policies"].max()) == (300, 100, 3)
    assert customers["expected_lapses"].sum() == pytest.approx(result.expected_churners[0], rel=1e-3)
    fleet = pl.concat([result.scores[:1].with_columns(value_at_risk=pl.lit(999.25, pl.Float32))] * 20_001)
    assert Renewal().summaries(fleet)["customers"]["value_at_risk"].item() == 999.25 * 20_001


def test_a_quarter_of_the_spanish_terms_are_not_renewed():
    options = {"cover_start": "date_last_renewal", "cover_end": "date_next_renewal", "cancelled": "date_lapse"}
    table = pl.read_parquet(public_data("contracts/spanish_motor.parquet"))
    records, reading = read(table, (on(0).replace(2018, 12, 1) - on(0)).days, **options)
    assert reading.skipped == {"cancelled on or before their start": 14_836}
    assert Renewal().sample(records, 100_000, seed=0).churned.mean() == pytest.approx(0.25, abs=0.01)
