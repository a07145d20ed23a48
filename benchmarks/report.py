"""The cost of the forecast report as the customer base grows: to write it, to store it, and to open it."""

import shutil
import tempfile
from pathlib import Path

import polars as pl
from playwright.sync_api import Page, sync_playwright
from timing import show, timed

import churncast
from churncast.report.forecast import page
from churncast.simulate.paper import paper

CUSTOMERS = 28_000
COPIES = (1, 100)


def open_page(tab: Page, path: Path) -> None:
    """Until the last chart is drawn."""
    tab.goto(path.as_uri())
    tab.wait_for_selector("body[data-ready]")


def measure(tab: Page, log: pl.DataFrame, path: Path) -> dict[str, object]:
    run = churncast.forecast(log, horizon=30, model="mbg-nbd").run
    writing, size = timed(lambda: path.write_bytes(page(run).encode()))
    opening, _ = timed(lambda: open_page(tab, path))
    return {"customers": run.scored.totals.customers, "write (s)": writing, "MB": size / 1e6, "open (s)": opening}


def main() -> None:
    log = paper(CUSTOMERS, 0).table
    logs = (pl.concat(log.with_columns(pl.col("customer_id") + f"-{k}") for k in range(copies)) for copies in COPIES)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        show([measure(browser.new_page(), each, Path(folder) / "report.html") for each in logs])


if __name__ == "__main__":
    main()
