"""Puts a number on what a map of customers shows."""

from __future__ import annotations

import numpy as np
import polars as pl


def neighbours_alike(points: pl.DataFrame) -> tuple[float, float]:
    """From `x`, `y` and `churned`: the share whose nearest neighbour had the same outcome, and that share by chance."""
    x, y, churned = (points[name].to_numpy() for name in ("x", "y", "churned"))
    distance = np.hypot(x[:, None] - x, y[:, None] - y)
    np.fill_diagonal(distance, np.inf)
    rate = float(churned.mean())
    return float((churned[distance.argmin(axis=1)] == churned).mean()), rate**2 + (1 - rate) ** 2
