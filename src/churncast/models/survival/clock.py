"""Turns survival curves into forecasts, whether they wait for a return or for a departure."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.forecast import Forecast
from churncast.core.saveable import Saveable
from churncast.core.task import Task
from churncast.tasks.labelled import Labelled


@dataclass(frozen=True)
class Clock(Saveable):
    days: tuple[int, ...]
    horizon: int
    follow_up: tuple[float, ...] = ()  # for departures: the share of customers who are followed until each day

    @staticmethod
    def of(task: Task) -> Clock:
        return Clock(task.curve_days, task.period, task.follow_up if isinstance(task, Labelled) else ())

    @property
    def event(self) -> str:
        return "leaving" if self.follow_up else "coming back"

    def forecast(self, survival: Floats, **extras: Floats) -> Forecast:
        """Churn is no return by the horizon, or a departure before follow-up ends."""
        extras = {name: values.astype(np.float32) for name, values in extras.items()}
        if not self.follow_up:
            return Forecast.of_waits(survival, self.days, self.horizon, **extras)
        curves = Forecast.of_waits(survival, self.days, self.days[-1], **extras)
        return replace(curves, churn=np.clip((1 - survival) @ self.follow_up, 0, 1).astype(np.float32))
