"""Makes data with a known truth, and writes it."""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from churncast.core.errors import InputError
from churncast.simulate.insurer import insurer
from churncast.simulate.made import Simulation
from churncast.simulate.paper import paper, with_oracle
from churncast.simulate.shop import shop
from churncast.store.tables import write_parquet

GENERATORS = {"paper": paper, "shop": shop, "insurer": insurer}
MOST_CUSTOMERS = {"paper": 20_000_000, "shop": 10_000_000, "insurer": 2_000_000}  # what about 16 GB holds
WRITERS = {".csv": pl.DataFrame.write_csv, ".parquet": write_parquet}


def simulate(
    kind: str, customers: int, out: str | Path, *, seed: int = 0, truth: bool = False, overwrite: bool = False
) -> tuple[Simulation, dict[str, Path]]:
    """Write the table to `out`, and any activity and truth beside it. Also returns the file of each part."""
    if kind not in GENERATORS:
        raise InputError(f"There is no generator called {kind!r}. Choose --kind from: {', '.join(GENERATORS)}.")
    if not 1 <= customers <= MOST_CUSTOMERS[kind]:
        raise InputError(f"Give --customers from 1 to {MOST_CUSTOMERS[kind]:,} for --kind {kind}.")
    out = Path(out)
    if out.suffix.lower() not in WRITERS:
        raise InputError(f"Cannot tell what to write to {out}. End --out with {' or '.join(WRITERS)}.")
    beside = [part for part, wanted in {"activity": kind == "insurer", "truth": truth}.items() if wanted]
    files = {"table": out} | {part: out.with_stem(f"{out.stem}-{part}") for part in beside}
    _refuse_taken(files, overwrite)
    made = GENERATORS[kind](customers, seed)
    if truth and kind == "paper":
        made = with_oracle(made)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=".churncast-") as folder:
        for part in files:
            WRITERS[out.suffix.lower()](getattr(made, part), Path(folder, part))
        _refuse_taken(files, overwrite)
        for part, path in files.items():
            Path(folder, part).replace(path)
    return made, files


def _refuse_taken(files: dict[str, Path], overwrite: bool) -> None:
    for path in files.values():
        if path.is_dir():
            raise InputError(f"{path} is a folder. Choose another --out.")
        if os.path.lexists(path) and not overwrite:
            raise InputError(f"{path} is already there. Choose another --out, or add --overwrite.")
