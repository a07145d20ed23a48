"""The contact lists of earlier days, which the cool-down and `measure` read, and the uplifts that lists can use."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from churncast.core.errors import InputError
from churncast.store.tables import write_parquet

CAMPAIGNS, UPLIFT = "campaigns", "uplift.parquet"
DATED = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].parquet"


@dataclass(frozen=True)
class Outcome:
    """How to tell from later records whether a customer churned."""

    options: dict[str, Any]  # how to read them
    horizon: int | None = None
    label_is_wanted: bool = False  # a true label is a sale, say, and not churn


def save_table(table: pl.DataFrame, outcome: Outcome, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    write_parquet(table, path)
    path.with_suffix(".json").write_text(json.dumps(asdict(outcome), indent=1) + "\n", "utf-8")


def load_table(path: Path, columns: str = "*") -> pl.DataFrame:
    """`columns` is a name, or a pattern between ^ and $."""
    try:
        return pl.scan_parquet(path, glob=False).select(columns).collect()
    except (OSError, pl.exceptions.PolarsError):
        raise _damaged(path) from None


def load_outcome(path: Path) -> Outcome:
    """Of the table at `path`."""
    try:
        return Outcome(**json.loads(path.with_suffix(".json").read_bytes()))
    except (OSError, ValueError, TypeError):
        raise _damaged(path.with_suffix(".json")) from None


def list_path(out: Path, day: date) -> Path:
    return out / CAMPAIGNS / f"{day}.parquet"


def saved_lists(out: Path) -> dict[date, Path]:
    """Oldest first."""
    return {date.fromisoformat(path.stem): path for path in sorted((out / CAMPAIGNS).glob(DATED))}


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is missing or damaged. Restore it from a copy, or run the command that wrote it again.")
