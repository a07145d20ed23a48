"""The layers of a recurrent network, as pure functions of their weights."""

from __future__ import annotations

from functools import partial
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from churncast.core.arrays import Floats

Kind = Literal["rnn", "lstm", "gru"]
Layer = dict[str, Floats]
State = tuple[Array, ...]  # the output h, and for an LSTM its memory c

GATES = {"rnn": 1, "lstm": 4, "gru": 3}


def new_dense(inputs: int, outputs: int, rng: np.random.Generator) -> Layer:
    limit = np.sqrt(6 / (inputs + outputs))
    return {"w": rng.uniform(-limit, limit, (inputs, outputs)).astype(np.float32), "b": np.zeros(outputs, np.float32)}


def dense(layer: Layer, x: Array) -> Array:
    return x @ layer["w"] + layer["b"]


def new_cell(kind: Kind, inputs: int, units: int, rng: np.random.Generator) -> Layer:
    """Weights `w` for the input and `u` for the last output, and the bias `b`, with all the gates side by side."""
    cell = new_dense(inputs, GATES[kind] * units, rng)
    cell["u"] = new_dense(units, GATES[kind] * units, rng)["w"]
    if kind == "lstm":
        cell["b"][units : 2 * units] = 1  # the forget gate starts open
    return cell


def update(kind: Kind, drive: Array, echo: Array, state: State) -> State:
    """One step of a cell, from Wx + b (the drive) and Uh (the echo)."""
    if kind == "rnn":
        return (jnp.tanh(drive + echo),)
    if kind == "lstm":
        i, f, o, g = jnp.split(drive + echo, 4, -1)
        c = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
        return jax.nn.sigmoid(o) * jnp.tanh(c), c
    (drive_z, drive_r, drive_n), (echo_z, echo_r, echo_n) = jnp.split(drive, 3, -1), jnp.split(echo, 3, -1)
    z, r = jax.nn.sigmoid(drive_z + echo_z), jax.nn.sigmoid(drive_r + echo_r)
    return ((1 - z) * jnp.tanh(drive_n + r * echo_n) + z * state[0],)


def run_cell(kind: Kind, cell: Layer, x: Array, mask: Array | None = None) -> Array:
    """The output after each step, steps × rows × units, for x of rows × steps × inputs.

    A step whose `mask` (rows × steps) is false leaves the state as it was.
    """

    # Working the gates out again on the way back is quicker than storing them.
    @partial(jax.checkpoint, prevent_cse=False, policy=jax.checkpoint_policies.dots_saveable)
    def step(state: State, given: tuple[Array, Array | None]) -> tuple[State, Array]:
        new = update(kind, dense(cell, given[0]), state[0] @ cell["u"], state)
        if given[1] is not None:
            new = tuple(jnp.where(given[1][:, None], *pair) for pair in zip(new, state, strict=True))
        return new, new[0]

    start = (jnp.zeros((len(x), len(cell["u"])), x.dtype),) * (2 if kind == "lstm" else 1)
    return jax.lax.scan(step, start, (x.swapaxes(0, 1), None if mask is None else mask.T))[1]


def attend(scores: Array, states: Array) -> tuple[Array, Array]:
    """The mean of the states weighted by the softmax of their scores (steps × rows), and the weights, rows × steps."""
    attention = jax.nn.softmax(scores, axis=0)
    return (attention[..., None] * states).sum(axis=0), attention.T
