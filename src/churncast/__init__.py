"""Who is about to leave, when, why, and whom it pays to contact.

result = churncast.forecast("orders.csv", horizon=90)
result.scores
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from churncast.core.errors import InputError

if TYPE_CHECKING:
    from churncast.api.compare import compare
    from churncast.api.forecast import forecast
    from churncast.api.make_data import make_data
    from churncast.api.measure import measure
    from churncast.api.score import score
    from churncast.api.target import target
    from churncast.api.uplift import uplift

__version__ = "0.1.0"
__all__ = ["InputError", "compare", "forecast", "make_data", "measure", "score", "target", "uplift"]


def __getattr__(name: str) -> Any:
    """Import a verb on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'churncast' has no attribute {name!r}")
    return getattr(import_module(f"churncast.api.{name}"), name)
