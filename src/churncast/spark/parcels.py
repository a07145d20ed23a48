"""Moves Polars frames through Spark as parcels: one row for each frame, with its bytes. So no type is converted."""

from __future__ import annotations

import io
from collections import defaultdict

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame

from churncast.run.buckets_split import Tables
from churncast.spark.session import refusals

PARCELS = "bucket long, name string, rows binary"
SCHEMA = pa.schema({"bucket": pa.int64(), "name": pa.string(), "rows": pa.binary()})


def pack(bucket: int, tables: Tables) -> pa.Table:
    rows = [_bytes(frame) for frame in tables.values()]
    return pa.table([[bucket] * len(rows), list(tables), rows], schema=SCHEMA)


def unpack(parcels: pa.Table) -> dict[int, Tables]:
    """By bucket, with the frames of one name stacked."""
    found: dict[int, dict[str, list[pl.DataFrame]]] = defaultdict(lambda: defaultdict(list))
    for parcel in parcels.to_pylist():
        found[parcel["bucket"]][parcel["name"]].append(pl.read_ipc_stream(parcel["rows"]))
    return {k: {name: pl.concat(frames, how="diagonal") for name, frames in found[k].items()} for k in sorted(found)}


def fetch(parcels: DataFrame) -> list[Tables]:
    """Bring parcels to the driver. They must be small."""
    with refusals():
        return list(unpack(parcels.toArrow()).values())


def _bytes(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_ipc_stream(buffer, compression="lz4", compat_level=pl.CompatLevel.oldest())
    return buffer.getvalue()
