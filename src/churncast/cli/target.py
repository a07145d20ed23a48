"""`churncast target`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from churncast.cli import options as opt
from churncast.cli import terminal
from churncast.options.campaign import CampaignOptions

TOP_SHOWN = 8


@opt.with_options(CampaignOptions)
def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The output folder of forecast, score or uplift.")],
    out: Annotated[Path | None, opt.flag("DIR", "Where lists are kept. Default: with the scores.", opt.OUTPUT)] = None,
    **options: Any,
) -> None:
    """Turn scores into the most profitable contact list, with a control group."""
    from churncast.api.target import target

    result = target(folder, out=out, **options)
    written, plan = result.save(), result.plan
    terminal.heading(f"Campaign of {result.day}")
    terminal.say(plan.outlook)
    terminal.show_notes(result.notes)
    terminal.heading("Assumptions")
    for assumption in result.assumptions:
        terminal.say(assumption)
    if len(plan.table):
        terminal.heading("Left out")
        terminal.show_rows(["customers", "why"], [(count, reason) for reason, count in plan.left_out.items()])
        terminal.heading("First to contact")
        top = plan.contacts.head(TOP_SHOWN).select("customer_id", "churn_probability", "expected_profit", "reason_1")
        rows = [(who, f"{churn:.0%}", f"{profit:,.2f}", why) for who, churn, profit, why in top.iter_rows()]
        terminal.show_rows(["customer", "churn", "expected profit", "why"], rows)
    terminal.show_files(written, ["campaign.csv", "campaigns"])
