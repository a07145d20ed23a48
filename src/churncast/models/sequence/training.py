"""Trains and runs a network in batches of one size, so that JAX compiles it once. A GPU is used if JAX has one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
import optax

from churncast.core.arrays import Bools, Floats
from churncast.core.parallel import blocks

Weights = dict[str, Any]  # arrays, or dicts of arrays
# Takes the weights and a batch of each array, and gives results by row. It is compiled once for each distinct value,
# so pass a module's function or a frozen dataclass that can be called, not a new closure each time.
Network = Callable[..., Any]

ROWS_A_CALL = 256
OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam())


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
    if held_out.all():
        held_out = ~held_out
    rng, learn = np.random.default_rng(seed), np.flatnonzero(~held_out)
    check = [array[held_out if held_out.any() else learn] for array in arrays]
    state = OPTIMISER.init(weights)
    best, lowest, waited = weights, np.inf, 0
    for _ in range(epochs):
        for rows in np.resize(rng.permutation(learn), (-(-len(learn) // batch), batch)):
            weights, state = _step(loss, weights, state, rate, [array[rows] for array in arrays])
        score = apply(loss, weights, *check).mean()
        best, lowest, waited = (weights, score, 0) if score < lowest else (best, lowest, waited + 1)
        if waited >= patience:
            break
    return jax.tree.map(np.asarray, best)


def apply(network: Network, weights: Weights, *arrays: np.ndarray) -> Any:
    """The network's results for any number of rows, as NumPy arrays. A row's result is the same in any company."""
    count, weights = len(arrays[0]), jax.device_put(weights)
    parts = [_call(network, weights, [_padded(array[rows]) for array in arrays]) for rows in blocks(count, ROWS_A_CALL)]
    return jax.tree.map(lambda *pieces: np.concatenate(pieces)[:count], *parts)


def _padded(array: Floats) -> Floats:
    missing = ROWS_A_CALL - len(array)
    return np.pad(array, [(0, missing)] + [(0, 0)] * (array.ndim - 1)) if missing else array


@partial(jax.jit, static_argnums=0)
def _call(network: Network, weights: Weights, arrays: list[np.ndarray]) -> Any:
    return network(weights, *arrays)


@partial(jax.jit, static_argnums=0)
def _step(loss: Network, weights: Weights, state: Any, rate: float, arrays: list[np.ndarray]) -> tuple[Weights, Any]:
    gradient = jax.grad(lambda weights: loss(weights, *arrays).mean())(weights)
    direction, state = OPTIMISER.update(gradient, state)
    return jax.tree.map(lambda weight, move: weight - rate * move, weights, direction), state
