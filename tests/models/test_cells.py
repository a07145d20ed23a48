import numpy as np
import pytest

from churncast.models.sequence.cells import GATES, attend, dense, new_cell, new_dense, run_cell, update
from churncast.models.sequence.training import apply, train


def squared_error(weights, x, y):
    return (dense(weights["line"], x)[:, 0] - y) ** 2


@pytest.mark.parametrize(
    ("kind", "expected"), [("rnn", [0.635149]), ("lstm", [0.348630, 0.567215]), ("gru", [0.527220])]
)
def test_one_scalar_step(kind, expected):
    weights, x, h, c = np.full(GATES[kind], 0.5), 1, np.array([0.5]), np.array([0.2])
    assert np.concatenate(update(kind, weights * x, weights * h, (h, c))) == pytest.approx(expected, abs=1e-6)


def test_attention():
    pooled, weights = attend(np.log([[1.0], [2], [5]]), np.array([[[1.0, 0]], [[0, 1]], [[1, 1]]]))
    np.testing.assert_allclose(weights, [[0.125, 0.25, 0.625]], atol=1e-6)
    np.testing.assert_allclose(pooled, [[0.75, 0.875]], atol=1e-6)


def test_a_run_reads_the_oldest_step_first():
    rng = np.random.default_rng(0)
    cell, x, h = new_cell("rnn", 2, 3, rng), rng.standard_normal((4, 5, 2), np.float32), np.zeros((4, 3))
    for step, found in enumerate(np.asarray(run_cell("rnn", cell, x))):
        h = np.tanh(x[:, step] @ cell["w"] + h @ cell["u"] + cell["b"])
        np.testing.assert_allclose(found, h, atol=1e-5)


@pytest.mark.parametrize("kind", GATES)
def test_masked_steps_change_nothing(kind):
    rng = np.random.default_rng(0)
    cell, x = new_cell(kind, 2, 3, rng), rng.standard_normal((1, 6, 2), np.float32)
    mask = np.array([[False, True, False, True, True, False]])
    np.testing.assert_allclose(run_cell(kind, cell, x, mask)[-1], run_cell(kind, cell, x[:, mask[0]])[-1], atol=1e-6)


def test_training_finds_a_line_unless_held_out_rows_disagree():
    rng = np.random.default_rng(0)
    x, held_out = rng.standard_normal((2000, 1), np.float32), np.arange(2000) < 400
    start = {"line": {**new_dense(1, 1, rng), "w": np.zeros((1, 1), np.float32)}}

    def slope(y, epochs):
        return train(squared_error, start, (x, y), held_out, epochs=epochs, seed=0, rate=0.05)["line"]["w"].item()

    assert slope(3 * x[:, 0], 30) == pytest.approx(3, abs=0.05)
    disputed = np.where(held_out, -3, 3).astype(np.float32) * x[:, 0]
    assert slope(disputed, 30) == slope(disputed, 1) < 1


@pytest.mark.parametrize("rows", [0, 1, 600])
def test_apply_takes_any_number_of_rows(rows):
    x, weights = np.arange(rows, dtype=np.float32), {"line": {"w": np.ones((1, 1), "f4"), "b": np.ones(1, "f4")}}
    np.testing.assert_array_equal(apply(squared_error, weights, x[:, None], 2 * x), (1 - x) ** 2)
