"""What contacting one customer should earn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats

# The proportions of Verbraken, Verbeke and Baesens (2013), so that the defaults suit any currency.
VALUE = 200.0  # only where the data say nothing of value
OFFER_SHARE = 0.05
CONTACT_SHARE = 0.005
ACCEPTANCE = 0.3
LOST_ABOVE = 0.9


@dataclass(frozen=True)
class Costs:
    offer: float  # paid for each contacted customer who stays, whether or not they needed it
    contact: float  # paid for each contacted customer
    acceptance: float = ACCEPTANCE  # the share of would-be churners whom the offer keeps

    @staticmethod
    def usual(values: Floats) -> Costs:
        """Costs in proportion to the median of the positive values, rounded to two digits."""
        known = values[values > 0]
        typical = float(np.median(known)) if len(known) else VALUE
        return Costs(float(f"{OFFER_SHARE * typical:.2g}"), float(f"{CONTACT_SHARE * typical:.2g}"))


def expected_profit(churn: Floats, value: Floats, costs: Costs, uplift: Floats | None = None) -> Floats:
    """`uplift` is the chance that contact keeps the customer; without it, that is churn times acceptance."""
    kept = churn * costs.acceptance if uplift is None else uplift
    return kept * value - (1 - churn + kept) * costs.offer - costs.contact
