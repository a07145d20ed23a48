"""The extreme learning machine: a random hidden layer that is never trained, and output weights by least squares.

The hidden layer is only ever held a block of rows at a time, so memory does not grow with the rows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from churncast.core.arrays import Floats, Ints, sigmoid
from churncast.core.parallel import blocks, parallel_map
from churncast.core.saveable import Saveable
from churncast.features.scaling import Scaler
from churncast.metrics.binary import log_loss
from churncast.models.tabular.lesson import Lesson, split
from churncast.models.tabular.logit import fit_logit, log_odds

Activation = Literal["sigmoid", "tanh", "relu", "sine"]

ROWS_A_BLOCK = 4096
ROWS_TO_SCALE = 50_000
LANES = 4  # sums are made in this many parts whatever the cores, so that they round alike everywhere
C_CHOICES = (1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3)
NEGLIGIBLE = 1e-8  # of the largest singular value
WILDEST_SCORE = 3.0  # the targets are ±1, and a few scores far beyond them would flatten the calibration


def _logistic(x: Floats) -> Floats:
    with np.errstate(over="ignore"):
        np.exp(np.negative(x, out=x), out=x)
    return np.reciprocal(np.add(x, 1, out=x), out=x)


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {  # each works in place
    "sigmoid": _logistic,
    "tanh": lambda x: np.tanh(x, out=x),
    "relu": lambda x: np.maximum(x, 0, out=x),
    "sine": lambda x: np.sin(x, out=x),
}


@dataclass(frozen=True)
class RandomLayer(Saveable):
    scaler: Scaler
    weights: Floats  # units × (inputs + 1); the bias is last
    activation: str

    @staticmethod
    def of(x: Floats, units: int, activation: Activation, seed: int) -> RandomLayer:
        rng, inputs = np.random.default_rng(seed), x.shape[1]
        weights = np.column_stack([rng.normal(0, inputs**-0.5, (units, inputs)), rng.normal(size=units)])
        sample = x if len(x) <= ROWS_TO_SCALE else x[rng.integers(len(x), size=ROWS_TO_SCALE)]
        return RandomLayer(Scaler.of(sample), weights, activation)

    def __call__(self, x: Floats) -> Floats:
        """Rows × (units + 1), with ones last."""
        hidden = np.empty((len(self.weights) + 1, len(x)))
        np.matmul(self.weights, np.column_stack([self.scaler(x), np.ones(len(x))]).T, out=hidden[:-1])
        ACTIVATIONS[self.activation](hidden[:-1])
        hidden[-1] = 1
        return hidden.T

    def scores(self, x: Floats, rows: Ints, betas: Floats) -> Floats:
        """Hβ for some rows, with a column for each column of `betas`."""
        parts = parallel_map(lambda block: self(x[rows[block]]) @ betas, blocks(len(rows), ROWS_A_BLOCK))
        return np.concatenate(parts).clip(-WILDEST_SCORE, WILDEST_SCORE)


@dataclass(frozen=True)
class Machine(Saveable):
    layer: RandomLayer
    beta: Floats
    calibration: Floats  # the slope and intercept that turn a score into log odds
    c: float | None  # the inverse of the ridge penalty, if there was one

    @staticmethod
    def fit(lesson: Lesson, units: int, activation: Activation, choices: Sequence[float] = ()) -> Machine:
        """With `choices` of C, the ridge fit that does best on the held-out rows; with none, plain least squares."""
        layer, (learn, check) = RandomLayer.of(lesson.x, units, activation, lesson.seed), split(lesson.held_out)
        betas = ridge(layer, lesson, learn, choices) if choices else [least_squares(layer, lesson, learn)]
        scores = layer.scores(lesson.x, check, np.column_stack(betas))
        y, candidates = lesson.y[check], np.hsplit(scores, len(betas))
        calibrations = [fit_logit(score, y) for score in candidates]
        best = min(range(len(betas)), key=lambda k: log_loss(y, sigmoid(log_odds(calibrations[k], candidates[k]))))
        return Machine(layer, betas[best], calibrations[best], choices[best] if choices else None)

    def log_odds(self, x: Floats) -> Floats:
        return log_odds(self.calibration, self.layer.scores(x, np.arange(len(x)), self.beta[:, None]))


def ridge(layer: RandomLayer, lesson: Lesson, rows: Ints, choices: Sequence[float]) -> list[Floats]:
    """β = (HᵀH + I/C)⁻¹HᵀT for each C, from one pass over the rows."""
    from scipy.linalg import cho_factor, cho_solve

    def sums(lane: Ints) -> Floats:
        total = np.zeros((len(layer.weights) + 2, len(layer.weights) + 1))
        for hidden, targets in _hidden_blocks(layer, lesson, lane):
            total[:-1] += hidden.T @ hidden
            total[-1] += targets @ hidden
        return total

    total = np.sum(parallel_map(sums, np.array_split(rows, LANES)), axis=0)
    gram, moment = total[:-1], total[-1]
    return parallel_map(lambda c: cho_solve(cho_factor(gram + np.eye(len(gram)) / c), moment), choices)


def least_squares(layer: RandomLayer, lesson: Lesson, rows: Ints) -> Floats:
    """β = H⁺T. A running QR factor of [H T] stands in for the rows, and unlike HᵀH it loses no precision."""

    def factor(lane: Ints) -> Floats:
        triangle: Any = np.empty((0, len(layer.weights) + 2))
        for block in _hidden_blocks(layer, lesson, lane):
            triangle = np.linalg.qr(np.vstack([triangle, np.column_stack(block)]), mode="r")
        return triangle

    triangles = np.vstack(parallel_map(factor, np.array_split(rows, LANES)))
    return np.linalg.lstsq(triangles[:, :-1], triangles[:, -1], rcond=NEGLIGIBLE)[0]


def _hidden_blocks(layer: RandomLayer, lesson: Lesson, rows: Ints) -> Iterator[tuple[Floats, Floats]]:
    for block in blocks(len(rows), ROWS_A_BLOCK):
        yield layer(lesson.x[rows[block]]), 2.0 * lesson.y[rows[block]] - 1
