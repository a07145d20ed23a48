"""Feature selection by the binary golden eagle optimiser (Mohammadi-Balani et al. 2021; Eluri and Devarakonda 2022)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from churncast.core.arrays import Bools, Floats, Ints, sigmoid
from churncast.core.parallel import parallel_map
from churncast.features.scaling import Scaler
from churncast.metrics.binary import auc
from churncast.models.tabular.lesson import Lesson, split

EAGLES, ITERATIONS = 20, 50
JUDGE_UNITS = 50
JUDGE_ROWS = 4000  # to learn from, and as many to check on
SIZE_WEIGHT = 0.01


def select_columns(lesson: Lesson, groups: Ints, eagles: int = EAGLES, iterations: int = ITERATIONS) -> Bools:
    """Which columns to keep. Columns of one group stay or go together, and a group that never varies goes."""
    rng, varies = np.random.default_rng(lesson.seed), np.ptp(lesson.x, axis=0) > 0
    live = np.isin(groups, groups[varies]) if varies.any() else np.ones_like(varies)
    names, group = np.unique(groups[live], return_inverse=True)
    x = lesson.x[:, live]
    judge = judge_of(Scaler.of(x)(x), lesson.y, lesson.held_out, rng)

    def fitness(masks: Bools) -> Floats:
        return np.array(parallel_map(judge, masks[:, group]))

    kept = np.zeros_like(live)
    kept[live] = search(fitness, len(names), rng, eagles, iterations)[group]
    return kept if kept.any() else live


def judge_of(x: Floats, y: Floats, held_out: Bools, rng: np.random.Generator) -> Callable[[Bools], float]:
    """The fitness of a mask, lower being better: mostly 1 − AUC of a small ReLU CELM with C = 1 on fixed rows."""
    learn, check = (rng.permutation(rows)[:JUDGE_ROWS] for rows in split(held_out))
    columns = np.ascontiguousarray(x[np.concatenate([learn, check])].T)
    weights, bias = rng.standard_normal((JUDGE_UNITS, len(columns)), np.float32), rng.standard_normal((JUDGE_UNITS, 1))
    targets, outcomes = 2.0 * y[learn] - 1, y[check]

    def fitness(mask: Bools) -> float:
        if not mask.any():
            return np.inf
        hidden = np.ones((JUDGE_UNITS + 1, columns.shape[1]))
        np.maximum(weights[:, mask] / int(mask.sum()) ** 0.5 @ columns[mask] + bias, 0, out=hidden[:-1])
        seen, unseen = np.hsplit(hidden, [len(learn)])
        beta = np.linalg.solve(seen @ seen.T + np.eye(len(seen)), seen @ targets)
        error = 1 - auc(outcomes, beta @ unseen)
        # With one class among the held-out rows there is no evidence against any feature.
        return 1 - mask.mean() if np.isnan(error) else (1 - SIZE_WEIGHT) * error + SIZE_WEIGHT * mask.mean()

    return fitness


def search(
    fitness: Callable[[Bools], Floats],
    size: int,
    rng: np.random.Generator,
    eagles: int = EAGLES,
    iterations: int = ITERATIONS,
) -> Bools:
    """The mask of lowest `fitness`, which scores a row for each eagle. The best mask of each is the flock's prey."""

    def visit(positions: Floats) -> tuple[Bools, Floats]:
        masks = rng.random(positions.shape) < keep_chance(positions)
        return masks, fitness(masks)

    positions: Floats = rng.random((eagles, size))
    memories, best = visit(positions)
    for progress in np.linspace(0, 1, iterations):
        prey, wander = memories[rng.permutation(eagles)], rng.uniform(-1, 1, positions.shape)
        positions = fly(positions, prey, wander, rng.random((2, eagles, 1)), progress)
        masks, scores = visit(positions)
        better = scores < best
        memories[better], best[better] = masks[better], scores[better]
    return memories[best.argmin()]


def keep_chance(positions: Floats) -> Floats:
    return sigmoid(10 * (positions - 0.5))


def fly(positions: Floats, prey: Floats | Bools, wander: Floats, vigour: Floats, progress: float) -> Floats:
    """One move of each eagle, towards its prey and around it. As `progress` goes from 0 to 1, attack takes over."""
    attack = prey - positions
    towards = _unit(attack)
    around = _unit(wander - (wander * towards).sum(axis=1, keepdims=True) * towards)
    heading = vigour[0] * (0.5 + 1.5 * progress) * towards + vigour[1] * (1 - 0.5 * progress) * around
    return np.clip(positions + (2 - 1.5 * progress) * np.linalg.norm(attack, axis=1, keepdims=True) * heading, 0, 1)


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 0)
