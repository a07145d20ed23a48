"""How active a policyholder is, and whether that is fading.

These are rates and never running totals: outcomes lag by a term, so totals soon leave the range that was learnt.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from churncast.core.arrays import Floats
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Block, Column
from churncast.core.history import REFUND_CHANNEL
from churncast.core.records import Records
from churncast.features.behaviour.windows import DAYS, window_totals


@dataclass(frozen=True)
class Engagement(Block):
    """For all activity and for each channel: the rate in the longest window, and each shorter one against it."""

    channels: tuple[str, ...]
    windows: tuple[int, ...] = (14, 30, 60, 120, 365)
    channel_windows: tuple[int, ...] = (30, 90, 365)

    @property
    def columns(self) -> tuple[Column, ...]:
        columns = [Column("log_days_away", "silence")]
        columns += [Column(f"visits_in_{days}_days_to_usual", "trend") for days in self.windows[:-1]]
        columns.append(Column("usual_visits", "frequency"))
        for suffix in [*(f"in_{days}_days_to_usual" for days in self.channel_windows[:-1]), "usual"]:
            for name in self.channels:
                columns.append(Column(f"{name}_{suffix}", "refunds" if name == REFUND_CHANNEL else f"channel:{name}"))
        return tuple(columns)

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        log, terms, longest = records.log, records.policies, self.windows[-1]
        ends, days = log.visits.ends(pairs.who, pairs.day), log.visits.day
        seen = np.flatnonzero(ends > log.visits.offsets[pairs.who])
        first = terms.start[np.minimum(terms.offsets[pairs.who], len(terms.start) - 1)]
        first[seen] = np.minimum(first[seen], days[log.visits.offsets[pairs.who[seen]]])
        known = np.where(terms.cover(pairs).term < 0, 1, pairs.day - np.maximum(first, base.start)).clip(1, longest)
        away = known.copy()
        away[seen] = np.minimum(pairs.day[seen] - days[ends[seen] - 1], longest)
        slots, width = log.channel_slots(self.channels), len(self.channels)
        visits = window_totals(log.visits, pairs, self.windows, DAYS)
        parts = [np.log(away)[:, None], _against_usual(visits, self.windows, known)]
        if width:
            events = window_totals(log.events, pairs, self.channel_windows, DAYS, slots, width)
            parts.append(_against_usual(events, self.channel_windows, known))
        return np.hstack(parts, dtype=np.float32)


def _against_usual(counts: Floats, windows: tuple[int, ...], known: Floats) -> Floats:
    """`counts` is pairs × (windows × kinds). Each window counts only the days for which the customer was known."""
    shape = counts.shape
    counts = counts.reshape(shape[0], len(windows), shape[1] // len(windows))
    exposure = np.minimum(windows, known[:, None])[:, :, None]
    expected = counts[:, -1:] * exposure[:, :-1] / exposure[:, -1:]
    usual = np.log1p(counts[:, -1:] * windows[-1] / (exposure[:, -1:] + 30))
    return np.hstack([np.log((counts[:, :-1] + 1) / (expected + 1)), usual]).reshape(shape)
