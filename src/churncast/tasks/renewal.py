"""Churn as a term that is not renewed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from churncast.core.arrays import Bools, Ints
from churncast.core.days import to_date
from churncast.core.examples import Examples, Pairs
from churncast.core.history import first_from
from churncast.core.parallel import kernel
from churncast.core.records import Records
from churncast.core.task import Setting, Standing, Task, Trial
from churncast.core.terms import NEVER, Terms

DRAWS_WITH_ACTIVITY = 8  # days drawn from one term; without a log its days differ too little to draw more than one
RENEWAL = pl.Enum(["open", "renewed", "churned", "censored"])


class Verdict(NamedTuple):
    """What is known of each term on the as-of date. At most one holds; where none does, the renewal is open."""

    renewed: Bools
    churned: Bools
    censored: Bools


@dataclass(frozen=True)
class Renewal(Task):
    grace: int = 30
    horizon: int = 30  # how far ahead an open-ended term is forecast

    name = "renewal"
    event = "departure"

    @property
    def definition(self) -> str:
        return f"A policy churns if neither a new term nor income follows within {self.grace} days of its cover ending."

    @property
    def period(self) -> int:
        return self.horizon

    def setting(self, records: Records) -> Setting:
        return "renewal" if records.history is None else "renewal+activity"

    def at_risk(self, records: Records, day: int) -> Ints:
        insured = np.flatnonzero(np.diff(records.policies.offsets))
        return insured[self._undecided(records.policies, Pairs.on(insured, day))]

    def label(self, records: Records, pairs: Pairs) -> Examples:
        """The fate of the term that was current on each pair's day.

        It stays unknown, for renewers and leavers alike, until the grace period after the end that was then expected
        has run out. Counting those who were quick to renew or to cancel would bias the rate.
        """
        terms = records.policies
        cover, verdict = terms.cover(pairs), self._verdict(terms, records.as_of)
        due = np.where(cover.end == NEVER, pairs.day + self.horizon - 1, cover.end)
        stop = terms.stop[cover.term]
        stopped = stop <= due
        known = (cover.term >= 0) & (due + self.grace < records.as_of) & ~(stopped & verdict.censored[cover.term])
        event = known & stopped & verdict.churned[cover.term]
        time = np.minimum(np.minimum(stop, due) + self.grace + 1, records.as_of) - pairs.day
        churned = np.where(known, event, np.nan).astype(np.float32)
        return Examples(pairs.who, pairs.day, churned, time.astype(np.float32), event, self._undecided(terms, pairs))

    def sample(self, records: Records, size: int, seed: int, *, partial: bool = False) -> Examples:
        """Evenly spaced days of each term and its grace period, from a random first one, while it was undecided."""
        terms, rng = records.policies, np.random.default_rng(seed)
        due = (terms.end == NEVER) | (terms.end + self.grace < records.as_of)  # of the others, only leavers are known
        days = np.where(due, np.minimum(terms.stop + self.grace, records.as_of) - terms.start, 0)
        step = np.where(terms.end == NEVER, self.horizon, np.maximum(terms.end - terms.start, 1))
        most = 1 if records.history is None else DRAWS_WITH_ACTIVITY
        step = np.maximum(step / min(most, size / max((days / step).sum(), 1)), 1)
        first = rng.uniform(0, step)
        counts = np.ceil((days - first) / step).clip(min=0).astype(np.int64)
        term = np.repeat(np.arange(len(counts)), counts)
        nth = np.arange(len(term)) - np.repeat(counts.cumsum() - counts, counts)
        pairs = Pairs.on(terms.owners[term], terms.start[term] + 1 + (first[term] + nth * step[term]).astype(np.int32))
        examples = self.label(records, pairs[terms.cover(pairs).term == term])
        return examples[examples.active & ~np.isnan(examples.churned)][:size]

    def trials(self, records: Records, count: int, seed: int) -> list[Trial]:
        """The last date lies up to a term before the last known outcome, so that it tests more than the nearly due."""
        terms = records.policies
        lengths = np.where(terms.end == NEVER, self.horizon, terms.end - terms.start)
        last_due = records.as_of - self.grace - 1
        room = last_due - self.grace - int((terms.start + lengths).min(initial=last_due))
        if room < 3:
            return []
        lead = min(max(int(np.median(lengths)), self.horizon), room // 3)
        step = min(lead, room // 3 // max(1, count - 1))
        trials = []
        for day in sorted({last_due + 1 - lead - back * step for back in range(count)}):
            test = self.label(records, Pairs.on(self.at_risk(records, day), day))
            trials.append(Trial(str(to_date(day)), records.until(day), test[~np.isnan(test.churned)]))
        return [trial for trial in trials if len(trial.test)]

    def standing(self, records: Records) -> Standing:
        terms, today = records.policies, records.as_of
        everyone = Pairs.on(np.arange(len(records)), today)
        cover, undecided = terms.cover(everyone), self._undecided(terms, everyone)
        renewed, churned, censored = (each[cover.term] for each in self._verdict(terms, today))
        length = cover.end - terms.start[cover.term]
        columns = {
            "last_seen": pl.Series(np.minimum(cover.end, today - 1)).cast(pl.Date),
            **({} if terms.policy is None else {"policy_id": terms.policy}),
            "cover_end": pl.Series(cover.end).replace(NEVER, None).cast(pl.Date),
            "renewal": pl.Series(RENEWAL.categories, dtype=RENEWAL).gather(renewed + 2 * churned + 3 * censored),
        }
        return Standing(
            active=undecided | (renewed & (today - cover.end <= np.maximum(length, self.grace))),  # paid for a new term
            value=terms.premium[cover.term],
            settled=np.where(undecided, np.nan, churned),
            columns=pl.DataFrame(columns),
        )

    def summaries(self, scores: pl.DataFrame | pl.LazyFrame) -> dict[str, pl.DataFrame]:
        """With several policies a customer, a row for each customer that sums up their active ones."""
        if "policy_id" not in scores.collect_schema():
            return {}
        active = pl.col("status") == "active"
        churn, value = (pl.col(name).cast(pl.Float64).filter(active) for name in ("churn_probability", "value_at_risk"))
        customers = scores.lazy().group_by("customer_id")
        table = customers.agg(
            policies=pl.len(),
            active_policies=active.sum(),
            expected_lapses=churn.sort().sum().round(6),
            highest_churn_probability=churn.max().round(6),
            value_at_risk=pl.when(pl.col("value_at_risk").count() > 0).then(value.sort().sum().round(2)),
            next_cover_end=pl.col("cover_end").filter(active).min(),
        )
        order = ["value_at_risk", "expected_lapses", "customer_id"]
        return {"customers": table.sort(order, descending=[True, True, False], nulls_last=True).collect()}

    def _undecided(self, terms: Terms, pairs: Pairs) -> Bools:
        """Whether each pair's policy was in force or in grace, with no payment or cause that had settled it."""
        term, end, _ = terms.cover(pairs)
        settled = (end < pairs.day) & ((terms.paid[term] < pairs.day) | terms.censored[term])
        return (term >= 0) & (pairs.day <= end + self.grace) & ~settled

    def _verdict(self, terms: Terms, as_of: int) -> Verdict:
        paid = (terms.paid < as_of) & (terms.paid <= terms.stop + self.grace)
        renewed = paid | _continued(terms.offsets, terms.start, terms.stop, self.grace)
        censored = ~renewed & terms.censored
        return Verdict(renewed, ~renewed & ~censored & (terms.stop + self.grace < as_of), censored)


@kernel
def _continued(offsets: Ints, start: Ints, stop: Ints, grace: int) -> Bools:
    """Whether some term of the policy starts by the end of each term's grace period, and covers a later day."""
    continued, reach = np.zeros(len(start), np.bool_), stop.copy()
    for policy in range(len(offsets) - 1):
        first, last = offsets[policy], offsets[policy + 1]
        for row in range(first + 1, last):
            reach[row] = max(reach[row], reach[row - 1])
        for row in range(first, last):
            continued[row] = reach[first_from(start, row, last, stop[row] + grace + 1) - 1] > stop[row]
    return continued
