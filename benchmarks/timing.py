"""What the benchmarks share: a stopwatch and a table."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

import polars as pl

Result = TypeVar("Result")


def timed(job: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The shortest of several runs in seconds, and the last result."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        best = min(best, time.perf_counter() - start)
    return best, result


def show(rows: list[dict[str, object]]) -> None:
    """Print rows as a Markdown table."""
    layout = {"tbl_formatting": "MARKDOWN", "tbl_hide_column_data_types": True, "tbl_hide_dataframe_shape": True}
    with pl.Config(**layout, tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, fmt_str_lengths=80, float_precision=4):
        print(pl.DataFrame(rows), flush=True)
