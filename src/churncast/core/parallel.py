"""Compiled kernels, and the threads that run them side by side."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from typing import TypeVar, cast

import numba
from numba.core import event
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., object])

WORKERS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_thread = threading.local()


def kernel(function: Function) -> Function:
    """Compile a function once, keep it on disk, and let it run without the interpreter lock."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # with no folder to write to, every run compiles
        compiled.enable_caching()
    return cast(Function, compiled)


class _Compiling(event.Listener):
    def __init__(self, tell: Callable[[], None]) -> None:
        self.untold = [tell]

    def on_start(self, event: event.Event) -> None:
        if self.untold:
            self.untold.pop()()

    def on_end(self, event: event.Event) -> None:
        pass


def when_compiling(tell: Callable[[], None]) -> AbstractContextManager[object]:
    """Within this context, `tell` is called the first time that a kernel is not found on disk."""
    return event.install_listener("numba:compile", _Compiling(tell))


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Results in order, computed on all cores. A call from inside another one stays on its thread."""
    items = list(items)
    if len(items) < 2 or getattr(_thread, "is_worker", False):
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(WORKERS, initializer=lambda: setattr(_thread, "is_worker", True))
    try:
        with threadpool_limits(1, "blas"):
            return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)


def blocks(count: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `count` rows; one empty slice if there are none."""
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]
