"""Makes data with a known truth, and writes it a batch of customers at a time."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyarrow.csv import CSVWriter, WriteOptions
from pyarrow.parquet import ParquetWriter

from churncast.core.errors import InputError
from churncast.core.parallel import blocks
from churncast.simulate.insurer import insurer
from churncast.simulate.made import Simulation
from churncast.simulate.paper import paper, with_oracle
from churncast.simulate.shop import shop

GENERATORS: dict[str, Callable[..., Simulation]] = {"paper": paper, "shop": shop, "insurer": insurer}
WRITERS = {".csv": partial(CSVWriter, write_options=WriteOptions(quoting_style="none")), ".parquet": ParquetWriter}
BATCH = 20_000
MOST_CUSTOMERS = 100_000_000


@dataclass(frozen=True)
class Written:
    files: dict[str, Path]  # by part: table, and perhaps activity and truth
    rows: dict[str, int]
    as_of: date


def simulate(
    kind: str, customers: int, out: str | Path, *, seed: int = 0, truth: bool = False, overwrite: bool = False
) -> Written:
    """Write the table to `out`, and any activity and truth beside it. No file appears until all are complete."""
    out = Path(out)
    if kind not in GENERATORS:
        raise InputError(f"There is no generator called {kind!r}. Choose --kind from: {', '.join(GENERATORS)}.")
    if not 1 <= customers <= MOST_CUSTOMERS:
        raise InputError(f"Give --customers from 1 to {MOST_CUSTOMERS:,}.")
    if out.suffix.lower() not in WRITERS:
        raise InputError(f"Cannot tell what to write to {out}. End --out with {' or '.join(WRITERS)}.")
    beside = [part for part, wanted in {"activity": kind == "insurer", "truth": truth}.items() if wanted]
    files = {"table": out} | {part: out.with_stem(f"{out.stem}-{part}") for part in beside}
    _refuse_taken(files, overwrite)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=".churncast-") as folder:
        written = _write(_batches(kind, customers, seed, truth), files, Path(folder))
        _refuse_taken(files, overwrite)
        for path in files.values():
            Path(folder, path.name).replace(path)
    return written


def _batches(kind: str, customers: int, seed: int, truth: bool) -> Iterator[Simulation]:
    for batch in blocks(customers, BATCH):
        made = GENERATORS[kind](batch.stop - batch.start, seed, earlier=batch.start)
        yield with_oracle(made) if truth and kind == "paper" else made


def _write(batches: Iterator[Simulation], files: dict[str, Path], folder: Path) -> Written:
    rows = dict.fromkeys(files, 0)
    writers: dict[str, Any] = {}
    with ExitStack() as stack:
        for made in batches:
            for part, path in files.items():
                table = getattr(made, part).to_arrow()
                if part not in writers:
                    writers[part] = stack.enter_context(WRITERS[path.suffix.lower()](folder / path.name, table.schema))
                writers[part].write_table(table)
                rows[part] += len(table)
    return Written(files, rows, made.as_of)


def _refuse_taken(files: dict[str, Path], overwrite: bool) -> None:
    for path in files.values():
        if path.is_dir():
            raise InputError(f"{path} is a folder. Choose another --out.")
        if os.path.lexists(path) and not overwrite:
            raise InputError(f"{path} is already there. Choose another --out, or add --overwrite.")
