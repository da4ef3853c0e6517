"""What every engine does. tests/core/engines/test_contract.py holds each to it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from daftgan_core.imaging.guides import Guide, Overlay
from daftgan_core.imaging.step import Step
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control

Drawing = Guide | Overlay


class Reading(NamedTuple):
    """What an engine makes of a description."""

    text: str
    """What it will use."""
    unknown: dict[str, list[str]]
    """The words that it ignores, each with known ones that are spelt alike."""
    notes: list[str]
    """What else the user should be told."""


class Painter(Protocol):
    """The part of an engine that a fill runs."""

    @property
    def reach(self) -> float:
        """It may look at a square of this many times the hole's longer side. 0 if it needs no more than patches do."""

    @property
    def slow(self) -> bool:
        """Whether each seed takes long enough to be drawn only when its variant's turn comes."""

    def draw(self, window: Window, text: str, seeds: Sequence[int], control: Control) -> Sequence[Drawing]:
        """Return a drawing for each seed, which depends on neither the other seeds nor the number of threads."""


class Engine(Painter, Protocol):
    @property
    def fingerprint(self) -> str:
        """Changes whenever its pictures could."""

    @property
    def removes(self) -> bool:
        """Whether it is asked to draw for an empty prompt too."""

    @property
    def words(self) -> Sequence[str]:
        """Words to offer while a prompt is typed."""

    def read(self, description: str) -> Reading:
        """Raise `InputError` for what it cannot draw. This is quick, and loads nothing."""

    def load(self) -> str:
        """Get ready to draw, and return the name of the device. `draw` does so when it must. Any thread may ask."""


class Draw(Step):
    """Asks a painter what should be in the hole. Each window's seeds are moved on by its `number`."""

    name = "draw"

    def __init__(self, painter: Painter, text: str, seeds: Sequence[int], number: int) -> None:
        self.slow = painter.slow
        self._painter = painter
        self._text = text
        self._seeds = seeds
        self._number = number
        self._drawings = dict[int, Drawing]()

    def prepare(self, window: Window, control: Control) -> Window:
        if not self.slow:
            drawings = self._painter.draw(window, self._text, [s + self._number for s in self._seeds], control.alone())
            self._drawings = dict(zip(self._seeds, drawings, strict=True))
        return window

    def apply(self, window: Window, seed: int, control: Control) -> Window:
        if self.slow:
            return replace(window, drawing=self._painter.draw(window, self._text, [seed + self._number], control)[0])
        return replace(window, drawing=self._drawings[seed])
