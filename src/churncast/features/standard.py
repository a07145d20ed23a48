"""The features that suit any learner, chosen for the data at hand."""

from __future__ import annotations

from churncast.core.features import Block
from churncast.core.model import Training
from churncast.features.behaviour.baskets import Baskets
from churncast.features.behaviour.rhythm import Rhythm
from churncast.features.behaviour.windows import RecentAmounts, RecentChannels, RecentVisits
from churncast.features.engagement import Engagement
from churncast.features.static import static_blocks

MOST_CHANNELS = 12


def standard_blocks(data: Training) -> tuple[Block, ...]:
    """Behaviour where there is a log, then terms and attributes."""
    behaviour = () if data.records.history is None else _behaviour_blocks(data)
    return behaviour + static_blocks(data.records)


def _behaviour_blocks(data: Training) -> tuple[Block, ...]:
    period, channels = data.task.period, data.base.busiest_channels(MOST_CHANNELS)
    if data.records.terms is not None:
        return (Engagement(channels if len(channels) > 1 else ()),)

    def windows(*periods: float) -> tuple[int, ...]:
        return tuple(sorted({max(1, round(share * period)) for share in periods}))

    blocks: list[Block] = [Rhythm(period), RecentVisits(windows(1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)), Baskets()]
    blocks.append(RecentAmounts(windows(1 / 2, 2, 8)))
    if len(channels) > 1:
        blocks.append(RecentChannels(channels, windows(1 / 2, 4)))
    return tuple(blocks)
