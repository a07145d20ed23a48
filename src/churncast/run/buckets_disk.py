"""Buckets in temporary files, for a log too large for memory."""

from __future__ import annotations

import atexit
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path

import polars as pl

from churncast.core.errors import InputError
from churncast.read.log import LogLayout, tidy_batches
from churncast.read.rows import Rows
from churncast.read.table import Table
from churncast.run.buckets import TOP_ROWS, MemoryBuckets, Scored, Scorer
from churncast.run.buckets_read import Digest, Layout, Splitter
from churncast.run.buckets_split import Recipe, SplitBuckets, Tables, bucket_bits, split
from churncast.run.totals import Totals
from churncast.run.trained import RANKED_BY, ranked

ROWS_A_BUCKET = 8_000_000


class Shelf:
    """Frames in numbered piles on disk. What is left of them goes when the process ends."""

    def __init__(self) -> None:
        with _refusing_a_full_disk():
            self.folder = Path(tempfile.mkdtemp(prefix="churncast-"))
        self.piles: dict[int, list[Path]] = {}
        self._numbers = count()
        atexit.register(shutil.rmtree, self.folder, ignore_errors=True)

    def put(self, pile: int, frame: pl.DataFrame) -> None:
        path = self.folder / f"{next(self._numbers)}.arrow"
        with _refusing_a_full_disk():
            frame.write_ipc(path, compression="uncompressed", compat_level=pl.CompatLevel.oldest())
        self.piles.setdefault(pile, []).append(path)

    def scan(self, *piles: int) -> pl.LazyFrame:
        return pl.scan_ipc([path for pile in piles for path in self.piles[pile]], glob=False)

    def pop(self, pile: int) -> pl.DataFrame:
        frame = self.scan(pile).collect()
        self.drop(pile)
        return frame

    def drop(self, *piles: int) -> None:
        for pile in piles:
            for path in self.piles.pop(pile):
                path.unlink()


@dataclass(frozen=True)
class DiskScored(Scored):
    def map(self, function: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.LazyFrame:
        return self.table.map_batches(function, schema=function(self.top).schema, streamable=True)


class DiskBuckets(SplitBuckets):
    def __init__(self, shelves: dict[str, Shelf], bits: int, recipe: Recipe) -> None:
        super().__init__(bits, recipe)
        self.shelves = shelves

    def map(self, function: Callable[[Tables], Tables], chosen: list[int] | None = None) -> list[Tables]:
        return [function(tables) for tables in self._each(chosen)]

    def score(self, scorer: Scorer) -> Scored:
        """A sample sort: ranks from the first bucket cut every bucket into ranges, which are then ranked one by one."""
        ranges, totals, cuts = Shelf(), [], None
        for tables in self._each():
            scored = MemoryBuckets(self.recipe(tables)).score(scorer)
            totals.append(scored.totals)
            if cuts is None and len(scored.table):
                cuts = scored.table.gather_every(max(1, len(scored.table) >> self.bits))[1:]
            for number, rows in enumerate(_cut(scored.table, scored.table if cuts is None else cuts)):
                ranges.put(number, rows)
        for number in sorted(ranges.piles):
            ranges.put(number, ranked(ranges.pop(number)))
        table = ranges.scan(*sorted(ranges.piles))
        return DiskScored(table, table.head(TOP_ROWS).collect(), Totals.merge(totals))

    def _each(self, chosen: list[int] | None = None) -> Iterator[Tables]:
        for bucket in range(1 << self.bits) if chosen is None else sorted(chosen):
            if held := {name: shelf for name, shelf in self.shelves.items() if bucket in shelf.piles}:
                yield {name: shelf.scan(bucket).collect() for name, shelf in held.items()}


class DiskSplitter(Splitter):
    def __init__(self, rows: int) -> None:
        self.bits, self.empty = bucket_bits(rows, ROWS_A_BUCKET), {}
        self.shelves: dict[str, Shelf] = defaultdict(Shelf)

    def read(self, name: str, table: Table, layout: Layout, digest: Digest) -> Rows:
        self.shelves[name].drop(*self.shelves[name].piles)
        digests = []
        for rows in tidy_batches(table, layout) if isinstance(layout, LogLayout) else [layout.read(table)]:
            self.add(name, rows.frame)
            digests.append(digest(rows))
        return Rows.concat(digests)

    def add(self, name: str, rows: pl.DataFrame) -> None:
        self.empty[name] = rows.clear()
        for bucket, part in split(rows, self.bits).items():
            self.shelves[name].put(bucket, part)

    def buckets(self, recipe: Recipe) -> DiskBuckets:
        return DiskBuckets(self.shelves, self.bits, recipe)


def _cut(scores: pl.DataFrame, cuts: pl.DataFrame) -> list[pl.DataFrame]:
    """Ranked scores in ranges that end at each of the cuts. Ties stay in one range."""
    both = ranked(pl.concat([scores.select(*RANKED_BY, is_cut=False), cuts.select(*RANKED_BY, is_cut=True)]))
    ends = [place - earlier for earlier, place in enumerate(both["is_cut"].arg_true())]
    return [scores[start:stop] for start, stop in pairwise([0, *ends, len(scores)])]


@contextmanager
def _refusing_a_full_disk() -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.ComputeError) as error:
        raise InputError(
            f"Could not write temporary files in {tempfile.gettempdir()}: {error}. "
            "Make room there, or name another folder in the environment variable TMPDIR."
        ) from None
