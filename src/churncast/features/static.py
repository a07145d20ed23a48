"""The features that do not come from the activity log."""

from __future__ import annotations

from churncast.core.features import Block
from churncast.core.records import Records


def static_blocks(records: Records) -> tuple[Block, ...]:
    """Blocks for the terms and attributes in a training sample; none if it has only a log."""
    return ()
