import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import DAY_0, logs, tidy_log, training

from churncast.core.examples import Pairs
from churncast.core.features import Features
from churncast.features.gaps import Gaps, gaps_after_visits


def test_events_of_one_day_make_no_gap():
    records = training(tidy_log([("a", day) for day in (0, 4, 4, 14, 20, 20)]), days=41).records
    days, complete = gaps_after_visits(records)
    assert (days.tolist(), complete.tolist()) == ([4, 10, 6, 20], [True, True, True, False])


@given(logs(), st.integers(0, 120), st.integers(0, 5))
def test_gaps_are_those_of_the_activity_before_the_day(log, day, steps):
    data = training(log, days=120)
    x = data.matrix(Features((Gaps(steps),)), Pairs.on(np.arange(len(data.records)), DAY_0 + day))
    for customer, row in zip(data.records.ids.text, x, strict=True):
        own = log.filter(log["id"] == customer, log["amount"] >= 0)["day"].to_physical() - DAY_0
        earlier = sorted({visit for visit in own if visit < day})
        expected = [0] * (steps + 1) + np.diff([*earlier, day - 1]).tolist()
        assert row.tolist() == expected[-steps - 1 :]
