from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DAY_0, START, every_pair, logs, pair_table, random_log, sql, tidy_log

from churncast.core.errors import InputError
from churncast.core.examples import Pairs
from churncast.core.records import Records
from churncast.tasks.horizon import natural_horizon
from churncast.tasks.inactivity import Inactivity

DAYS = 40
some_logs, horizons = logs(DAYS, min_size=12), st.integers(1, 15)


def records_of(log, days=DAYS, channels=None):
    return Records.of_log(log, DAY_0 + days, channels)


def outcomes(log, records, pairs, horizon):
    query = f"""
        select id, today,
            case when count(*) filter (day >= today and day < today + {horizon}) > 0 then 0
                when today + {horizon} <= {DAYS} then 1 end::double as churned,
            coalesce(min(day) filter (day >= today) + 1, {DAYS}) - today as time,
            count(*) filter (day >= today) > 0 as event,
            count(*) filter (day >= today - {horizon} and day < today) > 0 as active,
            count(*) filter (day < today) > 0 as at_risk
        from pairs left join visits using (id) group by n, id, today order by n
    """
    return sql(query, log, pairs=pair_table(records, pairs))


def assert_labelled(examples, expected):
    for name in "churned", "time", "event", "active":
        np.testing.assert_array_equal(getattr(examples, name), expected[name].to_numpy(), name)


def on_day_100(rows, days=200, channels=None):
    """One customer's (active, time, churned) under a horizon of 30 days."""
    records = records_of(tidy_log([("a", *row) for row in rows]), days, channels)
    found = Inactivity(30).label(records, Pairs.on([0], DAY_0 + 100))
    return found.active[0], found.time[0], found.churned[0]


def test_worked_example():
    assert on_day_100([(70,), (129,)]) == (True, 30, 0)
    assert on_day_100([(69,), (130,)]) == (False, 31, 1)
    assert on_day_100([(69,), (100,)]) == (False, 1, 0)


def test_silence_is_churn_only_once_the_whole_horizon_has_passed():
    assert on_day_100([(99,)], days=130) == (True, 30, 1)
    np.testing.assert_equal(on_day_100([(99,)], days=129), (True, 29, np.nan))
    assert on_day_100([(99,), (104,)], days=105) == (True, 5, 0)


def test_a_zero_amount_is_activity_but_a_refund_or_a_channel_left_out_is_not():
    def churned(*rows):
        return on_day_100([(90, 9.0, "web"), *rows], channels=["web"])[2]

    assert churned((110, 0.0, "web")) == 0
    assert churned((110, -9.0, "web")) == 1
    assert churned((110, -9.0, "web"), (110, 2.0, "web")) == 0
    assert churned((110, 0.0, "mail")) == 1


@given(some_logs, horizons, st.integers(0, DAYS))
def test_labels_and_who_is_at_risk_agree_with_sql(log, horizon, day):
    records, task = records_of(log), Inactivity(horizon)
    pairs = every_pair(records, range(DAYS + 1))
    expected = outcomes(log, records, pairs, horizon)
    assert_labelled(task.label(records, pairs), expected)
    at_risk = records.ids.text[task.at_risk(records, DAY_0 + day)]
    assert at_risk.to_list() == expected.filter("at_risk", today=day)["id"].to_list()


@given(some_logs, horizons, st.sampled_from([5, 40, 10_000]), st.booleans())
def test_a_sample_takes_dates_whose_outcome_is_known_whatever_it_is(log, horizon, size, partial):
    """A later date is known only for those who came back, so taking it would understate churn."""
    records, last = records_of(log), DAYS - (1 if partial else horizon)
    sample = Inactivity(horizon).sample(records, size, 0, partial=partial)
    assert_labelled(sample, outcomes(log, records, sample, horizon))
    assert partial or not np.isnan(sample.churned).any()
    allowed = outcomes(log, records, every_pair(records, range(last + 1)), horizon).filter("at_risk")
    drawn = pair_table(records, sample).drop("n").rows()
    assert len(set(drawn)) == len(drawn)
    assert set(drawn) <= set(allowed.select("id", "today").rows())
    if size > len(allowed) * 10:
        assert sample.active.sum() == allowed["active"].sum()


def test_a_sample_is_no_larger_than_was_asked():
    records = records_of(random_log(20), 240)
    assert [size for size in range(1, 40) if len(Inactivity(30).sample(records, size, 0)) > size] == []


def test_a_sample_has_the_churn_rate_of_all_dates_and_follows_its_seed():
    records, task = records_of(random_log(), 240), Inactivity(30)
    everything = task.label(records, every_pair(records, range(211)))
    first, again, other = (task.sample(records, 3000, seed) for seed in (0, 0, 1))
    assert len(first) == 3000
    assert first.churned[first.active].mean() == pytest.approx(everything.churned[everything.active].mean(), abs=0.01)
    assert first.day.tolist() == again.day.tolist() != other.day.tolist()


