"""Harrell's C against lifelines and scikit-survival, on whole-day waits with a third censored."""

from __future__ import annotations

from functools import partial

import numpy as np
from lifelines.utils import concordance_index
from sksurv.metrics import concordance_index_censored
from timing import show, timed

from churncast.metrics.concordance import c_index

QUADRATIC_UP_TO = 20_000  # scikit-survival compares every pair of rows


def measure(rows: int) -> dict[str, object]:
    rng = np.random.default_rng(0)
    survival = rng.random(rows)
    wait, lost = rng.geometric(0.005 + 0.05 * (1 - survival)), rng.integers(1, 120, rows)
    time, event = np.minimum(wait, lost).astype(float), wait <= lost
    ours, value = timed(partial(c_index, time, event, survival), repeats=3)
    peers = {"lifelines": timed(partial(concordance_index, time, survival, event))}
    if rows <= QUADRATIC_UP_TO:
        peers["scikit-survival"] = timed(lambda: concordance_index_censored(event, time, -survival)[0])
    return {
        "rows": rows,
        "churncast s": ours,
        "lifelines s": peers["lifelines"][0],
        "scikit-survival s": peers.get("scikit-survival", [None])[0],
        "times the faster": min(seconds for seconds, _ in peers.values()) / ours,
        "largest difference": max(abs(value - theirs) for _, theirs in peers.values()),
    }


if __name__ == "__main__":
    show([measure(rows) for rows in (QUADRATIC_UP_TO, 100_000, 1_000_000)])
    print(f"scikit-survival is left out above {QUADRATIC_UP_TO:,} rows: its time grows as their square.")
