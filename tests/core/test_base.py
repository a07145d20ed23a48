import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import DAY_0, logs, sql, tidy_log

from churncast.core.base import Base
from churncast.core.records import Records

DAYS = 20
COUNTS = """
    select 'visits', day, count(*) from visits group by all
    union all select if(amount < 0, '(refund)', channel), day, count(distinct id) from log group by all
"""


def base_of(log, day=DAYS):
    return Base.of(Records.of_log(log, DAY_0 + day))


def counts(base):
    """Every count above zero, as (what, days after START, count)."""
    series = {"visits": base.visits, **base.channels}
    assert {len(days) for days in series.values()} == {base.span}
    first = base.start - DAY_0
    return {(name, first + k, days[k]) for name, days in series.items() for k in np.flatnonzero(days)}


@given(logs(DAYS, min_size=10))
def test_counts_agree_with_sql(log):
    assert counts(base_of(log)) == set(sql(COUNTS, log).rows())


@given(logs(DAYS, min_size=10), st.lists(st.integers(0, 3), min_size=6, max_size=6))
def test_buckets_add_up_to_the_whole(log, buckets):
    """Whether each bucket is read on its own, and so knows only its own channels, or is taken from the whole."""
    records = Records.of_log(log, DAY_0 + DAYS)
    whole = Base.of(records)
    parts = [records.take(np.flatnonzero(np.equal(buckets[: len(records)], k))) for k in range(4)]
    read_apart = [base_of(log.filter(log["id"].is_in(part.ids.text.to_list()))) for part in parts]
    for merged in Base.merge([Base.of(part) for part in parts]), Base.merge(read_apart):
        assert (merged.start, merged.as_of, counts(merged)) == (whole.start, whole.as_of, counts(whole))
        assert merged.busiest_channels(3) == whole.busiest_channels(3)


@given(logs(DAYS, min_size=10), st.integers(-1, DAYS))
def test_until_gives_the_summary_of_that_day(log, day):
    cut, then = base_of(log).until(DAY_0 + day), base_of(log, day)
    assert (cut.start, cut.as_of, counts(cut)) == (then.start, then.as_of, counts(then))
    assert cut.busiest_channels(9) == then.busiest_channels(9)


def test_the_busiest_channels_come_first_and_ties_go_by_name():
    base = base_of(tidy_log([("a", day, 1.0, name) for day, name in enumerate(["web", "web", "shop", "app"])]))
    assert base.busiest_channels(2) == ("web", "app")
