"""Runs the commands of docs/guide.md as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl

GUIDE = Path(__file__).parents[2] / "docs" / "guide.md"


def test_the_guide_leads_from_an_export_to_a_measured_campaign(tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ran = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    first, second = (set(pl.read_parquet(each)["customer_id"]) for each in tmp_path.glob("today/campaigns/*.parquet"))
    assert first and second and not first & second
    assert len(list(tmp_path.glob("history/*.parquet"))) == 2
    assert "No do-not-contact id" not in ran.stdout
    assert "2 lists" in ran.stdout and "Churn prevented" in ran.stdout
