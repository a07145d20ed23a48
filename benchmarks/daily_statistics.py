"""The 360 daily statistics (10 channels × 4 spans × 9), beside NumPy with SciPy and tsfresh. Needs tsfresh.

churncast starts from the sparse events. The peers are handed the series ready-made, and all have every core.
"""

from __future__ import annotations

import warnings

import numpy as np
import pandas as pd
import polars as pl
from scipy import stats
from timing import show, timed
from tsfresh import extract_features

from churncast.core.examples import Pairs
from churncast.core.features import PAIRS_A_BLOCK
from churncast.core.history import History
from churncast.core.parallel import WORKERS, blocks, parallel_map
from churncast.features.daily_series import daily_series
from churncast.features.daily_summaries import spans, statistics

CUSTOMERS, TSFRESH_CUSTOMERS, DAYS = 32_768, 200, 30
CHANNELS = tuple("abcdefghij")


def history_of(series: np.ndarray) -> History:
    who, channel, day = np.nonzero(series)
    names = pl.Series(CHANNELS).gather(channel)
    log = pl.DataFrame({"day": pl.Series(day).cast(pl.Date), "channel": names, "amount": series[who, channel, day]})
    return History.of(log, who, len(series), DAYS)


def with_churncast(history: History) -> np.ndarray:
    pairs = Pairs.on(np.arange(CUSTOMERS), DAYS)
    parts = parallel_map(
        lambda rows: statistics(daily_series(history, pairs[rows], CHANNELS, DAYS)), blocks(CUSTOMERS, PAIRS_A_BLOCK)
    )
    return np.concatenate(parts)


def with_numpy(series: np.ndarray) -> np.ndarray:
    def describe(v: np.ndarray) -> np.ndarray:
        plain = v.min(-1), v.max(-1), v.mean(-1), v.var(-1), *np.quantile(v, [0.25, 0.5, 0.75], axis=-1)
        return np.nan_to_num(np.stack([*plain, stats.skew(v, -1), stats.kurtosis(v, -1)], -1))

    def block(rows: slice) -> np.ndarray:
        return np.stack([describe(series[rows, :, start:stop]) for start, stop in spans(DAYS)], 2)

    return np.concatenate(parallel_map(block, blocks(len(series), 1024)))


def long_frame(series: np.ndarray) -> pd.DataFrame:
    """One row for each value of each span, as tsfresh takes it."""
    parts = []
    for span, (start, stop) in enumerate(spans(DAYS)):
        who, channel, day = np.indices(series[:, :, start:stop].shape).reshape(3, -1)
        parts.append(pd.DataFrame({"id": who, "kind": channel * 4 + span, "value": series[who, channel, start + day]}))
    return pd.concat(parts).astype({"kind": str})


def with_tsfresh(frame: pd.DataFrame) -> pd.DataFrame:
    wanted = dict.fromkeys(["minimum", "maximum", "mean", "variance", "median", "skewness", "kurtosis"])
    wanted["quantile"] = [{"q": 0.25}, {"q": 0.75}]
    layout = {"column_id": "id", "column_kind": "kind", "column_value": "value"}
    return extract_features(frame, wanted, **layout, n_jobs=WORKERS, disable_progressbar=True)


def compare(busy: float) -> dict[str, object]:
    rng, shape = np.random.default_rng(0), (CUSTOMERS, len(CHANNELS), DAYS)
    series = (rng.lognormal(size=shape) * (rng.random(shape) < busy)).astype(np.float32)
    history, frame = history_of(series), long_frame(series[:TSFRESH_CUSTOMERS])
    ours, found = timed(lambda: with_churncast(history), 5)
    numpy, expected = timed(lambda: with_numpy(series), 3)
    tsfresh, table = timed(lambda: with_tsfresh(frame))
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3)
    assert table.shape == (TSFRESH_CUSTOMERS, found[0].size)
    return {
        "share of days with events": busy,
        "churncast, customers/s": round(CUSTOMERS / ours),
        "NumPy and SciPy": round(CUSTOMERS / numpy),
        "tsfresh": round(TSFRESH_CUSTOMERS / tsfresh),
        "times NumPy": round(numpy / ours, 1),
        "times tsfresh": round(tsfresh / TSFRESH_CUSTOMERS / (ours / CUSTOMERS)),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)  # SciPy warns of every empty span
    show([compare(busy) for busy in (0.02, 0.1, 0.3, 1.0)])
