"""One fill, from the request to its last variant."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from .program import PlugInError, Program

PROTOCOL = 2
MOST_SEED = 2**31 - 1
"""The most that GIMP's and Krita's number fields hold."""
MOST_VARIANTS = 16
FINDABLE = ("people", "background people", "wires", "dust", "text")
"""Suggestions. The program knows many more words."""


@dataclass(frozen=True)
class Choices:
    """What the user asks for."""

    prompt: str = ""
    remove: str | None = None
    """Words for what to find. The selection then only limits where."""
    seed: int = 0
    variants: int = 1
    fringe: bool = True
    model: str = ""
    download: bool = False

    def layer_name(self, seed: int) -> str:
        what = self.prompt.strip() or (f"Without {self.remove.strip()}" if self.remove else "Removal")
        return f"{what} (seed {seed})"


class Rectangle(NamedTuple):
    """As GIMP and Krita give it. The protocol's boxes are top, left, bottom and right."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def of(cls, box: list[int]) -> Rectangle:
        top, left, bottom, right = box
        return cls(left, top, max(right - left, 0), max(bottom - top, 0))

    @property
    def box(self) -> list[int]:
        return [self.y, self.x, self.y + self.height, self.x + self.width]

    @property
    def area(self) -> int:
        return self.width * self.height

    def moved(self, right: int, down: int) -> Rectangle:
        return self._replace(x=self.x + right, y=self.y + down)

    def overlap(self, other: Rectangle) -> Rectangle:
        return Rectangle.of([*map(max, self.box[:2], other.box[:2]), *map(min, self.box[2:], other.box[2:])])

    def joined(self, other: Rectangle) -> Rectangle:
        return Rectangle.of([*map(min, self.box[:2], other.box[:2]), *map(max, self.box[2:], other.box[2:])])


class Tile(NamedTuple):
    place: Rectangle
    pixels: bytes
    mask: bytes
    """A byte a pixel, or empty if the picture did not ask for masks."""


class Variant(NamedTuple):
    name: str
    tiles: list[Tile]


class Picture(Protocol):
    """What a plug-in makes of its host's document."""

    def describe(self) -> tuple[dict[str, Any], bytes]:
        """Return a request's fields for the size, the selection's box and the kind of pixels, and its bytes."""

    def read(self, place: Rectangle) -> bytes: ...


class Fill:
    """Call `advance` until it is `finished`."""

    def __init__(self, program: Program, picture: Picture, choices: Choices) -> None:
        self.share = 0.0
        self.notices: list[str] = []
        self.variants: list[Variant] = []
        self.finished = False
        self._program = program
        self._picture = picture
        self._choices = choices
        self._cancelled = False
        fields, data = picture.describe()
        self._masks = fields.get("masks", False)
        request = {
            "type": "fill",
            "protocol": PROTOCOL,
            "prompt": choices.prompt.strip(),
            "remove": choices.remove,
            "seeds": list(range(choices.seed, choices.seed + choices.variants)),
            "grow": "auto" if choices.fringe else 0,
            "model": choices.model.strip() or None,
            "download": choices.download,
        }
        program.send({**request, **fields}, data)

    def cancel(self) -> None:
        """It is `finished` once the program has stopped working on it."""
        self._cancelled = True
        self._program.send({"type": "cancel"})

    def advance(self, seconds: float) -> bool:
        """Act on the next message. Return whether one came within `seconds`."""
        received = self._program.receive(seconds)
        if received is None:
            return False
        message, data = received
        kind = message["type"]
        self.finished = kind in ("done", "cancelled", "error")
        if self._cancelled:
            return True
        if kind == "read":
            self._program.send({"type": "pixels"}, self._picture.read(Rectangle.of(message["box"])))
        elif kind == "progress":
            self.share = message["share"]
        elif kind == "notice":
            self.notices.append(_sentence(message["text"]))
        elif kind == "variant":
            tiles = self._tiles([Rectangle.of(box) for box in message["boxes"]], data)
            self.variants.append(Variant(self._choices.layer_name(message["seed"]), tiles))
        elif kind == "error":
            raise PlugInError(_sentence(message["text"]))
        return True

    def _tiles(self, places: list[Rectangle], data: bytes) -> list[Tile]:
        bytes_a_pixel = len(data) // sum(place.area for place in places)
        tiles = []
        start = 0
        for place in places:
            end = start + place.area * bytes_a_pixel
            mask_start = end - place.area if self._masks else end
            tiles.append(Tile(place, data[start:mask_start], data[mask_start:end]))
            start = end
        return tiles


def _sentence(text: str) -> str:
    """The program's messages are written to follow its name on a terminal."""
    first_word = text.partition(" ")[0]
    return (text[:1].upper() + text[1:] if first_word.isalpha() else text).rstrip(".") + "."
