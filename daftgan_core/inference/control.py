"""How a caller follows, stops and limits a fill."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from typing import TypeVar

from daftgan_core.errors import Cancelled, DaftganWarning

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process too, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(threads, "daftgan")


@dataclass(frozen=True)
class Control:
    progress: Callable[[float], object] = lambda share: None
    cancelled: Callable[[], bool] = lambda: False
    """Polled often, from any thread. Once it is true the work raises `Cancelled`."""
    notify: Callable[[str], None] = lambda text: warnings.warn(text, DaftganWarning, stacklevel=2)
    threads: int = field(default_factory=cores)

    def check(self) -> None:
        if self.cancelled():
            raise Cancelled

    def reached(self, share: float) -> None:
        self.check()
        self.progress(share)

    def part(self, start: float, end: float) -> "Control":
        """A control for a step that takes the progress from `start` to `end`."""
        return replace(self, progress=lambda share: self.progress(start + share * (end - start)))

    def alone(self) -> "Control":
        """A control for work that already runs inside `map`."""
        return replace(self, threads=1, progress=lambda share: None)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Apply `function` to every item, on up to `threads` threads, the caller's among them."""
        queue = list(enumerate(items))[::-1]
        results = {}

        def drain() -> None:
            while True:
                try:
                    index, item = queue.pop()
                except IndexError:
                    return
                self.check()
                results[index] = function(item)

        helpers = [_pool(self.threads - 1, os.getpid()).submit(drain) for _ in range(min(self.threads, len(queue)) - 1)]
        try:
            drain()
        finally:
            queue.clear()
            wait([helper for helper in helpers if not helper.cancel()])
        for helper in helpers:
            if not helper.cancelled():
                helper.result()
        return [results[index] for index in range(len(results))]

    def ahead(self, function: Callable[[Item], Result], items: Sequence[Item], lot: int) -> Iterator[Result]:
        """Like `map`, but a `lot` at a time, so that the caller can report as they come."""
        for start in range(0, len(items), lot):
            yield from self.map(function, items[start : start + lot])

    @contextmanager
    def meanwhile(self, function: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
        """Start `function` on a spare thread, if there is one. Yield a way to get its result."""
        future = _pool(self.threads - 1, os.getpid()).submit(function) if self.threads > 1 else None
        try:
            yield cache(lambda: function() if future is None or future.cancel() else future.result())
        finally:
            if future and not future.cancel():
                wait([future])

    def bands(self, function: Callable[[int, int], object], rows: int, band: int) -> None:
        """Call `function(first, last)` over `rows`, `band` at a time. The bands do not depend on `threads`."""
        self.map(lambda edges: function(*edges), pairwise([*range(0, rows, band), rows]))
