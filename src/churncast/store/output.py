"""Writes an output folder whole or not at all, and touches only the files that churncast wrote."""

from __future__ import annotations

import json
import logging
import os
import shutil
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from churncast.core.errors import InputError
from churncast.store.swap import files_in, settle, swap

HOME = ".churncast"  # holds the manifest, the lock, and files that are still being written
MANIFEST = f"{HOME}/files.json"
REPORT = "report.html"  # several commands write it, and it always tells of the latest


class Entry(NamedTuple):
    run: int  # files of one run go out of date together; 0 for a file that stays until it is replaced
    stamp: str


def check(out: Path, inputs: Sequence[Path] = (), names: Collection[str] = (), *, add: bool = False) -> None:
    """Refuse a folder that cannot safely take the files in `names`. Call it before the work, to fail early."""
    out = out.resolve()
    nearest = next(path for path in (out, *out.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, not a folder. Choose another --out.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"You may not write to {nearest}. Choose another --out.")
    if not add and out in (path.resolve() for path in inputs):
        raise InputError(f"{out} is the input folder, so the next run would read its files. Choose another --out.")
    ours = _ours(out)
    for name in names:
        if _is_input(out, name, inputs):
            raise InputError(f"{out / name} is the input, and would be overwritten. Choose another --out.")
        if name not in ours and (obstacle := _obstacle(out, name)):
            raise InputError(f"{obstacle} is in the way: churncast did not write it. Move it, or choose another --out.")


@contextmanager
def publish(out: Path, inputs: Sequence[Path] = (), *, add: bool = False) -> Iterator[Path]:
    """Yield an empty folder, whose files then appear in `out` all at once. Runs that share `out` take turns.

    An earlier run that wrote any of the same files loses its other files too, unless they are among `inputs`.
    With `add`, nothing is removed, and the new files stay until they are written again.
    A file that was edited since it was written is never lost: if its name is needed, it gets another.
    """
    check(out, inputs, add=add)
    out = out.resolve()
    work, existed = out / HOME / "work", out.exists()
    try:
        (out / HOME).mkdir(parents=True, exist_ok=True)
        with FileLock(out / HOME / "lock"):
            settle(out, work)
            try:
                (work / "new").mkdir(parents=True)
                yield work / "new"
                check(out, inputs, files_in(work / "new"), add=add)
                names, edited = _record(out, work / "new", inputs, add)
                copies = {name: _keep_copy(out, work / "new", name) for name in edited}
                swap(out, work, [*copies.values(), *names])
                for name, copy in copies.items():
                    logging.getLogger("churncast").warning("Your edited %s is kept as %s.", name, out / copy)
            finally:
                settle(out, work)
                _leave_no_trace(out, existed)
    except OSError as error:
        raise InputError(
            f"Could not write to {out}: {error.strerror or error}. Make room there, or choose another folder."
        ) from None


def _record(out: Path, new: Path, inputs: Sequence[Path], add: bool) -> tuple[list[str], list[str]]:
    """Write the next manifest into `new`. Returns every name that changes, and those of them that were edited."""
    ours, names = _ours(out), files_in(new)
    run = 0 if add else 1 + max((entry.run for entry in ours.values()), default=0)
    displaced = {ours[name].run for name in names - {REPORT} if name in ours} - {0}
    earlier = {name for name, entry in ours.items() if run and (entry.run in displaced or name == REPORT)}
    edited = {name for name in (earlier | names) & ours.keys() if _stamp(out / name) != ours[name].stamp}
    stale = {name for name in earlier - edited if not _is_input(out, name, inputs)}
    manifest = {name: entry for name, entry in ours.items() if name not in stale}
    manifest |= {name: Entry(run, ours[name].stamp) for name in earlier - stale}
    manifest |= {name: Entry(run, _stamp(new / name)) for name in names}
    (new / HOME).mkdir()
    (new / MANIFEST).write_text(json.dumps(manifest, sort_keys=True), "utf-8")
    return [*sorted(names | stale), MANIFEST], sorted(edited & names)


def _keep_copy(out: Path, new: Path, name: str) -> str:
    """Copy a file into `new` under a name that is free in `out`, such as scores.edited-1.csv."""
    copies = (Path(name).with_stem(f"{Path(name).stem}.edited-{number}") for number in count(1))
    copy = next(copy for copy in copies if not os.path.lexists(out / copy))
    shutil.copy2(out / name, new / copy)
    return copy.as_posix()


def _ours(out: Path) -> dict[str, Entry]:
    """The files that churncast wrote here and that are still there."""
    try:
        listed = {name: Entry(*entry) for name, entry in json.loads((out / MANIFEST).read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}
    return {name: entry for name, entry in listed.items() if (out / name).is_file() and _is_within(out, name)}


def _is_within(out: Path, name: str) -> bool:
    """Not reached through anyone else's link."""
    real = (out / name).resolve()
    return real.is_relative_to(out / HOME) or (real == out / name and real.is_relative_to(out))


def _stamp(path: Path) -> str:
    """Of the whole content, so that any edit changes it and a copy keeps it."""
    checksum = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, 1 << 20), b""):
            checksum = zlib.crc32(block, checksum)
    return f"{path.stat().st_size}:{checksum:08x}"


def _is_input(out: Path, name: str, inputs: Sequence[Path]) -> bool:
    read = {path for given in inputs for path in (given.resolve(), given.parent.resolve() / given.name)}
    return any(out / part in read for part in (Path(name), *Path(name).parents[:-1]))


def _obstacle(out: Path, name: str) -> Path | None:
    for parent in Path(name).parents[:-1]:
        if (out / parent).is_symlink() or (out / parent).is_file():
            return out / parent
    is_taken = (out / name).exists() or ((out / name).is_symlink() and not _is_within(out, name))
    return out / name if is_taken else None


def _leave_no_trace(out: Path, existed: bool) -> None:
    """After a first run that failed."""
    if not (out / MANIFEST).exists():
        shutil.rmtree(out / HOME, ignore_errors=True)
        if not existed:
            with suppress(OSError):
                out.rmdir()
