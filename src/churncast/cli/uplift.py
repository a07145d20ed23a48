"""`churncast uplift`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from churncast.cli import options as opt
from churncast.cli import terminal
from churncast.options.source import SourceOptions

if TYPE_CHECKING:
    from churncast.decide.uplift.findings import Findings

FILES = ("uplift.csv", "uplift.parquet", "uplift_bad_rows.csv", "report.html")


@opt.with_options(SourceOptions)
def command(
    source: opt.Source,
    treatment: Annotated[str, opt.flag("COL", "The group that each customer was put in, at random.")],
    control: Annotated[str, opt.flag("VALUE", "The group that was left alone.")],
    outcome: Annotated[str, opt.flag("COL", "What happened: true or false. Blank outcomes are forecast.")],
    goal: Annotated[str, opt.flag("raise|lower", "Whether you want more of the outcome, or less (as with churn).")],
    keep: Annotated[str | None, opt.flag("COLS", "Columns to use even though they look like later facts.")] = None,
    seed: opt.Seed = 0,
    out: opt.Out = opt.DEFAULT_OUT,
    no_report: opt.NoReport = False,
    **options: Any,
) -> None:
    """Learn from a randomised campaign who responds to it."""
    with terminal.progress() as progress:
        from churncast.api.job import inputs_of
        from churncast.api.uplift import uplift
        from churncast.store.output import check

        check(out, inputs_of(source), FILES[:2])
        design = {"treatment": treatment, "control": control, "outcome": outcome, "goal": goal}
        result = uplift(source, **design, keep=keep, seed=seed, progress=progress, **options)
        progress("Writing")
        result.save(out, report=not no_report)
    _show(result)
    terminal.show_files(out, FILES)


def _show(findings: Findings) -> None:
    terminal.show_reading(findings.reading, findings.left_out)
    terminal.show_notes(findings.reading.notes)
    terminal.heading(f"How far each treatment {findings.goal}s {findings.outcome}, in points")
    rows = [(arm, size, f"{rate:.1%}", *_points(effect)) for arm, size, rate, *effect in findings.arms.iter_rows()]
    terminal.show_rows(["group", "customers", findings.outcome, "effect", "95% low", "95% high"], rows)
    terminal.say(findings.randomisation, "" if findings.randomised else "yellow")
    terminal.heading("Who responds, in points, on customers whom the model had not seen")
    rows = [(decile, size, *_points(effect)) for decile, size, *effect in findings.deciles.iter_rows()]
    terminal.show_rows(["decile", "customers", "predicted", "observed", "95% low", "95% high"], rows)
    terminal.say(f"Qini: {findings.qini.times(100).text('.2f')}.")
    if len(findings.qini_by_treatment) > 1:
        for name, area in findings.qini_by_treatment.items():
            terminal.say(f"Qini of {name} alone: {area.times(100).text('.2f')}.")
    terminal.say(findings.verdict, "" if findings.beats_random else "yellow")


def _points(changes: list[float | None]) -> list[str]:
    return ["" if change is None else f"{100 * change:.1f}" for change in changes]
