"""Masks from words. Every interface finds through here."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daftgan_core.downloads import store
from daftgan_core.downloads.published import DETECTOR, FOR_FINDING, SEGMENT_ANYTHING, Published
from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from daftgan_core.selection.damage.survey import survey
from daftgan_core.selection.lettering import lines
from daftgan_core.selection.lettering.finding import find_lettering
from daftgan_core.selection.marks import DAMAGE, LETTERING, DamageLimits
from daftgan_core.selection.things.finding import Findings, find_things, grazed_subjects, things_to_keep
from daftgan_core.selection.things.found import Found, mask_of
from daftgan_core.selection.things.kinds import WIRE
from daftgan_core.selection.things.networks import Networks
from daftgan_core.selection.things.words import Wanted, read_words
from daftgan_core.selection.wires.sky import wires_in_sky
from daftgan_core.selection.wires.tracing import trace
from daftgan_core.system import reusing_memory

LONGEST = 6000
"""Things, wires and lettering are looked for in a picture of at most this length."""
LOOSE, TIGHT = 100, 127
"""Of 255: where an enlarged outline is cut."""
MOSTLY_KEPT = 1 / 3
"""A thing stays if this much of it is kept. The share is low because its mask takes in its fringe and shadow."""
_NOT_THINGS = DAMAGE | LETTERING | {WIRE}


class Masks(NamedTuple):
    """Both are boolean, and the photo's size."""

    remove: np.ndarray
    keep: np.ndarray | None = None
    """The people and animals that were spared, if there are any."""
    exact: bool = False
    """Whether `remove` already follows each mark's soft edge, so that a fill need not look for a fringe."""


@dataclass(frozen=True)
class Finder:
    folder: Path | None = None
    """Where the user keeps models, if not in the usual place."""
    device: str = "auto"

    def needs_torch(self, wanted: Wanted) -> bool:
        """Only things do. Their networks take far more memory than the rest."""
        return bool(wanted.kinds - _NOT_THINGS)

    def missing(self, wanted: Wanted) -> list[Published]:
        return [model for model in FOR_FINDING if self.needs_torch(wanted) and not store.locate(model, self.folder)]

    def download(self, wanted: Wanted, control: Control) -> None:
        store.download_all(self.missing(wanted), self.folder, control)

    def check(self, wanted: Wanted) -> None:
        check_extras(wanted)
        if missing := self.missing(wanted):
            needed = " and ".join(store.described(model, self.folder) for model in missing)
            raise InputError(
                f"finding things needs {needed}: add --download "
                "(in Python, download=True), or give the folder that has them as --model-dir (model_dir=)"
            )

    def masks(
        self,
        photo: Photo,
        words: str,
        control: Control,
        limits: DamageLimits | None = None,
        infrared: np.ndarray | None = None,
        keep: np.ndarray | None = None,
    ) -> Masks:
        """For where nobody looks over the finds. If there are none, that is said.

        `limits` and `infrared`, a scanner's H x W channel, are for dust and scratches. Things under `keep` are spared.
        """
        wanted = read_words(words)
        found, kept = Findings([], [])
        if wanted.kinds - DAMAGE:
            share = 0.5 if wanted.kinds & DAMAGE else 1
            found, kept = self.find(photo.preview(LONGEST), photo.box, wanted, control.part(0, share))
            found = [thing for thing in found if keep is None or not _is_kept(thing, keep)]
            wanted.refuse_if_ambiguous(thing.kind for thing in found)
            control = control.part(share, 1)
        remove = mask_of(found, photo.box)
        if wanted.kinds & DAMAGE:
            damage = survey(photo, infrared, wanted.kinds, control)
            remove.ravel()[damage.pixels_of(damage.chosen(limits or DamageLimits(), wanted.kinds))] = True
        if not remove.any():
            control.notify(f'nothing was found for "{words.strip()}"')
        return Masks(remove, mask_of(kept, photo.box) if kept else None, exact=wanted.kinds <= DAMAGE | LETTERING)

    def find(self, rgb: np.ndarray, canvas: Box, wanted: Wanted, control: Control) -> Findings:
        """`rgb` is an 8-bit sRGB picture of the `canvas`. Damage needs every pixel, so it is left to `survey`."""
        self.check(wanted)
        found = wires_in_sky(rgb, control) if WIRE in wanted.kinds else []
        if wanted.kinds & LETTERING:
            found += find_lettering(rgb, wanted.kinds, control)
        kept = list[Found]()
        if self.needs_torch(wanted):
            with reusing_memory():
                only_things = wanted._replace(kinds=wanted.kinds - _NOT_THINGS)
                things, kept = find_things(rgb, only_things, self._networks(), control)
            found += things
        return Findings(_enlarged(found, rgb, canvas, LOOSE), _enlarged(kept, rgb, canvas, TIGHT))

    def outlines(self, photo: Photo, words: str, control: Control) -> np.ndarray:
        """A tight mask of things, to keep or to recolour. If it is empty, that is said."""
        wanted = read_words(words)
        if others := wanted.kinds & _NOT_THINGS:
            raise InputError(f'only people, animals and things are outlined by name: for "{min(others)}", give a mask')
        self.check(wanted)
        rgb = photo.preview(LONGEST)
        with reusing_memory():
            kept = things_to_keep(rgb, wanted, self._networks(), control)
        if not kept:
            control.notify(f'nothing was found for "{words.strip()}"')
        return mask_of(_enlarged(kept, rgb, photo.box, TIGHT), photo.box)

    def grazed(self, rgb: np.ndarray, canvas: Box, mask: np.ndarray, control: Control) -> list[Found]:
        """The people and animals that a `mask` only touches. It lies over `rgb`, a picture of the `canvas`."""
        self.check(read_words("people"))
        with reusing_memory():
            return _enlarged(grazed_subjects(rgb, mask, self._networks(), control), rgb, canvas, TIGHT)

    def _networks(self) -> Networks:
        detector, segmenter = (store.locate(model, self.folder) for model in (DETECTOR, SEGMENT_ANYTHING))
        assert detector and segmenter, "`check` comes first"
        return Networks(detector, segmenter, self.device)


def check_extras(wanted: Wanted) -> None:
    """Refuse what needs a package that is not installed."""
    if wanted.kinds & LETTERING:
        lines.check_installed()


def wire_at(rgb: np.ndarray, canvas: Box, point: tuple[float, float], snap: float, control: Control) -> Found | None:
    """The wire within `snap` pixels of a `point` of the `canvas`, of which `rgb` is a picture."""
    scale = rgb.shape[1] / canvas.width
    wire = trace(rgb, (point[0] * scale - 0.5, point[1] * scale - 0.5), min(max(snap * scale, 3), 40), control)
    return wire and _enlarged([wire.found(Box.of(rgb))], rgb, canvas, LOOSE)[0]


def _is_kept(thing: Found, keep: np.ndarray) -> bool:
    return thing.kind not in _NOT_THINGS and bool(keep[thing.box.slices][thing.mask].mean() > MOSTLY_KEPT)


def _enlarged(things: list[Found], rgb: np.ndarray, canvas: Box, cut: int) -> list[Found]:
    if Box.of(rgb) == canvas:
        return things
    scales = np.tile(np.divide(canvas.shape, rgb.shape[:2]), 2)
    enlarged = []
    for thing in things:
        box = Box(*np.rint(np.multiply(thing.box, scales)).astype(int).tolist())
        enlarged.append(Found(thing.kind, box, resize(thing.mask.view(np.uint8) * np.uint8(255), box.shape) > cut))
    return enlarged
