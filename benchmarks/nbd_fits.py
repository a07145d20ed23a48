"""The three NBD fits against lifetimes, on two years of whole days. Takes the numbers of customers as arguments.

lifetimes is used at its quickest: it gets distinct rows with weights, and finding those is not timed.
"""

from __future__ import annotations

import sys
from dataclasses import astuple
from functools import partial

import numpy as np
from lifetimes import BetaGeoFitter, ModifiedBetaGeoFitter, ParetoNBDFitter
from timing import show, timed

from churncast.models.nbd.buying import Customers
from churncast.models.registry import model_class

PEERS = {"bg-nbd": BetaGeoFitter, "mbg-nbd": ModifiedBetaGeoFitter, "pareto-nbd": ParetoNBDFitter}


def pareto_customers(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    age, lifetime = rng.integers(1, 730, count).astype(float), rng.exponential(1 / rng.gamma(0.7, 1 / 90, count))
    alive = np.minimum(age, lifetime)
    repeats = rng.poisson(rng.gamma(0.6, 1 / 30, count) * alive)
    last = np.where(repeats, np.ceil(alive * rng.beta(np.maximum(repeats, 1), 1)), 0)
    return np.minimum(repeats, last), last, age


def measure(name: str, count: int) -> dict[str, object]:
    customers = pareto_customers(count)
    ours, found = timed(partial(model_class(name, "activity")().estimate, *customers), repeats=2)
    repeats, last, age, weights, _ = Customers.of(*customers)
    theirs, peer = timed(partial(PEERS[name]().fit, repeats, last, age, weights.astype(int)))
    return {
        "model": name,
        "customers": count,
        "churncast s": ours,
        "lifetimes s": theirs,
        "times": theirs / ours,
        "largest relative difference": abs(astuple(found)[:4] / peer.params_.to_numpy() - 1).max(),
    }


if __name__ == "__main__":
    show([measure(name, count) for count in map(int, sys.argv[1:] or (100_000, 1_000_000)) for name in PEERS])
