import numpy as np
import pytest

from churncast.models.tabular.bgeo import fly, judge_of, keep_chance, search, select_columns
from churncast.models.tabular.lesson import Lesson

PLANTED = np.arange(40) < 6


def planted_data(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((2000, 40), np.float32)
    return Lesson(x, (x[:, PLANTED].sum(axis=1) + rng.normal(size=2000) > 0) * 1.0, np.arange(2000) >= 1000, seed)


def test_one_step():
    moved = fly(np.array([[0.2, 0.2]]), np.array([[0.5, 0.6]]), np.array([[1.0, 0]]), np.array([0.5, 0.25]), 0)
    assert moved[0] == pytest.approx([0.55, 0.25])
    assert keep_chance(moved)[0] == pytest.approx([0.622459, 0.075858], abs=1e-6)


def test_an_eagle_on_its_prey_stays_and_one_on_a_line_cannot_circle():
    moved = fly(np.array([[1.0], [0.2]]), np.array([[1.0], [1.0]]), np.ones((2, 1)), np.array([0.5, 1]), 0)
    assert moved[:, 0] == pytest.approx([1, 0.6])


def test_finds_a_planted_mask_that_random_search_misses():
    wrong, tried = [], []

    def fitness(masks):
        tried.extend(masks)
        return (masks != PLANTED).mean(axis=1)

    for seed in range(10):
        rng = np.random.default_rng(seed)
        wrong.append((search(fitness, 40, rng) != PLANTED).sum())
        assert wrong[-1] < ((rng.random((1020, 40)) < 0.5) != PLANTED).sum(axis=1).min()
    assert np.mean(wrong) <= 2.5
    assert len(tried) == 10 * 1020


@pytest.mark.parametrize("seed", [0, 1])
def test_keeps_planted_features_and_beats_random_masks(seed):
    lesson, rng = planted_data(seed), np.random.default_rng(seed)
    fitness = judge_of(lesson.x, lesson.y, lesson.held_out, rng)
    kept = search(lambda masks: np.apply_along_axis(fitness, 1, masks), 40, rng)
    assert kept[PLANTED].all() and kept[~PLANTED].sum() < 12
    assert fitness(kept) < min(map(fitness, rng.random((1020, 40)) < 0.5))
    assert fitness(np.zeros(40, bool)) == np.inf


def test_groups_go_together_and_constant_ones_go():
    lesson = planted_data(0)
    lesson.x[:, -4:] = 1
    kept = select_columns(lesson, np.arange(40) // 4, eagles=8, iterations=10).reshape(10, 4)
    assert (kept == kept[:, :1]).all() and kept[:2].all() and not kept[-1].any()
