"""`churncast.score`."""

from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import Any

from churncast.api.job import inputs_of, open_buckets
from churncast.api.nightly import check_history, record_history
from churncast.api.result import ForecastResult, ScoreResult
from churncast.api.saved_options import check_columns, options_for
from churncast.core.progress import Progress, quiet
from churncast.run.job import Job
from churncast.run.score import run_score
from churncast.store.model import DESCRIPTION, load_model


def score(
    source: Any,
    model: str | Path | ForecastResult,
    *,
    as_of: date | str | None = None,
    history: str | Path | None = None,
    allow_quiet: bool = False,
    progress: Progress = quiet,
    **options: Any,
) -> ScoreResult:
    """Score fresh records without refitting.

    `model` is the output folder of a forecast, or its result. The source is read as the forecast's was, unless
    `options` say otherwise. `history` is a folder that keeps each day's scores.
    """
    if isinstance(model, ForecastResult):
        trained, inputs = model.run.trained, []
    else:
        folder = Path(model) if (Path(model) / DESCRIPTION).exists() else Path(model) / "model"
        trained, inputs = load_model(folder), [folder]
    progress("Reading")
    chosen = options_for(trained, source, options)
    buckets, reading = open_buckets(source, chosen, as_of)
    check_columns(trained, reading)
    job = Job(buckets, trained.task, reading)
    check_history(history, job, as_of)
    run = run_score(job, trained, dated=as_of is not None, allow_quiet=allow_quiet, progress=progress)
    inputs += inputs_of(source, chosen.customers, chosen.activity)
    return ScoreResult(run, inputs, record_history(history, run, as_of))
