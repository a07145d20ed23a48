"""Buckets on a cluster. Each executor runs the same code on a bucket as one machine does."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, functions

from churncast.run.buckets import TOP_ROWS, MemoryBuckets, Scored, Scorer
from churncast.run.buckets_split import Recipe, SplitBuckets, Tables
from churncast.run.totals import Totals
from churncast.run.trained import RANKED_BY
from churncast.spark.parcels import PARCELS, fetch, pack, unpack
from churncast.spark.scored import SparkScored, for_spark, spark_schema

PLACE = "(place)"  # the bucket, then the rank within it: breaks ties as one machine does


class SparkBuckets(SplitBuckets):
    def __init__(self, parcels: DataFrame, bits: int, recipe: Recipe) -> None:
        super().__init__(bits, recipe)
        self.parcels = parcels

    def map(self, function: Callable[[Tables], Tables], chosen: list[int] | None = None) -> list[Tables]:
        return fetch(self._apply(lambda bucket, tables: pack(bucket, function(tables)), PARCELS, chosen))

    def score(self, scorer: Scorer) -> Scored:
        recipe, empty = self.recipe, scorer(self.recipe())
        schema = spark_schema(empty).add(PLACE, "long")

        def score(bucket: int, tables: Tables) -> pa.Table:
            scores = MemoryBuckets(recipe(tables)).score(scorer).table
            return for_spark(scores.with_columns((pl.int_range(pl.len()) + (bucket << 32)).alias(PLACE)), schema)

        scores = self._apply(score, schema).persist()
        totals = _totals(scores)
        table = scores.orderBy(RANKED_BY[0], *map(functions.desc_nulls_last, RANKED_BY[1:]), PLACE).drop(PLACE)
        return SparkScored(table, pl.DataFrame(table.limit(TOP_ROWS).toArrow()).cast(empty.schema), totals)

    def _apply(
        self, function: Callable[[int, Tables], pa.Table], schema: Any, chosen: list[int] | None = None
    ) -> DataFrame:
        def one(parcels: pa.Table) -> pa.Table:
            [(bucket, tables)] = unpack(parcels).items()
            return function(bucket, tables)

        parcels = self.parcels if chosen is None else self.parcels.where(functions.col("bucket").isin(chosen))
        return parcels.repartition(1 << self.bits, "bucket").groupBy("bucket").applyInArrow(one, schema)


def _totals(scores: DataFrame) -> Totals:
    def add_up(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if parts := [Totals.of(pl.DataFrame(batch)) for batch in batches]:
            row = pl.DataFrame({name: [value] for name, value in asdict(Totals.merge(parts)).items()})
            yield from pack(0, {"totals": row}).to_batches()

    [found] = fetch(scores.select("status", "churn_probability", "value").mapInArrow(add_up, PARCELS))
    parts = (Totals(*row) for row in found["totals"].rows())
    return Totals.merge([replace(part, risk_counts=np.array(part.risk_counts)) for part in parts])
