"""Trains and runs a network in batches of one size, so that JAX compiles it once. A GPU is used if JAX has one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import numpy as np
import optax

from churncast.core.arrays import Bools, Floats, Ints
from churncast.core.parallel import blocks, parallel_map
from churncast.models.tabular.lesson import split

Weights = dict[str, Any]  # arrays, or dicts of arrays
# Takes the weights and a batch of each array, and gives results by row. It is compiled once for each distinct value,
# so pass a module's function or a frozen dataclass that can be called, not a new closure each time.
Network = Callable[..., Any]

ROWS_A_CALL = 256
OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam())

compiled = partial(jax.jit, static_argnums=0, compiler_options={"xla_cpu_prefer_vector_width": 512})


def train(
    loss: Network,
    weights: Weights,
    arrays: Sequence[np.ndarray],
    held_out: Bools,
    *,
    epochs: int,
    seed: int,
    rate: float = 1e-3,
    batch: int = 256,
    patience: int = 2,
) -> Weights:
    """Minimise the mean of a loss by row with Adam, and keep the epoch that did best on the held-out rows."""
    rng, (learn, check) = np.random.default_rng(seed), split(held_out)
    state, checked = OPTIMISER.init(weights), [array[check] for array in arrays]
    best, lowest, waited = weights, np.inf, 0

    def gradient(rows: Ints) -> Weights:
        return jax.block_until_ready(_gradient(loss, weights, [array[rows] for array in arrays]))

    # JAX runs a small recurrent step on one core, so each half of a batch gets a thread.
    with ThreadPoolExecutor(1) as helper:
        for _ in range(epochs):
            for first, second in np.resize(rng.permutation(learn), (-(-len(learn) // batch), 2, -(-batch // 2))):
                other = helper.submit(gradient, first)
                weights, state = _descend(weights, state, rate, gradient(second), other.result())
            score = apply(loss, weights, *checked).mean()
            best, lowest, waited = (weights, score, 0) if score < lowest else (best, lowest, waited + 1)
            if waited >= patience:
                break
    return jax.tree.map(np.asarray, best)


def apply(network: Network, weights: Weights, *arrays: np.ndarray) -> Any:
    """The network's results for any number of rows, as NumPy arrays. A row's result is the same in any company."""
    count, weights = len(arrays[0]), jax.device_put(weights)

    def call(rows: slice) -> Any:
        return jax.device_get(_call(network, weights, [_padded(array[rows]) for array in arrays]))

    parts = parallel_map(call, blocks(count, ROWS_A_CALL))
    return jax.tree.map(lambda *pieces: np.concatenate(pieces)[:count], *parts)


def _padded(array: Floats) -> Floats:
    missing = ROWS_A_CALL - len(array)
    return np.pad(array, [(0, missing)] + [(0, 0)] * (array.ndim - 1)) if missing else array


@compiled
def _call(network: Network, weights: Weights, arrays: list[np.ndarray]) -> Any:
    return network(weights, *arrays)


@compiled
def _gradient(loss: Network, weights: Weights, arrays: list[np.ndarray]) -> Weights:
    return jax.grad(lambda weights: loss(weights, *arrays).mean())(weights)


@jax.jit
def _descend(weights: Weights, state: Any, rate: float, one: Weights, other: Weights) -> tuple[Weights, Any]:
    direction, state = OPTIMISER.update(jax.tree.map(lambda a, b: (a + b) / 2, one, other), state)
    return jax.tree.map(lambda weight, move: weight - rate * move, weights, direction), state
