"""Customer ids, and the stable hash that orders, samples and splits them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from churncast.core.arrays import Floats, Ints, offsets_of
from churncast.core.errors import InputError
from churncast.core.parallel import WORKERS, blocks, kernel, parallel_map

ROWS_A_BLOCK = 1 << 17
WORD = 8  # ids of up to this many bytes cannot share a key


@dataclass(frozen=True)
class Ids:
    """Ids in the order of their keys, so that any prefix is a fair sample whatever the file's order.

    A customer's id repeats for each of their policies. A key hashes its id, except in `RowNumbers`.
    """

    text: pl.Series
    keys: Ints

    @staticmethod
    def of(column: pl.Series) -> tuple[Ids, Ints]:
        """The distinct ids in a text column without nulls, and each row's position among them."""
        row_keys = stable_keys(column)
        keys = _distinct(np.concatenate(parallel_map(_distinct, np.array_split(row_keys, WORKERS))))
        who = _positions(keys, row_keys)
        some_row = np.empty(len(keys), np.uint32)
        parallel_map(lambda rows: _note_rows(who, rows.start, rows.stop, some_row), blocks(len(who), ROWS_A_BLOCK))
        ids = Ids(column.gather(some_row).rechunk(), keys)
        ids._refuse_shared_keys(column, who)
        return ids, who

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, chosen: Ints | slice) -> Ids:
        return Ids(self.text[chosen], self.keys[chosen])

    def find(self, column: pl.Series) -> Ints:
        """The position of each id in a text column without nulls, or -1 where it is not among these."""
        return _positions(self.keys, stable_keys(column))

    def uniform(self, seed: int, purpose: str) -> Floats:
        """A number in [0, 1) for each id that depends only on the id, the seed and the purpose."""
        salt = stable_keys(pl.Series([f"{purpose}:{seed}"]))[0]
        return (_mix(self.keys ^ salt) >> np.uint64(11)) / float(1 << 53)

    def _refuse_shared_keys(self, column: pl.Series, who: Ints) -> None:
        if not (self.text.str.len_bytes() > WORD).any():
            return
        for block in blocks(len(who), ROWS_A_BLOCK):
            clashes = column[block].filter(column[block] != self.text.gather(who[block]))
            if len(clashes):
                raise InputError(f"The id {clashes[0]!r} has the same 64-bit hash as another id. Rename it.")


def stable_keys(column: pl.Series) -> Ints:
    """A 64-bit hash of each text, the same on every machine and in every release."""
    keys = np.empty(len(column), np.uint64)

    def fill(block: slice) -> None:
        text = column[block]
        joined = np.frombuffer(text.str.join("").cast(pl.Binary).item(), np.uint8)
        _hash(joined, offsets_of(text.str.len_bytes().to_numpy()), keys[block])

    parallel_map(fill, blocks(len(column), ROWS_A_BLOCK))
    return keys


def _distinct(keys: Ints) -> Ints:
    keys = np.sort(keys)
    return keys[: _drop_repeats(keys)].copy()


@kernel
def _drop_repeats(keys: Ints) -> int:
    """Moves the distinct ones among sorted keys to the front, and counts them."""
    count = min(len(keys), 1)
    for row in range(1, len(keys)):
        keys[count] = keys[row]
        count += keys[row] != keys[count - 1]
    return count


@kernel
def _note_rows(who: Ints, start: int, stop: int, some_row: Ints) -> None:
    for row in range(start, stop):
        some_row[who[row]] = row


def _positions(keys: Ints, wanted: Ints) -> Ints:
    """Keys are evenly spread, so their top bits say nearly where each one lies."""
    bits = max(1, len(keys).bit_length())
    shift = np.uint64(64 - bits)
    starts = offsets_of(np.bincount((keys >> shift).astype(np.int64), minlength=1 << bits)).astype(np.int32)
    found = np.empty(len(wanted), np.int32)
    parallel_map(lambda b: _look_up(keys, starts, shift, wanted[b], found[b]), blocks(len(wanted), ROWS_A_BLOCK))
    return found


@kernel
def _look_up(keys: Ints, starts: Ints, shift: np.uint64, wanted: Ints, found: Ints) -> None:
    for row in range(len(wanted)):  # a pass of its own, so that its cache misses overlap
        found[row] = starts[wanted[row] >> shift]
    for row in range(len(wanted)):
        at = found[row]
        while at < len(keys) and keys[at] < wanted[row]:
            at += 1
        found[row] = at if at < len(keys) and keys[at] == wanted[row] else -1


@kernel
def _mix(x: Ints) -> Ints:
    """The SplitMix64 finaliser: one-to-one, and every bit moves every other."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@kernel
def _hash(data: Ints, offsets: Ints, keys: Ints) -> None:
    for row in range(len(keys)):
        key = np.uint64(0x9E3779B97F4A7C15)
        for start in range(offsets[row], offsets[row + 1], WORD):
            word = np.uint64(0)
            for at in range(start, min(start + WORD, offsets[row + 1])):
                word = (word << np.uint64(8)) | np.uint64(data[at] + 1)  # UTF-8 has no byte 255
            key = _mix(key ^ word)  # type: ignore[arg-type,assignment]
        keys[row] = key
