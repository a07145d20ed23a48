"""`churncast demo`."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from churncast.cli import options as opt
from churncast.cli import terminal
from churncast.cli.forecast import forecast_to
from churncast.cli.simulate import Customers, Kind, forecast_options


def command(
    kind: Kind = "shop",
    customers: Customers = 5000,
    seed: opt.Seed = 0,
    out: opt.Out = Path("churncast-demo"),
    no_report: opt.NoReport = False,
) -> None:
    """Run `forecast` on made data."""
    from churncast.api.simulate import simulate

    with TemporaryDirectory() as folder:
        written = simulate(kind, customers, Path(folder, f"demo-{kind}.parquet"), seed=seed)
        terminal.say(f"These {customers:,} customers are made up. `churncast simulate --kind {kind}` makes more.")
        forecast_to(out, written.files["table"], not no_report, seed=seed, **forecast_options(written))
