"""Dates as whole days since 1970-01-01, which is how every array holds them."""

from __future__ import annotations

from datetime import date, datetime, timedelta

from churncast.core.errors import InputError

EPOCH = date(1970, 1, 1)
YEAR = 365.25


def to_day(when: date | str) -> int:
    if isinstance(when, str):
        try:
            when = date.fromisoformat(when.strip())
        except ValueError:
            raise InputError(f"{when!r} is not a date. Write it as YYYY-MM-DD, such as 2024-03-01.") from None
    return ((when.date() if isinstance(when, datetime) else when) - EPOCH).days


def to_date(day: int) -> date:
    return EPOCH + timedelta(int(day))
