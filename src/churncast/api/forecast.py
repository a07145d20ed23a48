"""`churncast.forecast`."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

from churncast.api.job import inputs_of, make_options, open_job
from churncast.api.nightly import check_history, record_history
from churncast.api.result import ForecastResult
from churncast.core.progress import Progress, quiet
from churncast.run.forecast import Method, run_forecast


def forecast(
    source: Any,
    *,
    horizon: int | None = None,
    as_of: date | str | None = None,
    model: str = "auto",
    settings: Mapping[str, object] | None = None,
    tune: bool = False,
    by: str | None = None,
    seed: int = 0,
    history: str | Path | None = None,
    progress: Progress = quiet,
    **options: Any,
) -> ForecastResult:
    """Fit a model, check it on the past, and score every customer.

    `source` is a path, a database URL, or a pandas, Polars, Arrow or Spark table. `options` are those of the command
    line, with underscores: `id="Customer ID"`, `cover_end="expiry"`, `drop=["notes"]`. `history` is a folder that
    keeps each day's scores.
    """
    progress("Reading")
    job = open_job(source, make_options(options), as_of, horizon)
    check_history(history, job, as_of)
    run = run_forecast(job, Method(model, settings or {}, tune, seed), by, progress)
    inputs = inputs_of(source, options.get("customers"), options.get("activity"))
    return ForecastResult(run, inputs, record_history(history, run, as_of))
