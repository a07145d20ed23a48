"""Options for policy terms, labelled tables and customer attributes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from churncast.options.fields import option

RENEWAL, TABLE, ATTRIBUTES = "Renewals", "Labelled tables", "Attributes"


@dataclass(frozen=True)
class OutcomeOptions:
    cover_start: str | None = option(RENEWAL, "COL", "The first day of a term.")
    cover_end: str | None = option(RENEWAL, "COL", "The last day of a term; blank if it is open-ended.")
    ends: str | None = option(RENEWAL, "fixed|open", "Whether ends are agreed ahead, or filled in when cover stops.")
    grace: int = option(RENEWAL, "DAYS", "How long after cover ends a renewal still counts.", 30)
    policy: str | None = option(RENEWAL, "COL", "The policy's id, where a customer may hold several.")
    cancelled: str | None = option(RENEWAL, "COL", "The date on which a term was cancelled.")
    cause: str | None = option(RENEWAL, "COL", "Why cover ended. Needs --censor.")
    censor: tuple[str, ...] = option(RENEWAL, "NAMES", "The causes that are not churn, such as death.", ())
    known_at_end: tuple[str, ...] = option(RENEWAL, "COLS", "Columns known only once their term has ended.", ())
    offered_premium: str | None = option(RENEWAL, "COL", "The price offered for the next term.")
    activity: Any = option(RENEWAL, "LOG", "Payments, claims, calls and log-ins.", saved=False)  # noqa: RUF009
    activity_where: str | None = option(RENEWAL, "CONDITION", "Keep only the rows of --activity that meet this.")
    income_channels: tuple[str, ...] = option(RENEWAL, "NAMES", "The channels of --activity that earn income.", ())
    label: str | None = option(TABLE, "COL", "Whether the customer churned. Blank labels are forecast.")
    duration: str | None = option(TABLE, "COL", "How long the customer stayed, or has stayed so far.")
    customers: Any = option(ATTRIBUTES, "FILE", "A table of customer attributes.", saved=False)  # noqa: RUF009
    valid_from: str | None = option(ATTRIBUTES, "COL", "The date from which a row of --customers holds.")
    keep: tuple[str, ...] = option(ATTRIBUTES, "COLS", "Columns to use even though they look like leaks.", ())
