"""Reads whichever kind of input the options describe."""

from __future__ import annotations

from typing import Any

from churncast.core.reading import Reading
from churncast.core.records import Records
from churncast.options import Options
from churncast.read.log import read_log


def read_records(source: Any, options: Options, as_of: int | None) -> tuple[Records, Reading]:
    return read_log(source, options, as_of)
