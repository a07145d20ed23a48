"""`churncast models`."""

from __future__ import annotations

from churncast.cli import terminal
from churncast.models.registry import ANY, MODELS


def command() -> None:
    """List the models, and the data that each suits."""
    rows = [
        (m.name, "any" if m.settings == ANY else ", ".join(m.settings), "yes" if m.curve else "no", m.summary)
        for m in MODELS
    ]
    terminal.show_rows(["model", "data", "curve", "what it is"], rows)
