"""Seconds and memory of every command, task and model, through the command line and the API.

    python benchmarks/shapes.py commands|shapes|models [CUSTOMERS]

`commands` and `models` use the retailer's log. Times through the API leave out importing and saving.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from retailer import purchases
from timing import apart, run, show, timed

import churncast
from churncast.models.registry import suited

Case = tuple[str, str, Path, dict[str, Any]]  # a name, a verb, its input and its options
LOG = {"horizon": 90}
TERMS = {"cover_start": "cover_start", "cover_end": "cover_end", "as_of": "2026-01-01"}


def long_ids(customers: int) -> pl.DataFrame:
    code = pl.col("customer_id").hash().cast(pl.String)
    return purchases(0, customers).with_columns(customer_id=pl.format("customer-{}-{}@example.com", code, code))


def channels(customers: int) -> pl.DataFrame:
    log, rng = purchases(0, customers), np.random.default_rng(0)
    moment = pl.col("date").cast(pl.Datetime) + pl.duration(seconds=pl.Series(rng.integers(86_400, size=len(log))))
    return log.with_columns(date=moment, channel="shop_" + pl.Series(rng.integers(10, size=len(log))).cast(pl.String))


def huge_histories(customers: int) -> pl.DataFrame:
    """Nine rows in ten belong to twenty customers."""
    few = pl.when(pl.col("customer_id") % 10 > 0).then(pl.col("customer_id") // 10 % 20)
    return purchases(0, customers).with_columns(customer_id=few.otherwise("customer_id"))


def policies(customers: int) -> pl.DataFrame:
    terms = churncast.make_data("insurer", min(customers, 20_000)).table
    copies = range(-(-customers // 20_000))
    return pl.concat(terms.with_columns(pl.col("customer_id") + f"-{copy}") for copy in copies)


def table(customers: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    rows = pl.DataFrame(rng.normal(size=(customers, 10)).round(2)).with_row_index("customer_id")
    offer, luck = rng.integers(2, size=customers), rng.logistic(size=customers)
    left = rows["column_0"].to_numpy() - offer * rows["column_1"].abs().to_numpy() > luck
    return rows.with_columns(plan=rng.choice(list("abcd"), customers), offer=offer, left=left)


def retail(customers: int) -> pl.DataFrame:
    return purchases(0, customers)


def write(maker: Callable[[int], pl.DataFrame], customers: int, path: Path) -> None:
    maker(customers).write_csv(path)


def cases(group: str, customers: int, folder: Path) -> Iterator[Case]:
    def made(maker: Callable[[int], pl.DataFrame]) -> Path:
        apart(write, maker, customers, folder / f"{maker.__name__}.csv")
        return folder / f"{maker.__name__}.csv"

    if group == "shapes":
        yield from ((maker.__name__, "forecast", made(maker), LOG) for maker in (long_ids, channels, huge_histories))
        yield "policies", "forecast", made(policies), TERMS
        yield "table", "forecast", (rows := made(table)), {"label": "left"}
        yield "uplift", "uplift", rows, {"treatment": "offer", "control": "0", "outcome": "left", "goal": "lower"}
    elif group == "models":
        log = made(retail)
        yield from ((name, "forecast", log, LOG | {"model": name}) for name in suited("activity"))
    else:
        yield "forecast", "forecast", (log := made(retail)), LOG
        yield "score", "score", log, {"model": folder / "forecast"}
        yield "target", "target", folder / "forecast", {}
        yield "compare", "compare", log, LOG


def through_api(verb: str, source: Path, options: dict[str, Any]) -> float:
    function = getattr(churncast, verb)
    return timed(lambda: function(source, **options))[0]


def measure(case: Case, folder: Path, api: bool) -> dict[str, object]:
    name, verb, source, options = case
    spelt = {"from" if (verb, key) == ("score", "model") else key: value for key, value in options.items()}
    flags = [part for key, value in spelt.items() for part in (f"--{key.replace('_', '-')}", value)]
    row = {"case": name, **run("-m", "churncast", verb, source, *flags, "--out", folder / name)}
    return row | ({"API, seconds": apart(through_api, verb, source, options)} if api else {})


if __name__ == "__main__":
    group, customers = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 150_000
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        show([measure(case, folder, api=group != "models") for case in cases(group, customers, folder)])
