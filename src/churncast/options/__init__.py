"""How to read the input. Each field is a keyword of the API and an option of the command line.

Nothing here imports a heavy library, so that `--help` is instant.
"""

from __future__ import annotations

from dataclasses import dataclass

from churncast.options.outcomes import OutcomeOptions
from churncast.options.source import SourceOptions


@dataclass(frozen=True)
class Options(OutcomeOptions, SourceOptions):
    pass
