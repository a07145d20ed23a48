"""Changes several files of a folder in one step, whatever else the folder holds.

A rename changes only one name at a time. So each name first becomes a link, through one `current` link, to its old
content. Turning `current` changes them all at once, and then the links give way to the files themselves.
"""

from __future__ import annotations

import errno
import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path


def files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}


def swap(folder: Path, work: Path, names: Collection[str]) -> None:
    """Give each name in `folder` its content in `work/new`, or remove it if it has none. Then call `settle`."""
    if not _link_old(folder, work, names):
        for name in names:
            _put(work / "new" / name, folder, name)
        return
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        _point(folder / name, work / "current" / name, work)
    _point(work / "current", work / "new", work)


def settle(folder: Path, work: Path) -> None:
    """Leave plain files and no `work`. A swap that was cut short is finished if it had turned, and else undone."""
    for name in files_in(work / "old") | files_in(work / "new"):
        if (folder / name).is_symlink() and (folder / name).readlink() == _route(
            folder / name, work / "current" / name
        ):
            _put(work / "current" / name, folder, name)
    shutil.rmtree(work, ignore_errors=True)


def _link_old(folder: Path, work: Path, names: Collection[str]) -> bool:
    """False on a file system without links, where files can only be renamed one by one."""
    try:
        for name in names:
            if (folder / name).exists():
                (work / "old" / name).parent.mkdir(parents=True, exist_ok=True)
                os.link(folder / name, work / "old" / name)
        _point(work / "current", work / "old", work)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        return False
    return True


def _route(link: Path, target: Path) -> Path:
    return Path(os.path.relpath(target, link.parent))


def _point(link: Path, target: Path, work: Path) -> None:
    (work / "link").symlink_to(_route(link, target))
    (work / "link").replace(link)


def _put(source: Path, folder: Path, name: str) -> None:
    if source.exists():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        source.replace(folder / name)
        return
    (folder / name).unlink()
    with suppress(OSError):  # a folder that still holds something stays
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()
