import tracemalloc

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge

from churncast.features.scaling import Scaler
from churncast.models.tabular import machine
from churncast.models.tabular.lesson import Lesson
from churncast.models.tabular.logit import fit_logit
from churncast.models.tabular.machine import C_CHOICES, Machine, RandomLayer, least_squares, ridge

XOR = Lesson(np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.0, 1, 1, 0]), np.zeros(4, bool), 0)
XOR_LAYER = RandomLayer(Scaler(np.zeros(2), np.ones(2)), np.array([[1.0, 1, 0], [1, 1, -1]]), "relu")


def made(rows, seed=0):
    """A lesson whose log odds are no linear function, and the true probabilities."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 4))
    truth = expit(2 * x[:, 0] * x[:, 1] - 1)
    return Lesson(x, (rng.random(rows) < truth).astype(float), np.arange(rows) % 5 == 0, seed), truth


def test_xor():
    rows = np.arange(4)
    assert XOR_LAYER(XOR.x).tolist() == [[0, 0, 1], [1, 0, 1], [1, 0, 1], [2, 1, 1]]
    assert least_squares(XOR_LAYER, XOR, rows) == pytest.approx([2, -4, -1])
    loose, tight = ridge(XOR_LAYER, XOR, rows, [10, 1])
    assert loose == pytest.approx([1.231310, -2.641454, -0.557021], abs=1e-6)
    assert tight == pytest.approx(np.array([6, -19, -1]) / 27)
    assert XOR_LAYER.scores(XOR.x, rows, tight) == pytest.approx(np.array([-1, 5, 5, -8]) / 27)


def test_platt_calibration():
    scores, y = np.array([[-1, -0.5, 0, 0.5, 1, 1.5]]).T, np.array([0.0, 0, 1, 0, 1, 1])
    assert fit_logit(scores, y) == pytest.approx([1.0710, -0.2678], abs=1e-4)


def test_penalised_logit_agrees_with_scikit_learn():
    lesson, _ = made(4000)
    x = np.column_stack([lesson.x, lesson.x[:, 0] * lesson.x[:, 1]])
    peer = LogisticRegression(C=1 / 30, tol=1e-8).fit(x, lesson.y)
    assert fit_logit(x, lesson.y, 30) == pytest.approx([*peer.coef_[0], *peer.intercept_], abs=0.01)


@pytest.mark.parametrize("block", [7, 4096])
@pytest.mark.parametrize("rows", [20, 300])
def test_any_block_size_gives_the_direct_solution(rows, block, monkeypatch):
    monkeypatch.setattr(machine, "ROWS_A_BLOCK", block)
    lesson, _ = made(rows)
    layer = RandomLayer.of(lesson.x, 40, "relu", 0)
    hidden, targets = layer(lesson.x), 2 * lesson.y - 1
    peer = Ridge(alpha=1 / 10, fit_intercept=False).fit(hidden, targets)
    assert ridge(layer, lesson, np.arange(rows), [10])[0] == pytest.approx(peer.coef_, abs=1e-8)
    assert least_squares(layer, lesson, np.arange(rows)) == pytest.approx(np.linalg.pinv(hidden) @ targets, abs=1e-8)


@pytest.mark.parametrize(
    ("activation", "function"), [("sigmoid", expit), ("tanh", np.tanh), ("relu", lambda a: a.clip(0)), ("sine", np.sin)]
)
@pytest.mark.parametrize("choices", [(), C_CHOICES])
def test_each_activation_comes_near_the_true_probabilities(activation, function, choices):
    (lesson, _), (test, truth) = made(6000), made(2000, 1)
    fitted = Machine.fit(lesson, 60, activation, choices)
    layer = fitted.layer
    inputs = layer.scaler(test.x) @ layer.weights[:, :-1].T + layer.weights[:, -1]
    np.testing.assert_allclose(layer(test.x)[:, :-1], function(inputs), atol=1e-12)
    assert np.abs(expit(fitted.log_odds(test.x)) - truth).mean() < 0.4 * np.abs(truth.mean() - truth).mean()


def test_the_hidden_layer_is_never_held_whole():
    lesson, _ = made(200_000)
    tracemalloc.start()
    Machine.fit(lesson, 100, "relu", [1.0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000 * 100 * 8 / 3
