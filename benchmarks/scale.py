"""Ten times the customers must take at most twelve times as long, in under 8 GB.

    python benchmarks/scale.py [--customers 2800000] [--folder DIR] [FORECAST OPTIONS]

Makes a retailer's log as Parquet, about 6.6 purchases a customer, at one and at ten times the size, and runs
`churncast forecast` on each in a process of its own. At the full size the folder and TMPDIR need 20 GB between them.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

import polars as pl
from retailer import CUSTOMERS, purchases
from timing import apart, run, show

CUSTOMERS_A_FILE = 700_000
MOST_TIME, MOST_GB = 12, 8


def write_log(customers: int, folder: Path) -> None:
    folder.mkdir()
    for first in range(0, customers, CUSTOMERS_A_FILE):
        purchases(first, min(CUSTOMERS_A_FILE, customers - first)).write_parquet(folder / f"{first}.parquet")


def measure(customers: int, folder: Path, options: list[str]) -> dict[str, float]:
    log, out = folder / f"log-{customers}", folder / f"out-{customers}"
    apart(write_log, customers, log)
    cost = run("-m", "churncast", "forecast", log, "--horizon", 90, "--out", out, *options)
    rows, scored = (pl.scan_parquet(path).select(pl.len()).collect().item() for path in (log, out / "scores.parquet"))
    return {"rows": rows, "customers scored": scored, **cost}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--customers", type=int, default=CUSTOMERS)
    parser.add_argument("--folder", type=Path, help="where to put the logs and the scores for a while")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        measure(1000, Path(folder), options)  # compiles the kernels
        one, ten = (measure(times * arguments.customers, Path(folder), options) for times in (1, 10))
    show([each | {"time ratio": each["seconds"] / one["seconds"]} for each in (one, ten)])
    return int(ten["seconds"] > MOST_TIME * one["seconds"] or ten["peak GB"] >= MOST_GB)


if __name__ == "__main__":
    sys.exit(main())
