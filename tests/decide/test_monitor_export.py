import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from churncast.core.base import Base
from churncast.core.errors import InputError
from churncast.decide.monitor_export import export_notes, from_start, is_subset, refuse_lost_days

WEEK = np.array([1, 1, 1, 1, 1, 0, 0])  # closed at weekends


def base(visits, start=0, **channels):
    visits = np.asarray(visits, float)
    return Base(start, start + len(visits), visits, channels or {"activity": visits})


@given(st.integers(0, 999), st.integers(1, 200), st.sampled_from([0.5, 5, 20, 500]), st.booleans())
def test_an_ordinary_export_is_never_refused(seed, days, level, closes):
    visits = np.random.default_rng(seed).poisson(level * np.resize(WEEK if closes else 1, days))
    assert refuse_lost_days(base(visits), base([])) is None
    assert export_notes(base(visits), base(visits)) == []


@pytest.mark.parametrize(("lost", "left"), [(3, 0), (5, 0), (20, 0), (5, 3)])
def test_lost_days_are_refused_even_with_a_few_rows_left(lost, left):
    visits = 100 * np.resize(WEEK, 138)
    visits[-lost:] = left
    with pytest.raises(InputError, match="lost them"):
        refuse_lost_days(base(visits), base(visits[:100]))


def test_one_channel_that_stops_is_noted():
    shop, web = np.full(100, 90.0), np.append(np.full(95, 30.0), np.zeros(5))
    fresh = base(shop + web, shop=shop, web=web)
    assert export_notes(fresh, fresh) == ["The channel 'web' has gone quiet for the last 5 days."]


def test_a_subset_is_told_from_a_shorter_or_later_export():
    saved = base(np.full(100, 50))
    assert is_subset(base(np.full(110, 10)), saved)
    assert is_subset(base(np.full(5, 1), start=105), saved)
    assert not is_subset(base(np.full(60, 49), start=50), saved)
    assert not is_subset(base(np.full(60, 45), start=105), saved)


def test_a_subset_begins_with_the_whole_log():
    saved = base(np.full(100, 50))
    some = from_start(base(np.full(5, 1), start=105), saved)
    assert some.start == saved.start and some.span == len(some.visits) == 110
