"""The whole job on a retailer's log, from CSV to scores, beside the pipelines of peers.py.

    python benchmarks/race.py [CUSTOMERS]

Then `score` with the saved model, beside merely reading and sorting the log and writing scores that are already there.
"""

from __future__ import annotations

import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import polars as pl
from retailer import CUSTOMERS, DAYS, START, purchases
from timing import apart, run, show, timed

from churncast.metrics.binary import log_loss

HORIZON = 90
AS_OF = START + timedelta(DAYS)
RIVALS = {"lifetimes": ["--model", "mbg-nbd", "--no-report"], "lightgbm": []}


def write_log(customers: int, folder: Path) -> int:
    log, date = purchases(0, customers, DAYS + HORIZON), pl.col("date")
    log.filter(date < AS_OF).write_csv(folder / "log.csv")
    recent = log.filter(date >= AS_OF - timedelta(HORIZON)).group_by("customer_id")
    truth = recent.agg(active=date.min() < AS_OF, churned=date.max() < AS_OF).filter("active")
    truth.write_parquet(folder / "truth.parquet")
    return int((log["date"] < AS_OF).sum())


def grade(folder: Path, scores: Path) -> float:
    both = pl.scan_parquet(folder / "truth.parquet").join(pl.scan_csv(scores), on="customer_id")
    return log_loss(*both.select("churned", "churn_probability").collect().to_numpy().T)


def floor(folder: Path, ids: type[pl.DataType]) -> float:
    """Seconds in Polars, without starting Python."""
    scores = pl.read_parquet(folder / "score/scores.parquet")
    shown = pl.scan_csv(folder / "score/scores.csv").collect_schema().names()

    def job() -> None:
        kinds = {"customer_id": ids, "date": pl.Date}
        pl.read_csv(folder / "log.csv", schema_overrides=kinds).sort("customer_id", "date")
        scores.select(shown).write_csv(folder / "floor.csv")
        scores.write_parquet(folder / "floor.parquet", compression="snappy")

    return timed(job)[0]


def race(customers: int, folder: Path) -> list[dict[str, object]]:
    folder.mkdir()
    print(f"{apart(write_log, customers, folder):,} rows, {customers:,} customers")
    log, rows = folder / "log.csv", []
    for peer, options in RIVALS.items():
        scores, out = folder / f"{peer}.csv", folder / peer
        theirs = run(Path(__file__).with_name("peers.py"), peer, log, AS_OF, HORIZON, scores)
        ours = run("-m", "churncast", "forecast", log, "--as-of", AS_OF, "--horizon", HORIZON, "--out", out, *options)
        rows.append({"job": peer, **theirs, "log loss": apart(grade, folder, scores)})
        rows.append(
            {"job": " ".join(["forecast", *options]), **ours, "log loss": apart(grade, folder, out / "scores.csv")}
        )
    rows.append({"job": "score", **run("-m", "churncast", "score", log, "--from", out, "--out", folder / "score")})
    floors = {"text": pl.String, "numbers": pl.Int64}
    return rows + [{"job": f"floor, ids as {k}", "seconds": apart(floor, folder, ids)} for k, ids in floors.items()]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        race(3000, Path(temporary, "warm-up"))
        show(race(int(sys.argv[1]) if sys.argv[1:] else CUSTOMERS, Path(temporary, "race")))
