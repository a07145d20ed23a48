import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DAY_0, every_pair, logs, pair_table, sql, tidy_log

from churncast.core.records import Records

DAYS = 12  # so few that customers often have several rows a day
crowded = logs(DAYS, min_size=15)
activity_channels = st.sampled_from([None, ("web",), ("web", "shop"), ("phone",)])


def listed(records):
    """The visits and the events as rows, in the order in which they are kept."""
    history = records.log

    def rows(events, *more):
        ids, days = records.ids.text[events.owners()], events.day - DAY_0
        return list(zip(ids, days.tolist(), *more, events.amount.tolist(), events.rows.tolist(), strict=True))

    return rows(history.visits), rows(history.events, [history.channels[code] for code in history.events.channel])


def assert_holds(records, log, before=DAYS, channels=None):
    counted = f"channel in {list(channels)}" if channels else "true"
    totals = f"sum(amount), count(*) from log where day < {before}"
    visits = sql(f"select id, day, {totals} and amount >= 0 and {counted} group by all", log)
    events = sql(f"select id, day, if(amount < 0, '(refund)', channel) as kind, {totals} group by all", log)
    ids = records.ids.text.to_list()
    for found, expected in zip(listed(records), (visits, events), strict=True):
        assert sorted(found) == sorted(expected.rows())
        assert found == sorted(found, key=lambda row: (ids.index(row[0]), row[1]))
    assert records.as_of == records.log.as_of == DAY_0 + before


@given(crowded, st.integers(1, DAYS), activity_channels)
def test_visits_and_events_are_the_daily_totals_before_as_of(log, day, channels):
    records = Records.of_log(log, DAY_0 + day, channels)
    assert_holds(records, log, day, channels)
    assert set(records.ids.text) == set(sql(f"select id from log where day < {day}", log)["id"])


@given(crowded)
def test_without_amounts_or_channels_each_row_counts_as_one(log):
    records = Records.of_log(log.select("id", "day"), DAY_0 + DAYS)
    assert_holds(records, log.with_columns(amount=1.0, channel=pl.lit("activity")))
    assert not records.log.has_amounts


@given(crowded, st.integers(0, DAYS), activity_channels)
def test_until_forgets_the_day_and_later_ones_but_no_customer(log, day, channels):
    records = Records.of_log(log, DAY_0 + DAYS, channels)
    past = records.until(DAY_0 + day)
    assert_holds(past, log, day, channels)
    assert len(past.log.visits.offsets) == len(past.log.events.offsets) == len(records) + 1


def test_until_cannot_look_ahead():
    with pytest.raises(ValueError, match="forward"):
        Records.of_log(tidy_log([("a", 0)]), DAY_0 + 5).until(DAY_0 + 6)


@given(crowded, st.data())
def test_take_keeps_the_chosen_customers_whole(log, data):
    records = Records.of_log(log, DAY_0 + DAYS)
    positions = st.sets(st.integers(0, len(records) - 1)).map(lambda some: np.array(sorted(some), np.int64))
    start, stop = sorted(data.draw(st.integers(0, len(records))) for _ in range(2))
    for chosen in data.draw(positions), slice(start, stop):
        ids = np.array(records.ids.text.to_list())[chosen].tolist()
        part = records.take(chosen)
        assert part.ids.text.to_list() == ids
        assert_holds(part, log.filter(pl.col("id").is_in(ids)))


@given(crowded)
def test_a_pair_ends_after_the_last_visit_before_its_day(log):
    records = Records.of_log(log, DAY_0 + DAYS)
    pairs, visits = every_pair(records, range(-1, DAYS + 1)), records.log.visits
    query = "select count(day) from pairs p left join visits v on v.id = p.id and day < today group by n order by n"
    expected = sql(query, log, pairs=pair_table(records, pairs)).to_series().to_list()
    assert (visits.ends(pairs.who, pairs.day) - visits.offsets[pairs.who]).tolist() == expected


@given(st.permutations([1e8, 0.1, 0.3, 3.3, 1e-3, 7e7]))
def test_the_order_of_a_days_rows_does_not_reach_its_total(amounts):
    def of(values):
        return listed(Records.of_log(tidy_log([("a", 0, value) for value in values]), DAY_0 + 1))

    assert of(amounts) == of(sorted(amounts))


def test_days_before_1970_sort_first():
    log = tidy_log([("a", day - DAY_0, 1.0, "web") for day in (1, -1, 0, -400)])
    assert_holds(Records.of_log(log, DAY_0 + DAYS), log)
