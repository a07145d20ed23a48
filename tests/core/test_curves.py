import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from churncast.core.curves import between, cumulative_hazard, hazard, median_wait, survival_at

DAYS = (1, 5, 30, 90)
curves = st.lists(st.floats(0.01, 1), min_size=4, max_size=4).map(lambda steps: np.cumprod([steps], axis=1))


@given(st.floats(0.01, 0.5), st.floats(0, 90))
def test_a_constant_hazard_is_read_back_exactly(rate, day):
    survival = np.exp(-rate * np.array([DAYS]))
    assert hazard(DAYS, survival) == pytest.approx(rate)
    assert cumulative_hazard(survival)[0] == pytest.approx(rate * np.array(DAYS))
    assert survival_at(DAYS, survival, [day])[0, 0] == pytest.approx(np.exp(-rate * day))
    assert between(survival_at(DAYS, survival, [day, 90])).item() == pytest.approx(
        np.exp(-rate * day) - np.exp(-rate * 90)
    )
    assert median_wait(DAYS, survival)[0] == pytest.approx(np.log(2) / rate)


@given(curves)
def test_a_curve_is_a_half_at_its_median_or_has_none(survival):
    median = median_wait(DAYS, survival)[0]
    if survival[0, -1] > 0.5:
        assert np.isnan(median)
    else:
        assert survival_at(DAYS, survival, [median])[0, 0] == pytest.approx(0.5)


def test_a_curve_is_not_extended_past_its_last_day():
    found = survival_at(DAYS, np.array([[0.9, 0.8, 0.7, 0.6]]), [0, 5, 90, 91])
    np.testing.assert_array_equal(found, [[1, 0.8, 0.6, np.nan]])


def test_a_curve_that_reaches_zero_gives_finite_answers():
    survival = np.array([[0.9, 0, 0, 0]], np.float32)
    assert np.isfinite(hazard(DAYS, survival)).all()
    assert 1 < median_wait(DAYS, survival)[0] < 5
    assert between(survival)[0] == pytest.approx([0.9, 0, 0])
