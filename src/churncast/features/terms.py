"""What an actuary would derive from a policy's terms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats, Ints
from churncast.core.base import Base
from churncast.core.days import YEAR
from churncast.core.examples import Pairs
from churncast.core.features import Block, Column
from churncast.core.records import Records
from churncast.core.terms import NEVER, Cover, Terms


@dataclass(frozen=True)
class Tenure(Block):
    """How long the policy has run, and where it stands in its current term."""

    @property
    def columns(self) -> tuple[Column, ...]:
        tenure = "policy_days", "terms_so_far", "first_term", "days_between_terms", "other_policies"
        renewal = "days_to_renewal", "days_overdue", "in_grace", "cancelled", "term_days", "open_ended"
        return (*(Column(name, "tenure") for name in tenure), *(Column(name, "renewal") for name in renewal))

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        terms, day = records.policies, pairs.day
        cover = terms.cover(pairs)
        term, first, previous = cover.term, terms.offsets[pairs.who], _previous(terms, pairs, cover)
        start, open_ended = terms.start[term], cover.end == NEVER
        end = cover.due(day)
        previous_end = np.where(terms.cancelled[previous] < day, terms.stop[previous], terms.end[previous])
        columns = [
            np.where(open_ended, day, start) - terms.start[np.minimum(first, term)],
            term - first + 1,
            term == first,
            np.where(term == first, 0, np.clip(start - previous_end, -YEAR, 10 * YEAR)),
            terms.others[term],
            np.maximum(end - day, 0),
            np.maximum(day - end, 0),
            day > end,
            terms.cancelled[term] < day,
            np.where(terms.end[term] == NEVER, 0, terms.end[term] - start),
            terms.end[term] == NEVER,
        ]
        return _stack(columns, cover)


@dataclass(frozen=True)
class RenewalDate(Block):
    """Lapse rates drift. A date past `last` counts as `last`, so the latest level is carried on and no trend is."""

    first: int
    last: int

    @staticmethod
    def of(terms: Terms, as_of: int) -> RenewalDate:
        """`last` leaves a tenth of the past after it, so that its level rests on many outcomes."""
        past = terms.stop[terms.stop < as_of]
        first, last = np.quantile(past, [0, 0.9]) if len(past) else (as_of, as_of)
        return RenewalDate(int(first), int(last))

    @property
    def columns(self) -> tuple[Column, ...]:
        """It takes two years to tell a season from a drift."""
        seasons = [Column("renewal_season_sin"), Column("renewal_season_cos")] * (self.last - self.first >= 2 * YEAR)
        return Column("renewal_year"), *seasons

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        cover = records.policies.cover(pairs)
        due = cover.due(pairs.day)
        year, angle = (due.clip(self.first, self.last) - self.first) / YEAR, 2 * np.pi * due / YEAR
        return _stack([year, np.sin(angle), np.cos(angle)][: len(self.columns)], cover)


@dataclass(frozen=True)
class Premium(Block):
    """The premium, and its changes as log ratios: since the last term, since the first, and to the offer."""

    usual: float  # stands in for a blank premium
    offer: str | None = None

    @property
    def columns(self) -> tuple[Column, ...]:
        names = ["premium", "log_premium", "premium_change", "premium_change_since_first"]
        return tuple(Column(name, "price") for name in names + ["offered_change"] * (self.offer is not None))

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        terms = records.policies
        cover = terms.cover(pairs)
        premium, first = terms.premium[cover.term], np.minimum(terms.offsets[pairs.who], cover.term)
        filled = np.where(np.isnan(premium), self.usual, premium)
        columns = [filled, np.log1p(np.maximum(filled, 0))]
        columns += [_change(terms.premium[earlier], premium) for earlier in (_previous(terms, pairs, cover), first)]
        if self.offer is not None:
            columns.append(_change(premium, terms.table[self.offer].gather(cover.term).to_numpy()))
        return _stack(columns, cover)


def _previous(terms: Terms, pairs: Pairs, cover: Cover) -> Ints:
    """The row of the term before the current one; its own row for a first term."""
    return cover.term - (cover.term > terms.offsets[pairs.who])


def _change(old: Floats, new: Floats) -> Floats:
    both = (old > 0) & (new > 0)
    return np.log(np.divide(new, old, out=np.ones(len(new)), where=both))


def _stack(columns: list[np.ndarray], cover: Cover) -> Floats:
    """All 0 before a policy's first term."""
    x = np.stack(columns, axis=1, dtype=np.float32)
    x[cover.term < 0] = 0
    return x
