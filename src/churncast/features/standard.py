"""The features that suit any learner, chosen for the data at hand."""

from __future__ import annotations

from churncast.core.features import Block
from churncast.core.model import Training
from churncast.features.behaviour.baskets import Baskets, LastAmount
from churncast.features.behaviour.calendar import Anniversaries, FromTheStart, TimeOfYear
from churncast.features.behaviour.rhythm import Rhythm
from churncast.features.behaviour.windows import Presence, RecentAmounts, RecentChannels, RecentVisits
from churncast.features.engagement import Engagement
from churncast.features.static import static_blocks

MOST_CHANNELS = 12
ALL_TIME = 100_000  # days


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

    blocks: list[Block] = [Rhythm(period), RecentVisits(windows(1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8))]
    blocks += [Presence(max(1, period // 2)), FromTheStart(), Baskets(), RecentAmounts(windows(1 / 2, 2, 8))]
    if data.records.log.has_amounts:
        blocks.append(LastAmount())
    if len(channels) > 1:
        blocks.append(RecentChannels(channels, (*windows(1 / 2, 4), ALL_TIME)))
    years = data.base.span // 365
    if years:
        blocks.append(Anniversaries(min(period, 182), min(years, 2)))
    if years >= 2:  # in a shorter log the time of year would only tell the dates apart
        blocks.append(TimeOfYear())
    return tuple(blocks)
