"""A small network in plain NumPy. At this size it trains before JAX would have finished compiling."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats, Ints
from churncast.core.saveable import Saveable

BATCH = 512
RATE = 4e-3
DECAY = 0.05  # decoupled weight decay
CHECKS = 12  # how often in a run the held-out loss is taken


@dataclass(frozen=True)
class Network(Saveable):
    """Dense layers with ReLU between them. The last row of each matrix is its bias."""

    layers: tuple[Floats, ...]

    @staticmethod
    def new(sizes: tuple[int, ...], rng: np.random.Generator) -> Network:
        """Its outputs start at 0."""
        layers = [rng.normal(0, (1 / m) ** 0.5, (m + 1, n)).astype(np.float32) for m, n in zip(sizes, sizes[1:])]
        layers[-1][:] = 0
        return Network(tuple(layers))

    def __call__(self, x: Floats) -> Floats:
        return self.activations(x)[-1]

    def activations(self, x: Floats) -> list[Floats]:
        """The input, each hidden layer, and the output."""
        values = [x]
        for layer in self.layers:
            z = values[-1] @ layer[:-1]
            z += layer[-1]
            values.append(z if layer is self.layers[-1] else np.maximum(z, 0, out=z))
        return values

    def gradients(self, values: list[Floats], slope: Floats) -> list[Floats]:
        """Of the loss by each layer, given its slope by each output."""
        found = []
        for k in reversed(range(len(self.layers))):
            found.append(np.vstack([values[k].T @ slope, np.ones(len(slope), np.float32) @ slope]))
            if k:
                slope = slope @ self.layers[k][:-1].T
                slope *= values[k] > 0
        return found[::-1]


def train(
    network: Network,
    x: Floats,
    rows: Ints,
    slope: Callable[[Ints, Floats], Floats],
    held_out_loss: Callable[[Network], float],
    rng: np.random.Generator,
) -> Network:
    """One pass of AdamW over `rows` of x, in batches. `slope(batch, outputs)` is each row's loss by its outputs.

    Returns the running average of the weights, as it stood when the held-out loss was lowest.
    """
    batches = np.array_split(rows, max(1, len(rows) // BATCH))
    first, second = ([np.zeros_like(layer) for layer in network.layers] for _ in range(2))
    average = [layer.copy() for layer in network.layers]
    best, lowest = Network(tuple(layer.copy() for layer in average)), held_out_loss(network)
    for step, batch in enumerate(batches, 1):
        values = network.activations(x[batch])
        gradients = network.gradients(values, slope(batch, values[-1]) / np.float32(len(batch)))
        rate = RATE * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for layer, gradient, m, v, mean in zip(network.layers, gradients, first, second, average, strict=True):
            m += 0.1 * (gradient - m)
            v += 0.01 * (gradient * gradient - v)
            layer -= rate * m / (np.sqrt(v) + 1e-8) + RATE * DECAY * layer
            mean += (layer - mean) * (4 / (step + 3))
        if step % max(1, len(batches) // CHECKS) == 0:
            candidate = Network(tuple(layer.copy() for layer in average))
            if (loss := held_out_loss(candidate)) < lowest:
                best, lowest = candidate, loss
    return best
