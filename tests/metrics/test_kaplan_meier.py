import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sksurv.nonparametric import kaplan_meier_estimator

from churncast.metrics.kaplan_meier import Steps

waits = st.lists(st.tuples(st.integers(0, 8), st.booleans()), min_size=1, max_size=40)


def test_worked_example():
    steps = Steps.of(np.array([2, 3, 3, 5, 6, 8, 9, 12]), np.array([1, 1, 0, 1, 0, 1, 1, 0], bool))
    assert steps.at([0, 2, 3, 5, 8, 9, 500]) == pytest.approx([1, 0.875, 0.75, 0.6, 0.4, 0.2, 0.2])
    assert steps.before([2, 3]) == pytest.approx([1, 0.875])


@given(waits)
def test_both_curves_agree_with_scikit_survival(rows):
    time, event = (np.array(column) for column in zip(*rows, strict=True))
    for ours, reverse in (Steps.of, False), (Steps.of_censoring, True):
        times, expected = kaplan_meier_estimator(event, time, reverse=reverse)
        assert ours(time, event).at(times) == pytest.approx(expected)
