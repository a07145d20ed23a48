"""What the benchmarks share: stopwatches and a table."""

from __future__ import annotations

import multiprocessing
import os
import subprocess
import sys
import tempfile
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


def run(*arguments: object) -> dict[str, float]:
    """The seconds and peak memory of Python with these arguments, in a process of its own."""
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    with tempfile.TemporaryFile("w+") as said:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=said, stderr=said).pid, 0)
        if status:
            said.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{said.read()}")
    return {"seconds": time.perf_counter() - start, "peak GB": usage.ru_maxrss * 1024 / 1e9}


def apart(function: Callable[..., Result], *arguments: object) -> Result:
    """Call a function in another process, since a child's peak memory starts from its parent's."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def show(rows: list[dict[str, object]]) -> None:
    """Print rows as a Markdown table."""
    layout = {"tbl_formatting": "MARKDOWN", "tbl_hide_column_data_types": True, "tbl_hide_dataframe_shape": True}
    with pl.Config(**layout, tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, fmt_str_lengths=80, float_precision=4):
        print(pl.DataFrame(rows), flush=True)
