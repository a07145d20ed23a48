"""Trains several networks, then one that gives their mean forecast at a fraction of the cost."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.parallel import blocks, parallel_map
from churncast.models.auto.lesson import FOLDS, Lesson
from churncast.models.auto.network import Network, train

BATCH = 512
NOISE = 0.15  # added to the standardised inputs
DECAY = 0.3
GROUPS = 4  # of features; each network goes without one
STUDENT_BATCH, STUDENT_DECAY = 256, 0.01


def teachers(lesson: Lesson, count: int, hidden: Sequence[int], steps: int, seed: int) -> list[Network]:
    """Each holds out other customers. All stop at the checkpoint where the held-out losses add up to least."""
    width = lesson.x.shape[1]

    def run(k: int) -> list[tuple[float, Network]]:
        rng, held = np.random.default_rng([seed, k]), lesson.fold == k % FOLDS
        batches = lesson.draw(np.flatnonzero(~held | held.all()), steps * BATCH, rng).reshape(steps, BATCH)
        noise = NOISE * rng.standard_normal((8 * BATCH, width), np.float32)
        group = np.random.default_rng([seed, k // GROUPS]).permutation(width) % GROUPS
        unused = np.flatnonzero((group == k % GROUPS) & (count > 1))
        network = Network.new((width, *hidden, lesson.start.shape[1]), rng)
        network.layers[0][unused] = 0

        def gradients(step: int) -> list[Floats]:
            rows, at = batches[step], rng.integers(7 * BATCH)
            values = network.activations(lesson.x[rows] + noise[at : at + BATCH])
            found = network.gradients(values, lesson.slope(rows, values[-1]))
            found[0][unused] = 0
            return found

        rows, x = np.flatnonzero(held), lesson.x[held]
        return [(lesson.loss(rows, each(x)), each) for each in train(network, steps, gradients, DECAY)]

    checkpoints = zip(*parallel_map(run, range(count)), strict=True)
    best = min(checkpoints, key=lambda each: sum(loss for loss, _ in each))
    return [network for _, network in best]


def student(networks: Sequence[Network], x: Floats, hidden: Sequence[int], steps: int, seed: int) -> Network:
    """One network whose outputs on the rows of x are the mean of the others'."""
    parts = parallel_map(lambda rows: np.mean([each(x[rows]) for each in networks], axis=0), blocks(len(x), 4096))
    target, rng = np.concatenate(parts), np.random.default_rng(seed)
    network = Network.new((x.shape[1], *hidden, target.shape[1]), rng)
    network.layers[-1][-1] = target.mean(axis=0)

    def gradients(step: int) -> list[Floats]:
        rows = rng.integers(len(x), size=STUDENT_BATCH)
        values = network.activations(x[rows])
        return network.gradients(values, values[-1] - target[rows])

    *_, last = train(network, steps, gradients, STUDENT_DECAY)
    return last
