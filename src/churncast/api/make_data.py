"""Makes data with a known truth."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import polars as pl

from churncast.core.errors import InputError
from churncast.core.parallel import blocks
from churncast.core.whole import whole, whole_seed
from churncast.simulate.insurer import insurer
from churncast.simulate.made import Simulation
from churncast.simulate.paper import paper, with_oracle
from churncast.simulate.shop import shop

GENERATORS: dict[str, Callable[..., Simulation]] = {"paper": paper, "shop": shop, "insurer": insurer}
BATCH = 20_000
MOST_CUSTOMERS = 100_000_000


def make_data(kind: str = "shop", customers: int = 10_000, *, seed: int = 0) -> Simulation:
    """The rows that `churncast simulate --truth` writes, as Polars frames: `table`, `truth` and any `activity`."""
    pieces = list(batches(kind, customers, seed, truth=True))
    activity = [piece.activity for piece in pieces if piece.activity is not None]
    return Simulation(
        table=pl.concat(piece.table for piece in pieces),
        truth=pl.concat(piece.truth for piece in pieces),
        as_of=pieces[0].as_of,
        activity=pl.concat(activity) if activity else None,
    )


def batches(kind: str, customers: int, seed: int, truth: bool) -> Iterator[Simulation]:
    """A bad request is refused at once, and each batch of customers is made when it is asked for."""
    if kind not in GENERATORS:
        raise InputError(f"There is no generator called {kind!r}. Choose --kind from: {', '.join(GENERATORS)}.")
    customers, seed = whole(customers, "--customers", 1, MOST_CUSTOMERS), whole_seed(seed)
    made = (GENERATORS[kind](each.stop - each.start, seed, earlier=each.start) for each in blocks(customers, BATCH))
    return map(with_oracle, made) if truth and kind == "paper" else made
