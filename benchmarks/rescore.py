"""`score` with a saved model, beside merely reading and sorting the log and writing scores that are already there.

    python benchmarks/rescore.py LOG.csv DIR

The first two columns of the log are the id and the date, and DIR is the output folder of a forecast.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from timing import show, timed


def main(log: str, model: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "churncast", "score", log, "--from", model, "--out", folder]
        ours, _ = timed(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), repeats=2)
        scores, columns = pl.read_parquet(Path(folder, "scores.parquet")), pl.scan_csv(Path(folder, "scores.csv"))

        customer, day = pl.scan_csv(log).collect_schema().names()[:2]

        def floor() -> None:
            pl.read_csv(log, schema_overrides={day: pl.Date}).sort(customer, day)
            scores.select(columns.collect_schema().names()).write_csv(Path(folder, "floor.csv"))
            scores.write_parquet(Path(folder, "floor.parquet"), compression="snappy")

        least, _ = timed(floor, repeats=2)
    show([{"customers": len(scores), "score, s": ours, "read, sort and write, s": least, "ratio": ours / least}])


if __name__ == "__main__":
    main(*sys.argv[1:])
