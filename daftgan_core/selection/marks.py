"""The kinds of mark that lie on a picture and are no part of its scene, and what people call them."""

from dataclasses import dataclass
from numbers import Real

from daftgan_core.errors import InputError

DUST = "dust"
"""Specks, short fibres, and the shadows of dust on a camera's sensor."""
SCRATCH = "scratch"
"""Any line of damage: a scratch, a hair, a crack or a crease."""
TEXT = "text"
DATE_STAMP = "date stamp"
CAPTION = "caption"

DAMAGE = frozenset([DUST, SCRATCH])
LETTERING = frozenset([TEXT, DATE_STAMP, CAPTION])

_SYNONYMS = {
    frozenset([DUST]): "dust, dirt, lint, speck, speckle, spot, dust spot, dust speck, sensor dust, sensor spot",
    frozenset([SCRATCH]): "scratch, hair, fibre, fiber, crack, crease",
    DAMAGE: "damage, defect",
    frozenset([TEXT]): "text, lettering, letter, writing, word",
    frozenset([DATE_STAMP]): "date stamp, datestamp, date, time stamp, timestamp",
    frozenset([CAPTION]): "caption, subtitle",
}
NAMES = {name: kinds for kinds, names in _SYNONYMS.items() for name in names.split(", ")}

USUAL_STRENGTH = 50


@dataclass(frozen=True)
class DamageLimits:
    """How much counts as dust or a scratch."""

    strength: float = USUAL_STRENGTH
    """From 0, which takes only the plainest marks, to 100."""
    largest: float | None = None
    """The width in pixels of the widest mark to take. A line may be any length. None sets no limit."""

    def __post_init__(self) -> None:
        if not (isinstance(self.strength, Real) and 0 <= self.strength <= 100):
            raise InputError(f"the strength must be a number from 0 to 100, not {self.strength!r}")
        if self.largest is not None and not (isinstance(self.largest, Real) and self.largest >= 1):
            raise InputError(f"the largest size must be a number of pixels, from 1 up, not {self.largest!r}")
