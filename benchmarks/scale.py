"""Ten times the customers must take at most twelve times as long, in under 8 GB.

    python benchmarks/scale.py [--customers 2800000] [--folder DIR] [FORECAST OPTIONS]

Makes a retailer's log as Parquet, about 6.6 purchases a customer, at one and at ten times the size, and runs
`churncast forecast` on each in a process of its own. At the full size the folder and TMPDIR need 20 GB between them.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from timing import show

DAYS, FIRST_DAY = 1826, 17_897  # five years from 2019-01-01
CUSTOMERS_A_FILE = 700_000
MOST_TIME, MOST_GB = 12, 8


def purchases(first: int, customers: int) -> pl.DataFrame:
    """Customers arrive evenly, buy at their own rate, and may quit after any purchase."""
    rng = np.random.default_rng(first)
    gap, stay = 1 / rng.gamma(2, 0.006, customers), rng.beta(12, 1.3, customers)
    who, day, rounds = np.arange(customers), rng.uniform(0, DAYS, customers), []
    while len(who):
        amount, date = rng.lognormal(3.4, 0.6, len(who)).round(2), day.astype("i4") + FIRST_DAY
        rounds.append(pl.DataFrame({"customer_id": first + who, "date": date, "amount": amount}))
        day = day + rng.exponential(gap[who])
        back = (day < DAYS) & (rng.random(len(who)) < stay[who])
        who, day = who[back], day[back]
    return pl.concat(rounds).sort("date").cast({"date": pl.Date})


def write_log(customers: int, folder: Path) -> None:
    folder.mkdir()
    for first in range(0, customers, CUSTOMERS_A_FILE):
        purchases(10**7 + first, min(CUSTOMERS_A_FILE, customers - first)).write_parquet(folder / f"{first}.parquet")


def measure(customers: int, folder: Path, options: list[str]) -> dict[str, float]:
    log, out = folder / f"log-{customers}", folder / f"out-{customers}"
    writer = multiprocessing.get_context("spawn").Process(target=write_log, args=(customers, log))
    writer.start()  # apart, since a child's peak memory starts from its parent's
    writer.join()
    command = [sys.executable, "-m", "churncast", "forecast", str(log), "--horizon", "90", "--out", str(out), *options]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"The forecast of {customers:,} customers failed.")
    rows, scored = (pl.scan_parquet(path).select(pl.len()).collect().item() for path in (log, out / "scores.parquet"))
    return {"rows": rows, "customers scored": scored, "seconds": seconds, "peak GB": usage.ru_maxrss * 1024 / 1e9}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--customers", type=int, default=2_800_000)
    parser.add_argument("--folder", type=Path, help="where to put the logs and the scores for a while")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        measure(1000, Path(folder), options)  # compiles the kernels
        one, ten = (measure(times * arguments.customers, Path(folder), options) for times in (1, 10))
    show([run | {"time ratio": run["seconds"] / one["seconds"]} for run in (one, ten)])
    return int(ten["seconds"] > MOST_TIME * one["seconds"] or ten["peak GB"] >= MOST_GB)


if __name__ == "__main__":
    sys.exit(main())