@given(some_logs, horizons, st.integers(1, 4))
def test_a_trial_sees_only_its_past_and_grades_everyone_at_risk(log, horizon, count):
    records = records_of(log)
    trials = Inactivity(horizon).trials(records, count, 0)
    days = [trial.past.as_of - DAY_0 for trial in trials]
    assert days == sorted(set(days)) and len(days) <= count
    latest = outcomes(log, records, every_pair(records, [DAYS - horizon]), horizon)
    assert (DAYS - horizon in days) == latest["active"].any()
    for day, trial in zip(days, trials, strict=True):
        assert trial.name == str(START + timedelta(day))
        assert (trial.past.log.events.day < DAY_0 + day).all() and (trial.test.day == DAY_0 + day).all()
        assert_labelled(trial.test, outcomes(log, records, every_pair(records, [day]), horizon).filter("at_risk"))
        assert not np.isnan(trial.test.churned).any()


@pytest.mark.parametrize(("days", "expected"), [(400, [280, 310, 340, 370]), (90, [30, 40, 50, 60]), (30, [])])
def test_trials_are_a_horizon_apart_or_closer_in_a_short_log(days, expected):
    records = records_of(tidy_log([("a", day) for day in range(days)]), days)
    assert [trial.past.as_of - DAY_0 for trial in Inactivity(30).trials(records, 4, 0)] == expected


@given(some_logs, horizons)
def test_standing_agrees_with_sql(log, horizon):
    records = records_of(log)
    query = f"""
        select date '{START}' + max(day) as last_seen, coalesce(max(day) >= today - {horizon}, false) as active
        from pairs left join visits using (id) group by n, today order by n
    """
    expected = sql(query, log, pairs=pair_table(records, every_pair(records, [DAYS])))
    standing = Inactivity(horizon).standing(records)
    assert standing.columns["last_seen"].to_list() == expected["last_seen"].to_list()
    assert standing.active.tolist() == expected["active"].to_list()
    assert np.isnan(standing.settled).tolist() == expected["last_seen"].is_not_null().to_list()
    assert (standing.value >= 0).all()


def test_value_is_a_horizons_spending_net_of_refunds():
    def value(rows):
        return Inactivity(70).standing(records_of(tidy_log(rows), 2000)).value[0]

    weekly = [("a", day, 20.0) for day in range(0, 2000, 7)]
    assert value(weekly) == pytest.approx(10 * 20, rel=0.05)
    assert value(weekly + [("a", day, -5.0) for _, day, _ in weekly]) == pytest.approx(10 * 15, rel=0.05)


def test_customers_who_were_never_active_get_the_rate_of_those_before_them():
    mailed = [(f"m{k}", 1, 0.0, "mail") for k in range(200)]
    bought = [("a", 0, 9.0, "web"), *((f"m{k}", 35, 9.0, "web") for k in range(50))]
    records = records_of(tidy_log(mailed + bought), channels=["web"])
    settled = Inactivity(10).learn(records).standing(records).settled
    assert settled[~np.isnan(settled)] == pytest.approx([0.75] * 150, abs=0.005)


def test_a_log_in_which_nobody_can_have_churned_is_refused():
    with pytest.raises(InputError, match="41 days is longer than the 40-day history"):
        Inactivity(41).learn(records_of(tidy_log([("a", 0), ("a", 39)])))
    with pytest.raises(InputError, match="No row counts as activity"):
        Inactivity(5).learn(records_of(tidy_log([("a", 0, -1.0)])))


@pytest.mark.parametrize(
    ("gaps", "days", "horizon", "reason"),
    [
        ([1, 1, 2, 2], 400, 7, "at most 2 days between visits"),
        ([10, 20, 30, 30, 190], 400, 30, "at most 30 days between visits"),
        ([10, 20, 31, 31, 190], 400, 60, "at most 31 days between visits"),
        ([100], 130, 30, "the most that 130 days of history can check"),
        ([500], 400, 90, "nobody has come back"),
    ],
)
def test_the_natural_horizon_is_a_round_number_that_fits_the_gaps_and_the_history(gaps, days, horizon, reason):
    regulars = [(f"c{k}", day) for k, gap in enumerate(gaps) for day in range(0, days, gap)]
    found, sentence = natural_horizon(records_of(tidy_log([*regulars, *((f"once{k}", k) for k in range(20))]), days))
    assert found == horizon
    assert f"The horizon is {horizon} days" in sentence and reason in sentence
