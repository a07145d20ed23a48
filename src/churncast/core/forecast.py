"""What a model says about each customer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from churncast.core.arrays import Floats


@dataclass(frozen=True)
class Forecast:
    churn: Floats
    days: tuple[int, ...] = ()
    survival: Floats | None = None  # customers × days: the chance that the task's event has not come yet
    extras: dict[str, Floats] = field(default_factory=dict)  # a value or a row a customer; joins scores.parquet

    @staticmethod
    def of_waits(survival: Floats, days: tuple[int, ...], horizon: int, **extras: Floats) -> Forecast:
        """From curves of the wait for a return, where churn is still waiting at the horizon."""
        survival = np.clip(survival, 0, 1).astype(np.float32, copy=False)
        for k in range(1, len(days)):  # rounding must not make a curve rise
            np.minimum(survival[:, k], survival[:, k - 1], out=survival[:, k])
        return Forecast(survival[:, days.index(horizon)], days, survival, extras)

    @staticmethod
    def join(parts: Sequence[Forecast]) -> Forecast:
        first = parts[0]
        curves = [part.survival for part in parts if part.survival is not None]
        extras = {name: np.concatenate([part.extras[name] for part in parts]) for name in first.extras}
        churn = np.concatenate([part.churn for part in parts])
        return Forecast(churn, first.days, np.concatenate(curves) if curves else None, extras)
