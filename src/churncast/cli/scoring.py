"""What `forecast` and `score` share: where their records come from, where their scores go, and what they print."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from churncast.cli import options as opt
from churncast.cli import terminal

if TYPE_CHECKING:
    from churncast.run.job import Run
    from churncast.store.history import Changes

History = Annotated[Path | None, opt.flag("DIR", "Keep each day's scores here, and compare them.", opt.OUTPUT)]
Spark = Annotated[str | None, opt.flag("MASTER", "Read Parquet and score on this Spark master, such as local[*].")]

WRITTEN = ("scores.csv", "scores.parquet")
FILES = (*WRITTEN, "customers.csv", "rising.csv", "accuracy.csv", "bad_rows.csv", "report.html", "model")
TOP_SHOWN = 8


def check_out(out: Path, source: Any, *names: str) -> None:
    """Refuse a folder that cannot take the output before the work, not after it."""
    from churncast.api.job import inputs_of
    from churncast.store.output import check

    check(out, inputs_of(source), (*WRITTEN, *names))


@contextmanager
def opened(source: Any, master: str | None) -> Iterator[Any]:
    """The source itself, or its Parquet files as a Spark DataFrame."""
    if master is None:
        yield source
        return
    from churncast.spark.session import parquet_on

    with parquet_on(master, source) as frame:
        yield frame


def check_database(url: str | None, table: str) -> None:
    if url:
        from churncast.store.database import check_target

        check_target(url, table)


def write_to_database(out: Path, url: str | None, table: str) -> None:
    if url:
        import polars as pl

        from churncast.store.database import write_scores

        write_scores(pl.scan_parquet(out / "scores.parquet", glob=False), url, table)
        terminal.say(f"Wrote the scores to the table {table}.")


def show_totals(title: str, run: Run) -> None:
    from churncast.core.days import to_date

    task, totals, (low, high) = run.job.task, run.scored.totals, run.interval
    terminal.heading(title if task.out_of_fold else f"{title} as of {to_date(run.data.records.as_of)}")
    terminal.say(task.definition)
    if task.out_of_fold and not totals.undecided:
        terminal.say(
            f"All {totals.customers:,} labels are known, so there is no total to forecast. Of the {totals.active:,} "
            f"who stayed, {totals.likely:,} look like those who left, with a score of 50% or more."
        )
        return
    who = "customers with a blank label" if task.out_of_fold else "active customers"
    who = "active policies" if "policy_id" in run.scored.top.columns else who
    terminal.say(
        f"Of {totals.undecided:,} {who} ({totals.customers:,} in all), {totals.expected:,.0f} are expected to "
        f"churn (90% interval {low:,.0f} to {high:,.0f})."
    )


def show_top(run: Run) -> None:
    active = run.scored.top.filter(status="active").head(TOP_SHOWN)
    if active.is_empty():
        return
    rows = active.select("customer_id", "churn_probability", "value_at_risk", "reason_1").iter_rows()
    if not active["value_at_risk"].count():
        terminal.heading("Most at risk (--amount would rank them by value)")
        terminal.show_rows(["customer", "churn", "why"], [(who, f"{p:.0%}", why) for who, p, _, why in rows])
        return
    terminal.heading("Most at risk, by value")
    terminal.show_rows(
        ["customer", "churn", "value at risk", "why"],
        [(who, f"{p:.0%}", None if value is None else f"{value:,.2f}", why) for who, p, value, why in rows],
    )


def show_changes(changes: Changes | None) -> None:
    if changes is None:
        return
    if changes.rising is not None and len(changes.rising):
        rows = changes.rising.head(TOP_SHOWN).select("customer_id", "previous", "churn_probability", "reason_1")
        terminal.heading(f"Risk that rose most since {changes.rising['since'][0]}")
        terminal.show_rows(
            ["customer", "then", "now", "why"],
            [(who, f"{then:.0%}", f"{now:.0%}", why) for who, then, now, why in rows.iter_rows()],
        )
    if len(changes.accuracy):
        rows = changes.accuracy.select("as_of", "customers", "log_loss", "auc", "forecast_rate", "actual_rate")
        terminal.heading("How earlier scores turned out, on active customers")
        terminal.show_rows(
            ["as of", "customers", "log loss", "AUC", "forecast churn", "actual churn"],
            [(*row[:4], f"{row[4]:.1%}", f"{row[5]:.1%}") for row in rows.tail(TOP_SHOWN).iter_rows()],
        )
