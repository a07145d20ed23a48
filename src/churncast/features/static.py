"""The features that do not come from the activity log."""

from __future__ import annotations

import numpy as np

from churncast.core.examples import Pairs
from churncast.core.features import Block
from churncast.core.records import Records
from churncast.features.attributes import AttributeColumns
from churncast.features.terms import Premium, RenewalDate, Tenure


def static_blocks(records: Records) -> tuple[Block, ...]:
    """Blocks for the terms and attributes in a training sample; none if it has only a log."""
    blocks: list[Block] = []
    if (terms := records.terms) is not None:
        blocks += [Tenure(), RenewalDate.of(terms, records.as_of)]
        if not np.isnan(terms.premium).all():
            blocks.append(Premium(float(np.nanmedian(terms.premium)), terms.offer))
    if records.attribute_names:
        attributes = AttributeColumns.of(records, _described_pairs(records))
        blocks += [attributes] if attributes.encoders else []
    return tuple(blocks)


def _described_pairs(records: Records) -> Pairs:
    """Pairs that between them show every value that a model may be fitted on."""
    everyone = np.arange(len(records))
    if records.labels is not None:
        return Pairs.on(everyone[~np.isnan(records.labels.churned)], records.as_of)
    if records.terms is not None:
        who, first_days = records.terms.owners, records.terms.start
    else:
        events = records.log.events
        who = everyone[np.diff(events.offsets) > 0]
        first_days = events.day[events.offsets[who]]
    return Pairs.on(np.append(who, everyone), np.append(first_days + 1, np.full(len(everyone), records.as_of)))
