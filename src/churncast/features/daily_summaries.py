"""Summaries of a daily series, over the whole window and over each of its thirds."""

from __future__ import annotations

import numpy as np

from churncast.core.arrays import Floats, Ints
from churncast.core.parallel import kernel

RFM = ("recency", "frequency", "monetary")
STATISTICS = ("min", "max", "mean", "variance", "q1", "median", "q3", "skewness", "kurtosis")
LARGEST = float(np.finfo(np.float32).max)


def spans(window: int) -> Ints:
    """The start and stop of the whole window, then of three near-equal consecutive parts."""
    edges = np.arange(4) * window // 3
    return np.column_stack([np.append(0, edges[:-1]), np.append(window, edges[1:])])


def rfm(series: Floats) -> Floats:
    """Pairs × channels × spans × RFM. Recency is the span's length where nothing happened."""
    found = np.zeros((*series.shape[:2], 4, len(RFM)), np.float32)
    _rfm(series.reshape(-1, series.shape[2]), spans(series.shape[2]), found.reshape(-1, 4, len(RFM)))
    return found


def statistics(series: Floats) -> Floats:
    """Pairs × channels × spans × STATISTICS, with no small-sample corrections, and kurtosis in excess of 3."""
    found = np.zeros((*series.shape[:2], 4, len(STATISTICS)), np.float32)
    _statistics(series.reshape(-1, series.shape[2]), spans(series.shape[2]), found.reshape(-1, 4, len(STATISTICS)))
    return found


@kernel
def _rfm(series: Floats, spans: Ints, found: Floats) -> None:
    for row in range(len(series)):
        for span in range(len(spans)):
            last, count, total = spans[span, 0] - 1, 0, 0.0
            for day in range(spans[span, 0], spans[span, 1]):
                if series[row, day]:
                    last, count, total = day, count + 1, total + series[row, day]
            found[row, span, 0], found[row, span, 1], found[row, span, 2] = spans[span, 1] - 1 - last, count, total


@kernel
def _statistics(series: Floats, spans: Ints, found: Floats) -> None:
    """Most days are empty, so only the other values are sorted and summed. An empty span keeps its zeros."""
    values = np.empty(series.shape[1])
    for row in range(len(series)):
        for span in range(len(spans)):
            count = 0
            for day in range(spans[span, 0], spans[span, 1]):
                values[count] = series[row, day]
                count += series[row, day] != 0
            if count:
                _sort(values, count)
                _describe(values[:count], spans[span, 1] - spans[span, 0] - count, found[row, span])
            elif span == 0:
                break


@kernel
def _sort(values: Floats, count: int) -> None:
    """Insertion by min and max alone. With no branch to mispredict, it is the quickest for a few dozen values."""
    for sorted_so_far in range(1, count):
        new, previous = values[sorted_so_far], -np.inf
        for at in range(sorted_so_far + 1):
            values[at], previous = max(previous, min(values[at], new)), values[at]


@kernel
def _describe(values: Floats, zeros: int, found: Floats) -> None:
    """The STATISTICS of some sorted non-zero values together with a number of zeros."""
    size, negatives, total = len(values) + zeros, 0, 0.0
    for value in values:
        negatives, total = negatives + (value < 0), total + value

    def ranked(rank: int) -> float:
        return values[rank] if rank < negatives else 0.0 if rank < negatives + zeros else values[rank - zeros]

    mean = total / size
    found[0], found[1], found[2] = ranked(0), ranked(size - 1), mean
    for quarter in range(1, 4):
        rank, part = divmod(quarter * (size - 1), 4)
        below = ranked(rank)
        found[3 + quarter] = below + (ranked(rank + 1) - below) * part / 4 if part else below
    if found[0] < found[1]:  # rounding can give equal values a tiny variance, and then a wild skewness
        m2, m3, m4 = zeros * mean**2, -zeros * mean**3, zeros * mean**4
        for value in values:
            gap = value - mean
            m2, m3, m4 = m2 + gap**2, m3 + gap**3, m4 + gap**4
        found[3] = min(m2 / size, LARGEST)
        found[7], found[8] = m3 / m2 * np.sqrt(size / m2), size * m4 / m2**2 - 3
