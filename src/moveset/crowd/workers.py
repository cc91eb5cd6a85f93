"""Running a kernel over a range of agents, on several threads at once."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from moveset.crowd import native
from moveset.crowd.kernel import REQUEST_WIDTH, Kernel, Operation
from moveset.crowd.tables import MOST_ARGUMENTS, MOST_WAITING

# Fewer agents than this are done sooner than another thread wakes.
_SMALLEST_SHARE = 20_000
# Several shares a thread let a quick core take work from a slow one.
_SHARES_EACH = 4
# Spare words, which keep the arguments of two threads off one cache line.
_GAP = 16


class Failure(NamedTuple):
    """An exception, and the context of the thread that met it."""

    error: Exception
    context: Any


def cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1


class Workers:
    def __init__(self, kernel: Kernel, threads: int) -> None:
        self._native = native.load(kernel)
        self._contexts = [self._native.new_context() for _ in range(threads)]
        for c in self._contexts:
            c.args = np.zeros(MOST_ARGUMENTS + _GAP)
            c.queue = np.zeros((MOST_WAITING + 1) * REQUEST_WIDTH)
        self.fill(kernel.unit.layout.constants)

    def fill(self, slots: Mapping[str, object]) -> None:
        for c in self._contexts:
            for name, value in slots.items():
                setattr(c, name, value)

    def run(self, operation: Operation, size: int) -> list[Failure]:
        """A thread that fails stops where it is."""
        count = max(1, min(size // _SMALLEST_SHARE, len(self._contexts) * _SHARES_EACH))
        first, *others = self._contexts[:count]
        count = count - count % (1 + len(others)) if others else 1
        shares = iter([(size * n // count, size * (n + 1) // count) for n in range(count)])
        futures = [_pool().submit(self._work, c, operation, shares) for c in others]
        try:
            failures = [self._work(first, operation, shares)]
        finally:
            # On Ctrl-C too, or the game would go on while threads were still writing.
            if futures:
                wait(futures)
        return list(filter(None, [*failures, *(future.result() for future in futures)]))

    def _work(
        self, c: Any, operation: Operation, shares: Iterator[tuple[int, int]]
    ) -> Failure | None:
        try:
            for start, stop in shares:
                self._native.run(c, operation.value, start, stop)
        except Exception as error:
            return Failure(error, c)
        return None


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), "moveset-crowd")


if hasattr(os, "register_at_fork"):
    # A child process inherits the pool, but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
