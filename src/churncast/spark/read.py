"""Reads Spark DataFrames into buckets. The driver settles how they are written, and the executors tidy them."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import islice

import polars as pl
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame

from churncast.core.errors import InputError
from churncast.core.reading import Reading
from churncast.options import Options
from churncast.read.rows import Rows
from churncast.read.table import Table
from churncast.read.terms import term_roles
from churncast.run.buckets_read import Digest, Layout, Splitter, read_split
from churncast.run.buckets_split import Recipe, SplitBuckets, bucket_bits, split
from churncast.spark.buckets import SparkBuckets
from churncast.spark.parcels import PARCELS, fetch, pack
from churncast.spark.session import as_frame
from churncast.spark.table import SparkTable, sample_of, with_local_times

ROWS_A_BUCKET = 1_000_000
BATCHES_AT_ONCE = 50  # of Spark's, which hold 10,000 rows
DIGESTS = -1  # the bucket of parcels that are meant for the driver


def read_frame(frame: DataFrame, options: Options, as_of: int | None) -> tuple[SplitBuckets, Reading]:
    if options.label:
        raise InputError("Spark is for logs and renewals. Give a labelled table as a file, or as `frame.toArrow()`.")
    frames = {"main": frame}
    if options.activity is not None:
        frames["activity"] = as_frame(frame.sparkSession, options.activity)
    if options.timezone is None:
        frames = {name: with_local_times(each) for name, each in frames.items()}
    splitter = SparkSplitter(frames)
    samples = {name: sample_of(each, splitter.rows[name]) for name, each in frames.items()}
    customers = options.customers.toArrow() if isinstance(options.customers, DataFrame) else options.customers
    options = replace(options, activity=samples.get("activity"), customers=customers)
    return read_split(splitter, samples["main"], options, as_of)


class SparkSplitter(Splitter):
    def __init__(self, frames: dict[str, DataFrame]) -> None:
        self.frames, self.rows = frames, {name: frame.count() for name, frame in frames.items()}
        self.bits, self.empty = bucket_bits(sum(self.rows.values()), ROWS_A_BUCKET), {}
        self.parcels: dict[str, DataFrame] = {}

    def widen(self, name: str, table: Table, options: Options) -> Table:
        key = name if name in self.frames else "main"
        settled = table.columns, table.parts, table.condition, table.tested
        wide = SparkTable(f"the {name} on Spark", *settled, frame=self.frames[key], rows=self.rows[key])
        return replace(wide, customer=term_roles(wide, options)["id"].column) if name == "terms" else wide

    def read(self, name: str, table: Table, layout: Layout, digest: Digest) -> Rows:
        assert isinstance(table, SparkTable)
        raw = table.select(field.column for field in layout.parser.fields.values())
        tidy = partial(_tidy, name, layout, digest, self.bits, uuid.uuid4())
        self.parcels[name] = raw.mapInArrow(tidy, PARCELS).persist(StorageLevel.DISK_ONLY)
        [found] = fetch(self.parcels[name].where(f"bucket = {DIGESTS}"))
        self.empty[name] = found["empty"]
        skipped = found["skipped"].group_by("reason").sum().sort("reason")
        return Rows(found["digest"], Counter(dict(skipped.iter_rows())), found.get("bad"))

    def add(self, name: str, rows: pl.DataFrame) -> None:
        self.empty[name] = rows.clear()
        parcels = pa.concat_tables(pack(bucket, {name: part}) for bucket, part in split(rows, self.bits).items())
        self.parcels[name] = self.frames["main"].sparkSession.createDataFrame(parcels, PARCELS)

    def buckets(self, recipe: Recipe) -> SparkBuckets:
        parcels = reduce(lambda one, other: one.union(other), self.parcels.values())
        return SparkBuckets(parcels.where(f"bucket != {DIGESTS}"), self.bits, recipe)


def _tidy(
    name: str, layout: Layout, digest: Digest, bits: int, _run: uuid.UUID, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """`_run` keeps Spark from answering out of the cache of an earlier run on the same path."""
    while some := list(islice(batches, BATCHES_AT_ONCE)):
        rows = layout.tidy(pl.DataFrame(pa.Table.from_batches(some)))
        for bucket, part in split(rows.frame, bits).items():
            yield from pack(bucket, {name: part}).to_batches()
        small = digest(rows)
        skipped = pl.DataFrame(list(small.skipped.items()), {"reason": pl.String, "rows": pl.Int64}, orient="row")
        tables = {"empty": rows.frame.clear(), "digest": small.frame, "skipped": skipped}
        yield from pack(DIGESTS, tables | ({} if small.bad is None else {"bad": small.bad})).to_batches()
