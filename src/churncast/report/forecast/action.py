"""What to do: the profit curve. static/profit.js redraws it as the reader changes the costs."""

from __future__ import annotations

from typing import Any

import polars as pl

from churncast.decide.profit import VALUE
from churncast.options.campaign import LOST_ABOVE
from churncast.report import figure as f
from churncast.report import words
from churncast.report.figure import Figure
from churncast.run.summary import Summary
from churncast.run.summary.contacts import Contacts


def figures(summary: Summary) -> dict[str, Figure]:
    return {"profit": _profit(summary.contacts)} if summary.contacts else {}


def context(contacts: Contacts) -> dict[str, Any]:
    candidates = contacts.candidates.select(pl.all().round_sig_figs(5)).to_dict(as_series=False)
    return {
        "costs": contacts.costs,
        "sampled": contacts.sampled,
        "lost_above": LOST_ABOVE,
        "usual_value": VALUE,
        "candidates": candidates,
    }


def _profit(contacts: Contacts) -> Figure:
    curve = contacts.curve
    peak = curve.sort("profit", descending=True, maintain_order=True).head(1)
    contacted, profit = peak.row(0)
    x, y = (
        f.number("contacted", "Contacted, most profitable first", ",.0f"),
        f.number("profit", "Expected profit", ",.0f"),
    )
    layers = [
        f.layer("area", "curve", {"opacity": 0.1}, x=x, y=y),
        *f.line("curve", x=x, y=y),
        f.layer("circle", "peak", {"color": f.ORANGE, "size": 120}, x=x, y=y),
    ]
    title = f"Contacting the best {words.count(contacted)} should earn {words.amount(profit)}"
    return Figure(
        title if profit > 0 else "At these costs, no contact pays",
        "Past the peak, each further contact costs more than it saves.",
        layers,
        {"Expected profit": f.BLUE, "Where to stop": f.ORANGE},
        height=300,
        datasets={"curve": curve, "peak": peak},
    )
