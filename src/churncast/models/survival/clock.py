"""Turns survival curves into forecasts, whether they wait for a return or for a departure."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from churncast.core.arrays import Floats, logit, sigmoid
from churncast.core.forecast import Forecast
from churncast.core.saveable import Saveable
from churncast.core.task import Task
from churncast.models.tabular.logit import fit_logit
from churncast.tasks.labelled import Labelled


@dataclass(frozen=True)
class Clock(Saveable):
    days: tuple[int, ...]
    horizon: int
    follow_up: tuple[float, ...] = ()  # for departures: the share of customers who are followed until each day
    slope: float = 1.0  # for departures: the calibration of the log odds
    shift: float = 0.0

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
        churn = sigmoid(self.slope * logit((1 - survival) @ self.follow_up) + self.shift)
        return replace(curves, churn=churn.astype(np.float32))

    def calibrated(self, churn: Floats, churned: Floats) -> Clock:
        """Fits a table's forecasts to its labels, since risky customers are often newer and followed for less long."""
        slope, shift = fit_logit(logit(churn)[:, None], churned, penalty=1.0).tolist()
        return replace(self, slope=slope, shift=shift)
