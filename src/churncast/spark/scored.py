"""Scores that stay on the cluster."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from churncast.core.errors import InputError
from churncast.run.buckets import Scored


@dataclass(frozen=True)
class SparkScored(Scored):
    def map(self, function: Callable[[pl.DataFrame], pl.DataFrame]) -> DataFrame:
        types, schema = self.top.schema, spark_schema(function(self.top))

        def each(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                yield from for_spark(function(pl.DataFrame(batch).cast(types)), schema).to_batches()

        return self.table.mapInArrow(each, schema)

    @contextmanager
    def readable(self, scratch: Path) -> Iterator[pl.LazyFrame]:
        """The executors write the scores in parts, which can then be streamed."""
        folder = scratch / "parts"
        try:
            self.table.write.parquet(f"file://{folder}")
            parts = sorted(folder.glob("part-*.parquet"))
            if sum(pq.read_metadata(part).num_rows for part in parts) != self.totals.customers:
                raise InputError("The executors cannot reach the output folder. Choose one that all machines share.")
            yield pl.scan_parquet(parts, glob=False, hive_partitioning=False).cast(self.top.schema)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def spark_schema(frame: pl.DataFrame) -> StructType:
    return from_arrow_schema(_arrow(frame.clear()).schema)


def for_spark(frame: pl.DataFrame, schema: StructType) -> pa.Table:
    return _arrow(frame).cast(to_arrow_schema(schema))


def _arrow(frame: pl.DataFrame) -> pa.Table:
    """Spark has no enums, and no arrays of a fixed length."""
    return frame.with_columns(pl.selectors.enum().cast(pl.String), pl.selectors.array().arr.to_list()).to_arrow()
