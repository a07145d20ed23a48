"""`churncast simulate`."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from churncast.cli import options as opt
from churncast.cli import terminal

if TYPE_CHECKING:
    from churncast.api.simulate import Written

Kind = Annotated[str, opt.flag("NAME", "shop, insurer, or paper: the generator of Equihua et al.")]
Customers = Annotated[int, opt.flag("N", "How many customers to make.")]


def command(
    out: Annotated[Path, opt.flag("FILE", "A .csv or .parquet file.")],
    kind: Kind = "shop",
    customers: Customers = 10_000,
    seed: opt.Seed = 0,
    truth: Annotated[bool, opt.flag("", "Also write what the generator knows.", None, "--truth")] = False,
    overwrite: Annotated[bool, opt.flag("", "Replace files that are already there.", None, "--overwrite")] = False,
) -> None:
    """Make a log, or policy terms and their activity, with a known truth."""
    with terminal.progress() as progress:
        from churncast.api.simulate import simulate

        progress("Simulating")
        written = simulate(kind, customers, out, seed=seed, truth=truth, overwrite=overwrite)
    for part, path in written.files.items():
        terminal.say(f"Wrote {written.rows[part]:,} rows to {path}")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in forecast_options(written).items()]
    terminal.heading("Try")
    terminal.say(shlex.join(["churncast", "forecast", str(out), *flags]))


def forecast_options(written: Written) -> dict[str, Any]:
    """What `forecast` must be told about the made files. A log needs nothing."""
    from churncast.simulate.insurer import INCOME

    if "activity" not in written.files:
        return {}
    terms = {"cover_start": "cover_start", "cover_end": "cover_end", "amount": "premium", "as_of": str(written.as_of)}
    return terms | {"activity": str(written.files["activity"]), "income_channels": INCOME}
