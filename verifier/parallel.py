"""Spread blocks of decisions over threads, and report progress."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Progress = Callable[[int, int], None]
"""Called with the number of decisions finished so far, and their total."""

Advance = Callable[[int], None]
"""Told how many more decisions are finished."""

THREADS: int = numba.config.NUMBA_NUM_THREADS  # the usable cores, unless the environment variable says otherwise

_threads = ContextVar("threads", default=THREADS)
_WORTH_THREADS = 500_000_000  # multiplications
_CELLS_WORTH_THREADS = 1 << 21


class _SerialBlas:
    """Keeps BLAS to one thread while any of our threads run. Counted, since calls may overlap."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limiter: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._users == 0:
                self._limiter = _controller().limit(limits=1, user_api="blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    self._limiter.restore_original_limits()


@cache
def _controller() -> Any:
    return ThreadpoolController()


serial_blas = _SerialBlas()


def blas_for(multiplications: int) -> AbstractContextManager[None]:
    """Small products stay on one thread: once woken, BLAS's threads spin on the cores that ours need next."""
    return serial_blas() if multiplications < _WORTH_THREADS else nullcontext()


@contextmanager
def single_threaded() -> Iterator[None]:
    """For a caller that is itself one of several threads."""
    token = _threads.set(1)
    try:
        with serial_blas():
            yield
    finally:
        _threads.reset(token)


def for_each_block(work: Callable[[slice], int], total: int, largest: int, advance: Advance) -> None:
    """Call `work` on blocks that cover range(total), and pass what each returns to `advance` in this thread.

    No block is longer than `largest`. An exception, or Ctrl-C, waits only for the blocks that have started.
    """

    def quietly(block: slice) -> int:
        with np.errstate(all="ignore"):  # overflow only widens an enclosure
            return work(block)

    threads = _threads.get()
    rounds = -(-total // (threads * largest))
    size = max(min(64, largest), -(-total // max(1, threads * rounds)))
    blocks = [slice(start, min(start + size, total)) for start in range(0, total, size)]
    if len(blocks) <= 1 or threads == 1:
        for block in blocks:
            advance(quietly(block))
        return
    with serial_blas():
        pool = ThreadPoolExecutor(threads)
        try:
            for finished in pool.map(quietly, blocks):
                advance(finished)
        finally:
            pool.shutdown(cancel_futures=True)


def for_fixed_blocks(work: Callable[[slice], int], total: int, size: int, advance: Advance) -> None:
    """The same, on blocks that do not depend on the number of threads, so that the answers do not either."""

    def whole_blocks(part: slice) -> int:
        starts = range(part.start + -part.start % size, part.stop, size)
        return sum(work(slice(start, min(start + size, total))) for start in starts)

    for_each_block(whole_blocks, total, size, advance)


def copied(table: NDArray[Any]) -> NDArray[Any]:
    """A large copy is mostly page faults, which threads can share."""
    copy = np.empty_like(table)

    def fill(block: slice) -> int:
        copy[block] = table[block]
        return 0

    if table.size < _CELLS_WORTH_THREADS:
        fill(slice(None))
    else:
        for_each_block(fill, len(table), len(table), lambda _: None)
    return copy


def advancing(progress: Progress | None, steps: int, decisions: int) -> Advance:
    """Reports steps of work as a share of the decisions."""
    done = 0

    def advance(more: int) -> None:
        nonlocal done
        done += more
        if progress is not None:
            progress(min(done * decisions // steps, decisions), decisions)

    return advance
