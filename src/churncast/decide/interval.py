"""An estimate with its 95% interval."""

from __future__ import annotations

from typing import NamedTuple

Z = 1.959964


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    @staticmethod
    def around(estimate: float, standard_error: float) -> Interval:
        return Interval(float(estimate), float(estimate - Z * standard_error), float(estimate + Z * standard_error))
