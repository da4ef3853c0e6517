"""Sharing work out among threads, and packing rectangles. Nothing here knows about pictures."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control

Made = TypeVar("Made")
BATCH = 16
"""The most tasks that run side by side. Progress is reported between batches, so always from the caller's thread."""


@dataclass(frozen=True)
class Task(Generic[Made]):
    run: Callable[[Control], Made]
    cost: int
    place: Box | None = None
    """It waits for earlier tasks whose places overlap this one, and for those that have none."""
    alone: bool = False
    """It is large enough to keep all threads busy."""

    def can_join(self, other: "Task[Made]") -> bool:
        if self.alone or other.alone:
            return False
        return not (self.place & other.place).area if self.place and other.place else self.place == other.place


def run(tasks: Sequence[Task[Made]], control: Control) -> Iterator[Made]:
    """Yield what each task makes, in order. A batch starts only when all that came before it has been taken."""
    total = sum(task.cost for task in tasks)
    done = 0
    for batch in _batches(tasks):
        start = done
        done += sum(task.cost for task in batch)
        each = control.part(start / total, done / total) if len(batch) == 1 else control.alone()
        yield from control.map(operator.call, [partial(task.run, each) for task in batch])
        control.reached(done / total)


def _batches(tasks: Sequence[Task[Made]]) -> list[list[Task[Made]]]:
    batches = list[list[Task[Made]]]()
    for task in tasks:
        if not batches or len(batches[-1]) == BATCH or not all(map(task.can_join, batches[-1])):
            batches.append([])
        batches[-1].append(task)
    return batches


def packed(shapes: dict[int, tuple[int, int]], sheet: Box) -> list[dict[int, Box]]:
    """Place numbered heights and widths on as many sheets as it takes, in shelves, tallest first."""
    sheets = list[dict[int, Box]]()
    shelf = Box(0, 0, 0, 0)
    for number in sorted(shapes, key=lambda number: -shapes[number][0]):
        size = Box(0, 0, *shapes[number])
        if shelf.right + size.width > sheet.width:
            shelf = Box(shelf.bottom, 0, shelf.bottom, 0)
        if not sheets or shelf.top + size.height > sheet.height:
            sheets.append({})
            shelf = Box(0, 0, 0, 0)
        sheets[-1][number] = size.moved(shelf.top, shelf.right)
        shelf |= sheets[-1][number]
    return sheets
