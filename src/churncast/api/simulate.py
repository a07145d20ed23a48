"""Writes made data, a batch of customers at a time."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyarrow.csv import CSVWriter, WriteOptions
from pyarrow.parquet import ParquetWriter

from churncast.api.make_data import batches
from churncast.core.errors import InputError
from churncast.simulate.made import Simulation

WRITERS = {".csv": partial(CSVWriter, write_options=WriteOptions(quoting_style="none")), ".parquet": ParquetWriter}


@dataclass(frozen=True)
class Written:
    files: dict[str, Path]  # by part: table, and perhaps activity and truth
    rows: dict[str, int]
    as_of: date


def simulate(
    kind: str, customers: int, out: str | Path, *, seed: int = 0, truth: bool = False, overwrite: bool = False
) -> Written:
    """Write the table to `out`, and any activity and truth beside it. No file appears until all are complete."""
    out, made = Path(out), batches(kind, customers, seed, truth)
    if out.suffix.lower() not in WRITERS:
        raise InputError(f"Cannot tell what to write to {out}. End --out with {' or '.join(WRITERS)}.")
    beside = [part for part, wanted in {"activity": kind == "insurer", "truth": truth}.items() if wanted]
    files = {"table": out} | {part: out.with_stem(f"{out.stem}-{part}") for part in beside}
    _refuse_taken(files, overwrite)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=".churncast-") as folder:
        written = _write(made, files, Path(folder))
        _refuse_taken(files, overwrite)
        for path in files.values():
            Path(folder, path.name).replace(path)
    return written


def _write(pieces: Iterator[Simulation], files: dict[str, Path], folder: Path) -> Written:
    rows = dict.fromkeys(files, 0)
    writers: dict[str, Any] = {}
    with ExitStack() as stack:
        for made in pieces:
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
