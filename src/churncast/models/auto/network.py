"""A small network in plain NumPy. At this size it trains before JAX would have finished compiling."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.parallel import kernel
from churncast.core.saveable import Saveable

RATE = 4e-3
CHECKPOINTS = 8


@dataclass(frozen=True)
class Network(Saveable):
    """Dense layers with ReLU between them. The last row of each matrix is its bias."""

    layers: tuple[Floats, ...]

    @staticmethod
    def new(sizes: Sequence[int], rng: np.random.Generator) -> Network:
        """Its outputs start at 0."""
        layers = [rng.normal(0, (1 / m) ** 0.5, (m + 1, n)).astype(np.float32) for m, n in pairwise(sizes)]
        layers[-1][:] = 0
        return Network(tuple(layers))

    def __call__(self, x: Floats) -> Floats:
        return self.activations(x)[-1]

    def activations(self, x: Floats) -> list[Floats]:
        """The input, each hidden layer, and the output."""
        values = [x]
        for layer in self.layers:
            values.append(values[-1] @ layer[:-1])
            _activate(values[-1], layer[-1], np.float32(-np.inf if layer is self.layers[-1] else 0))
        return values

    def gradients(self, values: list[Floats], slope: Floats) -> list[Floats]:
        """Of the mean loss by each layer, given each row's slope by each output."""
        found: list[Floats] = []
        slope = slope / np.float32(len(slope))
        for k in reversed(range(len(self.layers))):
            found.append(np.vstack([values[k].T @ slope, np.ones(len(slope), np.float32) @ slope]))
            if k:
                slope = slope @ self.layers[k][:-1].T
                slope *= values[k] > 0
        return found[::-1]


def train(network: Network, steps: int, gradients: Callable[[int], list[Floats]], decay: float) -> Iterator[Network]:
    """Move a network by AdamW, and give the running average of its weights at each of the checkpoints."""
    states = [np.stack([0 * layer, 0 * layer, layer]) for layer in network.layers]
    for some in np.array_split(np.arange(steps), CHECKPOINTS):
        for step in some.tolist():
            for layer, gradient, state in zip(network.layers, gradients(step), states, strict=True):
                _adamw(layer.ravel(), gradient.ravel(), state.reshape(3, -1), step + 1, decay)
        yield Network(tuple(state[2].copy() for state in states))


@kernel
def _activate(z: Floats, bias: Floats, floor: np.float32) -> None:
    for i in range(len(z)):
        for j in range(len(bias)):
            value = z[i, j] + bias[j]
            z[i, j] = value if value > floor else floor


@kernel
def _adamw(weights: Floats, gradient: Floats, state: Floats, step: int, decay: float) -> None:
    """The state is the running means of the gradient, of its square and of the weights."""
    single = np.float32
    rate = single(RATE * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step))
    kept, newest = single(1 - RATE * decay), single(4 / (step + 3))
    first, second, mean = state[0], state[1], state[2]
    for i in range(len(weights)):
        first[i] += single(0.1) * (gradient[i] - first[i])
        second[i] += single(0.01) * (gradient[i] * gradient[i] - second[i])
        weights[i] = kept * weights[i] - rate * first[i] / (np.sqrt(second[i]) + single(1e-8))
        mean[i] += newest * (weights[i] - mean[i])
