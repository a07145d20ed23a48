"""The report of `churncast forecast`. Each section has a module."""

from __future__ import annotations

from typing import TYPE_CHECKING

from churncast.report.account import Account
from churncast.report.figure import Figure, as_charts
from churncast.report.forecast import action, happening, overview, trust, who, why
from churncast.report.page import render
from churncast.report.table import Table
from churncast.run.forecast import ForecastRun
from churncast.run.summary import Summary
from churncast.run.summary.trust import Trust

if TYPE_CHECKING:
    import altair as alt

SECTIONS = {
    "happening": "What is happening",
    "trust": "Can I trust it?",
    "why": "Why",
    "who": "Who",
    "action": "What to do",
    "read": "What was read",
}
NOTEBOOK_ROWS = 10


def page(run: ForecastRun) -> str:
    summary, trained = Summary.of(run), run.trained
    settings = {"model": trained.model, **trained.settings, "seed": trained.seed}
    return render(
        "forecast.html",
        **overview.context(run, summary.trust),
        summary=summary,
        source=run.job.reading.source,
        sections=SECTIONS,
        figures=_figures(summary),
        grades=summary.trust and trust.grades(summary.trust),
        listed=who.context(summary),
        campaign=summary.contacts and action.context(summary.contacts),
        account=Account.of(run.job.reading, run.leaks, settings, run.notes),
        tables=[Table.of(title, table) for title, table in run.tables.items()],
    )


def charts(run: ForecastRun) -> dict[str, alt.Chart]:
    groups = _figures(Summary.of(run)).values()
    return as_charts({name: figure for group in groups for name, figure in group.items()})


def snippet(run: ForecastRun) -> str:
    table = who.table(run, run.scored.top.head(NOTEBOOK_ROWS))
    return render("snippet.html", **overview.context(run, Trust.of(run)), table=table)


def _figures(summary: Summary) -> dict[str, dict[str, Figure]]:
    sections = {"happening": happening, "trust": trust, "why": why, "action": action}
    return {name: section.figures(summary) for name, section in sections.items()}
