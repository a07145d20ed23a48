"""What contacting one customer should earn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats
from churncast.options.campaign import ACCEPTANCE

# The proportions of Verbraken, Verbeke and Baesens (2013), so that the defaults suit any currency.
VALUE = 200.0  # only where the data say nothing of value
OFFER_SHARE = 0.05
CONTACT_SHARE = 0.005


@dataclass(frozen=True)
class Costs:
    offer: float  # paid for each contacted customer who stays, whether or not they needed it
    contact: float  # paid for each contacted customer
    acceptance: float = ACCEPTANCE  # the share of would-be churners whom the offer keeps

    @staticmethod
    def usual(values: Floats) -> Costs:
        """Costs in proportion to the usual value, rounded to two digits."""
        typical = usual_value(values)
        return Costs(float(f"{OFFER_SHARE * typical:.2g}"), float(f"{CONTACT_SHARE * typical:.2g}"))


def usual_value(values: Floats) -> float:
    known = values[values > 0]
    return float(np.median(known)) if len(known) else VALUE


def chance_kept(churn: Floats, costs: Costs, uplift: Floats | None = None) -> Floats:
    """The chance that contact keeps a customer: a measured uplift, which cannot exceed the risk, or else assumed."""
    return churn * costs.acceptance if uplift is None else np.minimum(uplift, churn)


def expected_profit(churn: Floats, value: Floats, costs: Costs, uplift: Floats | None = None) -> Floats:
    kept = chance_kept(churn, costs, uplift)
    return kept * value - (1 - churn + kept) * costs.offer - costs.contact
