import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der, rosen_hess

from churncast.models.newton import maximise


@pytest.mark.parametrize("start", [(-1.2, 1.0), (0.0, 3.0), (5.0, -5.0)])
def test_it_follows_a_curved_valley(start):
    peak = maximise(lambda p: (-rosen(p), -rosen_der(p), -rosen_hess(p)), np.array(start), 0.0)
    assert peak.point == pytest.approx([1, 1], abs=1e-5)


def test_it_steps_back_from_where_the_objective_is_undefined():
    peak = maximise(lambda p: (np.log(p[0]) - 10 * p[0], 1 / p - 10, -np.diag(p**-2)), np.ones(1), 0.0)
    assert peak.point == pytest.approx([0.1])


def test_the_ridge_holds_a_parameter_that_would_grow_for_ever():
    peak = maximise(lambda p: (p[0], np.ones(1), np.zeros((1, 1))), np.array([3.0]), 0.1)
    assert peak.point == pytest.approx([13])
