"""The blocks of the daily models. Each gives sign(v)·ln(1 + |v|) of its values, so that one huge order rules no fit."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

from churncast.core.arrays import Floats, signed_log
from churncast.core.base import Base
from churncast.core.examples import Pairs
from churncast.core.features import Block, Column
from churncast.core.history import PLAIN_CHANNEL, REFUND_CHANNEL
from churncast.core.records import Records
from churncast.features.daily_series import OTHER_CHANNELS, daily_series
from churncast.features.daily_summaries import RFM, STATISTICS, rfm, spans, statistics


def channel_idea(channel: str, plain: str = "frequency") -> str:
    """The idea of a channel's column; `plain` is the one for a log without channels."""
    return {PLAIN_CHANNEL: plain, REFUND_CHANNEL: "refunds", OTHER_CHANNELS: ""}.get(channel, f"channel:{channel}")


@dataclass(frozen=True)
class Daily(Block):
    """Columns made from the `window` days before a pair's day, channel by channel."""

    channels: tuple[str, ...]
    window: int

    @abstractmethod
    def describe(self, series: Floats) -> Floats: ...

    def compute(self, records: Records, pairs: Pairs, base: Base) -> Floats:
        found = self.describe(daily_series(records.log, pairs, self.channels, self.window))
        return signed_log(found.reshape(len(pairs), len(self.columns)))

    def summary_columns(self, features: tuple[str, ...]) -> tuple[Column, ...]:
        ideas = {"recency": "silence", "monetary": "spend", "max": "spend"}
        return tuple(
            Column(
                f"{channel} {feature}, days {start + 1}-{stop}", channel_idea(channel, ideas.get(feature, "frequency"))
            )
            for channel in self.channels
            for start, stop in spans(self.window)
            for feature in features
        )


@dataclass(frozen=True)
class DailySeries(Daily):
    @property
    def columns(self) -> tuple[Column, ...]:
        latest = spans(self.window)[-1, 0]
        return tuple(
            Column(f"{channel}, day {day + 1}", channel_idea(channel, "silence" if day >= latest else "frequency"))
            for channel in self.channels
            for day in range(self.window)
        )

    def describe(self, series: Floats) -> Floats:
        return series


@dataclass(frozen=True)
class DailyRfm(Daily):
    @property
    def columns(self) -> tuple[Column, ...]:
        return self.summary_columns(RFM)

    def describe(self, series: Floats) -> Floats:
        return rfm(series)


@dataclass(frozen=True)
class DailyStatistics(Daily):
    @property
    def columns(self) -> tuple[Column, ...]:
        return self.summary_columns(STATISTICS)

    def describe(self, series: Floats) -> Floats:
        return statistics(series)
