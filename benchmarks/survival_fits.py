"""Cox and Weibull fits against lifelines and scikit-survival, on whole-day waits with ten covariates.

Takes the numbers of rows as arguments.
"""

from __future__ import annotations

import sys
import tracemalloc
from collections.abc import Callable

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, WeibullAFTFitter
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv
from timing import show, timed

from churncast.models.survival.cox import PartialLikelihood
from churncast.models.survival.families import FAMILIES
from churncast.models.survival.parametric import CensoredLikelihood

Fit = Callable[[], np.ndarray]

SLOW_PEER_UP_TO = 100_000  # scikit-survival loops over the rows in Python


def against(model: str, rows: int, ours: Fit, peers: dict[str, Fit]) -> list[dict[str, object]]:
    seconds, found = timed(ours, repeats=2)
    tracemalloc.start()
    ours()
    mine = {"model": model, "rows": rows, "churncast s": seconds, "peak MB": tracemalloc.get_traced_memory()[1] >> 20}
    tracemalloc.stop()
    results = {name: timed(peer) for name, peer in peers.items()}
    return [
        mine | {"peer": name, "peer s": took, "times": took / seconds, "difference": f"{abs(found - theirs).max():.0e}"}
        for name, (took, theirs) in results.items()
    ]


def measure(rows: int) -> list[dict[str, object]]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 10))
    wait, followed = 100 * rng.weibull(1.3, rows) * np.exp(x @ np.linspace(-0.3, 0.3, 10)), rng.uniform(0, 365, rows)
    time, event = np.ceil(np.minimum(wait, followed)), wait <= followed
    table = pd.DataFrame(x).add_prefix("x").assign(time=time, event=event)

    def cox() -> np.ndarray:
        likelihood = PartialLikelihood(x, time, event)
        beta = likelihood.maximise(0).point
        likelihood.baseline(beta)  # the peers' fits include it
        return beta

    def weibull() -> np.ndarray:
        return CensoredLikelihood(FAMILIES["weibull"], x, time, event).maximise(0).point

    peers = {"lifelines": lambda: CoxPHFitter().fit(table, "time", "event").params_.to_numpy()}
    if rows <= SLOW_PEER_UP_TO:
        peers["scikit-survival"] = lambda: (
            CoxPHSurvivalAnalysis(ties="efron").fit(x, Surv.from_arrays(event, time)).coef_
        )
    aft = {"lifelines": lambda: WeibullAFTFitter().fit(table, "time", "event").params_.to_numpy()}
    return against("cox", rows, cox, peers) + against("weibull", rows, weibull, aft)


if __name__ == "__main__":
    show([row for rows in map(int, sys.argv[1:] or (100_000, 1_000_000)) for row in measure(rows)])
    print("`difference` is the largest between the two fits' coefficients.")
