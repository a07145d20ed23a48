"""What holds for every feature of a log, whichever blocks `standard_blocks` chooses."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DAY_0, START, every_pair, logs, random_log, tidy_log, training

from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Features
from churncast.core.records import Records
from churncast.features.rfm import Rfm
from churncast.features.standard import standard_blocks

HORIZONS = {90: 7, 900: 60}  # by the length of the log: the longer one has seasons
short_and_long = pytest.mark.parametrize("days", HORIZONS)


@cache
def shop(days):
    """A log with refunds and channels, and the features chosen for it."""
    log = random_log(120, days).vstack(tidy_log([("c0", day, -4.0, "web") for day in range(3, days, 11)]))
    return log, Features((Rfm(), *standard_blocks(training(log, days, HORIZONS[days]))))


def by_id(features, log, as_of, ids, day):
    records = Records.of_log(log, DAY_0 + as_of)
    return features.compute(records, Pairs.on(records.ids.find(ids), DAY_0 + day), Base.of(records))


def assert_same(features, found, expected):
    same = np.isclose(found, expected, rtol=1e-6, atol=1e-6).all(axis=0)
    assert not [name for name, equal in zip(features.names, same, strict=True) if not equal]


@short_and_long
@given(data=st.data())
def test_the_future_changes_nothing(days, data):
    """Training computes a past day's features from records and a base that go on beyond it."""
    (log, features), day = shop(days), data.draw(st.integers(days // 10, days - 1))
    log = log.vstack(data.draw(logs(days, min_size=20)))
    past = log.filter((pl.col("day") - START).dt.total_days() < day)
    ids = past["id"].unique(maintain_order=True)
    on_the_day = tidy_log([(who, day, 7.0, "a new channel") for who in (*ids, "a newcomer")])
    other = data.draw(logs(days - day)).with_columns(pl.col("day") + pl.duration(days=day))
    then = by_id(features, past, day, ids, day)
    for later in log, pl.concat([past, on_the_day, other]):
        assert_same(features, by_id(features, later, days, ids, day), then)


@short_and_long
@given(data=st.data())
def test_given_the_base_a_pair_needs_only_its_own_customer_in_any_row_order(days, data):
    (log, features), own = shop(days), data.draw(logs(days, min_size=10))
    crowd = Records.of_log(log.vstack(own), DAY_0 + days)
    alone = Records.of_log(own.filter(id=own["id"][0]).reverse(), DAY_0 + days)
    base, dates = Base.of(crowd), range(days, 0, -days // 12)
    pairs = every_pair(crowd, dates)
    in_crowd = features.compute(crowd, pairs, base)[pairs.who == crowd.ids.find(alone.ids.text)]
    assert_same(features, features.compute(alone, every_pair(alone, dates), base), in_crowd)


@short_and_long
@given(data=st.data())
def test_any_log_gives_finite_features_with_distinct_names(days, data):
    kept = data.draw(st.sampled_from([(), ("amount",), ("channel",), ("amount", "channel")]))
    tiny = training(data.draw(logs(days)).select("id", "day", *kept), days, HORIZONS[days])
    for features in shop(days)[1], Features(standard_blocks(tiny)):
        assert np.isfinite(tiny.matrix(features, every_pair(tiny.records, range(days + 1)))).all()
        assert len(set(features.names)) == len(features.names)
