"""Masks from words."""

from dataclasses import dataclass
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daftgan_core.downloads import store
from daftgan_core.downloads.published import DETECTOR, FOR_FINDING, SEGMENT_ANYTHING, Published
from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import grown
from daftgan_core.imaging.photo import Photo
from daftgan_core.selection.marks import DamageLimits
from daftgan_core.selection.things import outlines, shadows, subjects, tiles
from daftgan_core.selection.things.found import Found, mask_of
from daftgan_core.selection.things.kinds import PERSON, WIRE
from daftgan_core.selection.things.words import Wanted, read_words
from daftgan_core.selection.wires.sky import wires_in_sky
from daftgan_core.selection.wires.tracing import trace
from daftgan_core.system import preload_torch, reusing_memory
from daftgan_core.tasks import Control

LONGEST = 6000
"""A larger photo is reduced to this."""
FRINGE = 0.035, 0.003
"""An outline is widened by these shares of the thing's size and the photo's, to take in hair and blur."""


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

    def missing(self, wanted: Wanted) -> list[Published]:
        return [model for model in FOR_FINDING if wanted.kinds - {WIRE} and not store.locate(model, self.folder)]

    def download(self, wanted: Wanted, control: Control) -> None:
        store.download_all(self.missing(wanted), self.folder, control)

    def check(self, wanted: Wanted) -> None:
        if missing := self.missing(wanted):
            raise InputError(
                f"finding things needs {' and '.join(model.description for model in missing)}: add --download "
                "(in Python, download=True), or give the folder that has them as --model-dir (model_dir=)"
            )

    def masks(
        self,
        photo: Photo,
        words: str,
        control: Control,
        limits: DamageLimits | None = None,
        infrared: np.ndarray | None = None,
    ) -> Masks:
        """`limits` and `infrared`, a scanner's H x W channel, are for dust and scratches."""
        return Masks(self.mask(photo, words, control))

    def mask(self, photo: Photo, words: str, control: Control) -> np.ndarray:
        """If it is empty, that is said."""
        found = self.find(photo.preview(LONGEST), photo.box, read_words(words), control)
        if not found:
            control.notify(f'nothing was found for "{words.strip()}"')
        return mask_of(found, photo.box)

    def find(self, rgb: np.ndarray, canvas: Box, wanted: Wanted, control: Control) -> list[Found]:
        """`rgb` is an 8-bit sRGB picture of the `canvas`."""
        self.check(wanted)
        for note in wanted.notes:
            control.notify(note)
        found = wires_in_sky(rgb, control) if WIRE in wanted.kinds else []
        if wanted.kinds - {WIRE}:
            with reusing_memory():
                found += self._things(rgb, wanted, control)
        return [_enlarged(thing, Box.of(rgb), canvas) for thing in found]

    def _things(self, rgb: np.ndarray, wanted: Wanted, control: Control) -> list[Found]:
        preload_torch()
        detector, sam = (import_module(f"daftgan_core.selection.{name}") for name in ("things.detector", "sam"))
        detect = partial(detector.detect, weights=self._file(DETECTOR), device=self.device, control=control)
        seen = tiles.detect_all(rgb, detect, control.part(0, 0.6))
        spared = {
            subject
            for kind in wanted.in_background
            for subject in subjects.main_subjects(rgb, [thing for thing in seen if thing.kind == kind])
        }
        chosen = [thing for thing in seen if thing.kind in wanted.kinds and thing not in spared]
        if not chosen:
            return []
        owners = {thing: person for thing in seen if (person := subjects.owner(thing, seen))}
        carried = [thing for thing, person in owners.items() if person in chosen and thing not in chosen]
        kept = [*spared, *(thing for thing, person in owners.items() if person in spared and thing not in chosen)]
        kept = [thing for thing in kept if any((thing.box & other.box.squared(1.3)).area for other in chosen)]
        needed = [*chosen, *carried, *kept]
        shapes = outlines.outline_all(
            rgb,
            needed,
            lambda sheet, part: sam.SegmentAnything(sheet, self._file(SEGMENT_ANYTHING), self.device, part),
            control.part(0.6, 1),
        )
        outline = dict(zip(needed, shapes, strict=True))
        found = []
        for thing in chosen:
            whole = outline[thing]
            parts = [outline[each] for each in carried if owners[each] == thing and _touch(whole, outline[each])]
            if thing.kind == PERSON and (shadow := shadows.shadow_of(rgb, whole, shapes)):
                parts.append(shadow)
            whole = _with_fringe(reduce(Found.joined, parts, whole), Box.of(rgb))
            found.append(whole._replace(mask=whole.mask & ~mask_of([outline[each] for each in kept], whole.box)))
        return [thing for thing in found if thing.mask.any()]

    def _file(self, model: Published) -> Path | None:
        return store.locate(model, self.folder)


def wire_at(rgb: np.ndarray, canvas: Box, point: tuple[float, float], snap: float, control: Control) -> Found | None:
    """The wire within `snap` pixels of a `point` of the `canvas`, of which `rgb` is a picture."""
    scale = rgb.shape[1] / canvas.width
    wire = trace(rgb, (point[0] * scale - 0.5, point[1] * scale - 0.5), min(max(snap * scale, 3), 40), control)
    return wire and _enlarged(wire.found(Box.of(rgb)), Box.of(rgb), canvas)


def _enlarged(thing: Found, small: Box, canvas: Box) -> Found:
    if small == canvas:
        return thing
    box = Box(*np.rint(np.multiply(thing.box, np.tile(np.divide(canvas.shape, small.shape), 2))).astype(int).tolist())
    return Found(thing.kind, box, resize(thing.mask.view(np.uint8) * np.uint8(255), box.shape) > 100)


def _touch(person: Found, thing: Found) -> bool:
    reach = max(person.box.shape) // 30 + 2
    box = thing.box.grown(reach)
    return bool((grown(mask_of([thing], box), reach) & mask_of([person], box)).any())


def _with_fringe(thing: Found, canvas: Box) -> Found:
    pixels = FRINGE[0] * np.count_nonzero(thing.mask) ** 0.5
    pixels += min(FRINGE[1] * max(canvas.shape), 1.5 * pixels + 1)
    box = thing.box.grown(int(pixels) + 1) & canvas
    return Found(thing.kind, box, grown(mask_of([thing], box), pixels))
