import duckdb
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from support import DAY_0, logs, tidy_log

from churncast.core.arrays import signed_log
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Features
from churncast.core.records import Records
from churncast.features.daily import DailyRfm, DailySeries, DailyStatistics
from churncast.features.daily_months import MonthlyTotals
from churncast.features.daily_series import daily_channels, daily_series
from churncast.features.daily_summaries import rfm, spans, statistics

CHANNELS = ("web", "(refund)", "(other)")
CELLS = """
    with totals as (
        select id, day, if(amount < 0, '(refund)', channel) as channel, coalesce(nullif(sum(amount), 0), count(*)) as v
        from log group by all
    ), cells as (
        select id, day, if(channel in ('web', '(refund)'), channel, '(other)') as channel, sum(v) as v
        from totals group by all
    )
"""


def summaries(values):
    series = np.array([[values]], np.float32)
    return np.concatenate([rfm(series), statistics(series)], axis=3)[0, 0]


def everyone(log, day):
    records = Records.of_log(log, DAY_0 + 120)
    return records, Pairs.on(np.arange(len(records)), DAY_0 + day), records.ids.text.to_list()


def test_worked_example():
    values = np.zeros(30)
    values[[1, 4, 8, 22, 26]] = 4, 1, 5, 2, 8
    expected = [
        [3, 5, 20, 0, 8, 0.666667, 3.222222, 0, 0, 0, 2.926302, 7.839239],
        [1, 3, 10, 0, 5, 1, 3.2, 0, 0, 0.75, 1.467420, 0.359375],
        [10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        [3, 2, 10, 0, 8, 1, 5.8, 0, 0, 0, 2.405455, 4.164090],
    ]
    np.testing.assert_allclose(summaries(values), expected, atol=1e-6, rtol=0)


def test_quartiles_interpolate():
    expected = [0, 5, 24, 0, 10, 4, 12.333333, 1.25, 3, 6.25, 0.554103, -1.104456]
    np.testing.assert_allclose(summaries([0, 1, 2, 4, 7, 10])[0], expected, atol=1e-6, rtol=0)


def test_a_constant_span_has_no_shape():
    assert not summaries([0.1] * 30)[:, [6, 10, 11]].any()


def test_spans_are_the_whole_and_near_equal_thirds():
    assert spans(30).tolist() == [[0, 30], [0, 10], [10, 20], [20, 30]]
    assert spans(14).tolist() == [[0, 14], [0, 4], [4, 9], [9, 14]]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(
    arrays(
        "f4", st.tuples(st.just(3), st.just(2), st.integers(3, 40)), elements=st.sampled_from([0, 0, -3, 0.5, 2, 90])
    )
)
def test_statistics_agree_with_scipy(series):
    for span, (start, stop) in enumerate(spans(series.shape[2])):
        v = series[..., start:stop].astype(float)
        plain = v.min(2), v.max(2), v.mean(2), v.var(2), *np.quantile(v, [0.25, 0.5, 0.75], axis=2)
        expected = np.nan_to_num(np.stack([*plain, stats.skew(v, 2), stats.kurtosis(v, 2)], 2))
        np.testing.assert_allclose(statistics(series)[:, :, span], expected, rtol=1e-5, atol=1e-6)


@given(logs(min_size=20), st.integers(1, 120), st.integers(3, 60))
def test_series_and_its_summaries_agree_with_sql(log, day, window):
    log = log.filter(pl.col("channel") == "web", pl.col("amount") != 0).vstack(log)  # several rows a day
    records, pairs, ids = everyone(log, day)
    series = daily_series(records.log, pairs, CHANNELS, window)
    found = duckdb.sql(f"""{CELLS}
        select id, channel, list(coalesce(v, 0) order by back desc), coalesce(min(back) filter (v <> 0), {window}),
            count(v), coalesce(sum(v), 0), var_pop(coalesce(v, 0)), quantile_cont(coalesce(v, 0), 0.75)
        from (
            select id, channel, back, date '2022-01-01' + ({day} - 1 - back)::int as day
            from (select distinct id from log), unnest({list(CHANNELS)}) c(channel), range({window}) r(back)
        ) left join cells using (id, channel, day) group by id, channel
    """).fetchall()
    assert len(found) == 3 * len(ids)
    for customer, channel, values, *expected in found:
        own = series[ids.index(customer), CHANNELS.index(channel)]
        np.testing.assert_allclose(own, values)
        np.testing.assert_allclose(summaries(own)[0, [0, 1, 2, 6, 9]], expected, rtol=1e-5)


@given(logs(min_size=20), st.integers(1, 120))
def test_monthly_totals_agree_with_sql(log, day):
    records, pairs, ids = everyone(log, day)
    expected = np.zeros((len(ids), len(CHANNELS), 2, 3))
    for customer, channel, back, *totals in duckdb.sql(f"""{CELLS}
        select id, channel, date_diff('month', day, date '2022-01-01' + {day}) as back, sum(v), count(*)
        from cells where back between 1 and 3 group by all
    """).fetchall():
        expected[ids.index(customer), CHANNELS.index(channel), :, 3 - back] = totals
    found = MonthlyTotals(CHANNELS, 3).compute(records, pairs, Base.of(records))
    np.testing.assert_allclose(found, signed_log(expected.reshape(len(ids), -1)), rtol=1e-5)


@given(logs(), st.integers(1, 119))
def test_the_future_changes_nothing(log, day):
    records, pairs, _ = everyone(log, day)
    features = Features(tuple(view(CHANNELS, 30) for view in (DailySeries, DailyRfm, DailyStatistics)))
    past = records.until(DAY_0 + day)
    assert (features.compute(records, pairs, Base.of(records)) == features.compute(past, pairs, Base.of(past))).all()


def test_names_follow_the_columns():
    records, pairs, _ = everyone(tidy_log([("a", 28, 7.0, "shop"), ("a", 3, 2.0, "web")]), 30)
    features = Features(tuple(view(("shop", "web"), 30) for view in (DailySeries, DailyRfm, DailyStatistics)))
    row = dict(zip(features.names, np.expm1(features.compute(records, pairs, Base.of(records))[0]), strict=True))
    assert len(row) == 2 * (30 + 12 + 36)
    names = "shop, day 29", "shop recency, days 21-30", "web max, days 1-10", "web max, days 11-20"
    assert [row[name] for name in names] == pytest.approx([7, 1, 2, 0])


def test_the_quietest_of_many_channels_are_pooled():
    records, pairs, _ = everyone(tidy_log([("a", day, 1.0, f"c{k}") for k in range(20) for day in range(k + 1)]), 30)
    channels = daily_channels(Base.of(records))
    assert channels == (*(f"c{k}" for k in range(19, 8, -1)), "(other)")
    assert daily_series(records.log, pairs, channels, 30)[0, -1].sum() == sum(range(1, 10))
