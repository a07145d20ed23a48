"""`churncast measure`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from churncast.cli import options as opt
from churncast.cli import terminal


@opt.with_options()
def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `churncast target` wrote to.")],
    source: opt.Source,
    as_of: opt.AsOf = None,
    since: Annotated[str | None, opt.flag("DATE", "Measure only the lists of this date or later.")] = None,
    until: Annotated[str | None, opt.flag("DATE", "Measure only the lists of this date or earlier.")] = None,
    **options: Any,
) -> None:
    """Measure from a later export what the contact lists really did."""
    from churncast.api.measure import measure

    result = measure(folder, source, as_of=as_of, since=since, until=until, **options)
    first, last = result.dates[0], result.dates[-1]
    terminal.show_reading(result.reading)
    terminal.heading(f"The list of {first}" if first == last else f"{len(result.dates)} lists, {first} to {last}")
    rows = [(*row[:2], f"{row[2]:.1%}", f"{row[3]:.1%}") for row in result.groups.iter_rows()]
    terminal.show_rows(["group", "customers", "forecast churn", "actual churn"], rows)
    terminal.show_notes(result.notes)
    terminal.heading(result.verdict)
    terminal.say(f"Churn prevented, in points: {result.churn_prevented.times(100).text('.1f')}.")
    terminal.say(f"Customers kept: {result.customers_kept.text(',.0f')}.")
    terminal.say(f"Profit: {result.profit.text(',.0f')}, where {result.expected_profit:,.0f} was expected.")
    if result.churn_prevented.low > 0:
        terminal.say(f"For the next list, use --acceptance {result.acceptance:.2f}.")
