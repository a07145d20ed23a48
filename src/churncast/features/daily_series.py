"""A customer as a matrix of channels × days, built from the sparse events when it is asked for."""

from __future__ import annotations

import numpy as np

from churncast.core.arrays import Floats, Ints
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.history import MAX_CHANNELS, PLAIN_CHANNEL, History, first_from
from churncast.core.parallel import kernel

MOST_CHANNELS = 12
OTHER_CHANNELS = "(other)"  # pools every channel that is not named


def daily_channels(base: Base) -> tuple[str, ...]:
    """The rows of the series, busiest first. Where there are too many, the last row pools the rest."""
    used = base.busiest_channels(MAX_CHANNELS) or (PLAIN_CHANNEL,)
    return used if len(used) <= MOST_CHANNELS else (*used[: MOST_CHANNELS - 1], OTHER_CHANNELS)


def daily_series(history: History, pairs: Pairs, channels: tuple[str, ...], window: int) -> Floats:
    """Pairs × channels × the `window` days before each pair's day, oldest first.

    A cell is the day's amount. Where that is 0, as for a log-in among payments, it is the number of rows.
    """
    slots, events = history.channel_slots(channels), history.events
    if OTHER_CHANNELS in channels:
        slots[slots < 0] = channels.index(OTHER_CHANNELS)
    series = np.zeros((len(pairs), len(channels), window), np.float32)
    _fill(series, pairs.who, pairs.day, slots, events.offsets, events.day, events.channel, events.amount, events.rows)
    return series


@kernel
def _fill(
    series: Floats,
    who: Ints,
    until: Ints,
    slots: Ints,
    offsets: Ints,
    day: Ints,
    channel: Ints,
    amount: Floats,
    rows: Floats,
) -> None:
    for i in range(len(who)):
        first_day, stop = until[i] - series.shape[2], offsets[who[i] + 1]
        for row in range(first_from(day, offsets[who[i]], stop, first_day), stop):
            if day[row] >= until[i]:
                break
            if slots[channel[row]] >= 0:
                series[i, slots[channel[row]], day[row] - first_day] += amount[row] if amount[row] else rows[row]
