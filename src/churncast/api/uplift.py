"""`churncast.uplift`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from churncast.api.job import inputs_of, make_options
from churncast.core.errors import InputError
from churncast.core.progress import Progress, quiet
from churncast.core.whole import whole_seed
from churncast.decide.uplift.experiment import Design, Experiment
from churncast.decide.uplift.findings import Findings
from churncast.decide.uplift.study import study
from churncast.read.cells import listed
from churncast.read.columns import named
from churncast.read.records import read_records
from churncast.read.table import Table
from churncast.store.campaigns import UPLIFT, Outcome, save_table
from churncast.store.output import publish
from churncast.store.tables import write_csv


@dataclass(frozen=True, repr=False)
class UpliftResult(Findings):
    inputs: Sequence[Path]  # what saving must never overwrite

    def charts(self) -> dict[str, Any]:
        """The report's charts, as Altair objects."""
        from churncast.report.uplift import charts

        return charts(self)

    def save(self, out: str | Path = "churncast-out", *, report: bool = True) -> Path:
        """Write the uplifts and the report: all of them, or nothing."""
        from churncast.report.uplift import page

        html = page(self) if report else None
        options = {"id": self.reading.options.id, "label": self.outcome}
        with publish(Path(out), self.inputs) as folder:
            write_csv(self.scores, folder / "uplift.csv")
            save_table(self.scores, Outcome(options, label_is_wanted=self.goal == "raise"), folder / UPLIFT)
            if self.reading.bad_rows is not None:
                write_csv(self.reading.bad_rows, folder / "uplift_bad_rows.csv")
            if html:
                (folder / "report.html").write_text(html, encoding="utf-8")
        return Path(out)

    def __repr__(self) -> str:
        return f"<Uplift: {self.verdict}>"

    def _repr_html_(self) -> str:
        from churncast.report.uplift import snippet

        return snippet(self)


def uplift(
    source: Any,
    *,
    treatment: str,
    control: object,
    outcome: str,
    goal: str,
    seed: int = 0,
    progress: Progress = quiet,
    **options: Any,
) -> UpliftResult:
    """Learn from a randomised campaign whom each treatment moves towards the goal, "raise" or "lower".

    `source` has a row a customer. `control` is the value of the `treatment` column for those left alone. Rows with a
    blank `outcome` are forecast.
    """
    if goal not in ("raise", "lower"):
        raise InputError(f"--goal is raise (for a sale, say) or lower (for churn), not {goal!r}.")
    progress("Reading")
    chosen = make_options(options | {"label": outcome})
    records, reading = read_records(source, chosen, None)
    attributes = Table(reading.source, records.attribute_names, [])
    if "label" not in reading.columns:
        raise InputError(
            f"{reading.source} has no column {outcome!r}. Choose --outcome from {listed(attributes.columns, 40)}."
        )
    column = named(attributes, treatment, "--treatment")
    design = Design(column, str(control), reading.columns["label"], goal, chosen.keep, whole_seed(seed))
    roles = {"outcome" if role == "label" else role: name for role, name in reading.columns.items() if role != "amount"}
    progress("Learning who responds")
    findings = study(Experiment.of(records, design), design, replace(reading, columns=roles | {"treatment": column}))
    return UpliftResult(**vars(findings), inputs=inputs_of(source, chosen.customers))
