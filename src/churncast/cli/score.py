"""`churncast score`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from churncast.cli import options as opt
from churncast.cli import scoring, terminal


@opt.with_options()
def command(
    source: opt.Source,
    model: Annotated[Path, opt.flag("DIR", "The output folder of an earlier forecast.", None, "--from")],
    as_of: opt.AsOf = None,
    allow_quiet: Annotated[bool, opt.flag("", "Accept last days with no activity.", None, "--allow-quiet")] = False,
    spark: scoring.Spark = None,
    out: opt.Out = opt.DEFAULT_OUT,
    history: scoring.History = None,
    write_to: opt.WriteTo = None,
    write_table: opt.WriteTable = "churn_scores",
    **options: Any,
) -> None:
    """Score fresh data with a saved model, reading it as the forecast's data was read."""
    with terminal.progress() as progress:
        from churncast.api.score import score

        scoring.check_out(out, source)
        scoring.check_database(write_to, write_table)
        with scoring.opened(source, spark) as records:
            result = score(
                records, model, as_of=as_of, history=history, allow_quiet=allow_quiet, progress=progress, **options
            )
            progress("Writing")
            result.save(out)
    terminal.show_reading(result.run.job.reading)
    scoring.show_totals(f"Scores by {result.run.trained.model}", result.run)
    terminal.show_notes(result.notes)
    scoring.show_top(result.run)
    scoring.show_changes(result.changes)
    terminal.show_files(out, scoring.FILES)
    scoring.write_to_database(out, write_to, write_table)
