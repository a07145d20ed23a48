"""Options for turning scores into a contact list."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from churncast.options.fields import option

MONEY, WHO, TEST = "Value and costs", "Who is listed", "Control group"
ACCEPTANCE = 0.3
LOST_ABOVE = 0.9


@dataclass(frozen=True)
class CampaignOptions:
    value: float | None = option(MONEY, "AMOUNT", "What keeping any customer is worth. Default: their own spend.")
    margin: float = option(MONEY, "SHARE", "The share of a customer's value that is profit. Default: 1.", 1.0)
    offer_cost: float | None = option(MONEY, "AMOUNT", "Paid if they stay. Default: 5% of the median value.")
    contact_cost: float | None = option(MONEY, "AMOUNT", "Paid for every contact. Default: 0.5% of the median value.")
    acceptance: float = option(MONEY, "SHARE", "The share of churners whom the offer keeps. Default: 0.3.", ACCEPTANCE)
    uplift: Any = option(MONEY, "DIR", "Use the effects that `churncast uplift` wrote here.")  # noqa: RUF009
    budget: float | None = option(WHO, "AMOUNT", "The most to spend, even if everyone takes the offer.")
    top: int | None = option(WHO, "N", "The most customers to list, the control group included.")
    lost_above: float = option(WHO, "CHANCE", "Leave out scores from this one up. Default: 0.9.", LOST_ABOVE)
    do_not_contact: Any = option(WHO, "FILE", "A table of ids that must never be listed.")  # noqa: RUF009
    cool_down: int = option(WHO, "DAYS", "Leave out anyone listed or contacted this recently. Default: 30.", 30)
    contacted: Any = option(WHO, "FILE", "Ids and dates of other contacts, for the cool-down.")  # noqa: RUF009
    control: float = option(TEST, "SHARE", "The share of the list to leave alone, at random. Default: 0.1.", 0.1)
    seed: int = option(TEST, "N", "Fixes each customer's group. Default: 0.", 0)
