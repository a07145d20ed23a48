"""An estimate with its 95% interval."""

from __future__ import annotations

from math import hypot, sqrt
from typing import NamedTuple

Z = 1.959964


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    @staticmethod
    def around(estimate: float, standard_error: float) -> Interval:
        return Interval(float(estimate), float(estimate - Z * standard_error), float(estimate + Z * standard_error))

    @staticmethod
    def of_rate(rate: float, count: float) -> Interval:
        """Wilson's interval, which holds for small counts and for rates near 0 or 1."""
        rate, pull = min(float(rate), 1.0), Z**2 / float(count)
        centre, margin = rate + pull / 2, sqrt(pull * (rate * (1 - rate) + pull / 4))
        return Interval(rate, (centre - margin) / (1 + pull), (centre + margin) / (1 + pull))

    def __sub__(self, other: Interval) -> Interval:
        """Newcombe's interval for the difference of two independent estimates."""
        difference = self.estimate - other.estimate
        below = hypot(self.estimate - self.low, other.high - other.estimate)
        above = hypot(self.high - self.estimate, other.estimate - other.low)
        return Interval(difference, difference - below, difference + above)

    def times(self, factor: float) -> Interval:
        return Interval(*(factor * each for each in self))

    def text(self, form: str) -> str:
        return f"{self.estimate:{form}} (95% interval {self.low:{form}} to {self.high:{form}})"
