"""What a report says about a forecast, as plain tables. Only the bounded parts of a run are used."""

from __future__ import annotations

from dataclasses import dataclass

from churncast.run.forecast import ForecastRun
from churncast.run.summary.contacts import Contacts
from churncast.run.summary.customers import Customers
from churncast.run.summary.past import Past
from churncast.run.summary.trust import Trust


@dataclass(frozen=True)
class Summary:
    run: ForecastRun
    past: Past
    trust: Trust | None  # None where no known outcome could be replayed
    customers: Customers
    contacts: Contacts | None  # None where nobody is active

    @staticmethod
    def of(run: ForecastRun) -> Summary:
        return Summary(run, Past.of(run), Trust.of(run), Customers.of(run), Contacts.of(run))
