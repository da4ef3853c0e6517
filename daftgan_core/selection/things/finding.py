"""From a picture to the things that are to go, and the people and animals near them that are to stay."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import grown
from daftgan_core.selection.things import outlines, shadows, subjects, tiles
from daftgan_core.selection.things.found import Detection, Found, mask_of, share_inside
from daftgan_core.selection.things.kinds import LIVING, PERSON
from daftgan_core.selection.things.words import Wanted
from daftgan_core.system import preload_torch
from daftgan_core.tasks import Control

FRINGE_OF_THING = 0.035
FRINGE_OF_PHOTO = 0.003
"""An outline is widened by these shares of the thing's size and the photo's, to take in hair and blur."""
COPYING_REACH = 4.0
"""A fill takes texture from a square of about this many times the hole's length."""
MOST_GRAZED = 0.25
"""A mask that covers more than this share of someone is meant for them."""
DETECTING = 0.6
"""Its share of the progress bar."""


class Findings(NamedTuple):
    found: list[Found]
    """What is to go, widened, with its belongings and shadow."""
    kept: list[Found]
    """The tight outlines of the spared people and animals nearby, and of what they carry."""


@dataclass(frozen=True)
class Networks:
    """The detector and Segment Anything, by their weights' files."""

    detector: Path
    segmenter: Path
    device: str = "auto"

    def detect(self, rgb: np.ndarray, control: Control) -> list[Detection]:
        preload_torch()
        from daftgan_core.selection.things import detector

        detect = partial(detector.detect, weights=self.detector, device=self.device, control=control)
        return tiles.detect_all(rgb, detect, control)

    def outline(self, rgb: np.ndarray, things: Sequence[Detection], control: Control) -> dict[Detection, Found]:
        from daftgan_core.selection.sam import SegmentAnything

        def look(sheet: np.ndarray, part: Control) -> SegmentAnything:
            return SegmentAnything(sheet, self.segmenter, self.device, part)

        return dict(zip(things, outlines.outline_all(rgb, things, look, control), strict=True))


def find_things(rgb: np.ndarray, wanted: Wanted, networks: Networks, control: Control) -> Findings:
    """`rgb` is an 8-bit sRGB picture, and the results are in its coordinates."""
    seen = networks.detect(rgb, control.part(0, DETECTING))
    chosen = _choose(rgb, seen, wanted)
    if not chosen:
        return Findings([], [])
    carried = subjects.belongings(chosen, seen)
    spared = [thing for thing in seen if thing.kind in LIVING and _stays_beside(thing, chosen)]
    spared += [thing for thing in subjects.belongings(spared, seen) if thing not in chosen]
    outline = networks.outline(rgb, [*chosen, *carried, *spared], control.part(DETECTING, 1))
    kept = [outline[thing] for thing in spared]
    found = []
    for thing in chosen:
        whole = outline[thing]
        parts = [outline[each] for each, owner in carried.items() if owner == thing and _touch(whole, outline[each])]
        if thing.kind == PERSON and (shadow := shadows.shadow_of(rgb, whole, list(outline.values()))):
            parts.append(shadow)
        whole = _with_fringe(reduce(Found.joined, parts, whole), Box.of(rgb))
        found.append(whole._replace(mask=whole.mask & ~mask_of(kept, whole.box)))
    return Findings([thing for thing in found if thing.mask.any()], kept)


def things_to_keep(rgb: np.ndarray, wanted: Wanted, networks: Networks, control: Control) -> list[Found]:
    """The tight outlines of what is named, and of what it carries: no fringe, and no shadow."""
    seen = networks.detect(rgb, control.part(0, DETECTING))
    chosen = _choose(rgb, seen, wanted)
    needed = [*chosen, *subjects.belongings(chosen, seen)]
    return list(networks.outline(rgb, needed, control.part(DETECTING, 1)).values())


def grazed_subjects(rgb: np.ndarray, mask: np.ndarray, networks: Networks, control: Control) -> list[Found]:
    """The people and animals that a painted `mask` (bool, over `rgb`) only touches, each with what they carry."""
    seen = networks.detect(rgb, control.part(0, DETECTING))
    touching = grown(mask, FRINGE_OF_PHOTO * max(mask.shape) + 1)
    near = [thing for thing in seen if thing.kind in LIVING and touching[thing.box.slices].any()]
    carried = subjects.belongings(near, seen)
    outline = networks.outline(rgb, [*near, *carried], control.part(DETECTING, 1))

    def covered(thing: Found, by: np.ndarray) -> int:
        return np.count_nonzero(thing.mask & by[thing.box.slices])

    def is_unpainted(thing: Found) -> bool:
        return covered(thing, mask) < MOST_GRAZED * np.count_nonzero(thing.mask)

    grazed = []
    for thing in near:
        parts = [outline[each] for each, owner in carried.items() if owner == thing and is_unpainted(outline[each])]
        whole = reduce(Found.joined, parts, outline[thing])
        # A mask that lies mostly on someone is meant for a blemish or a badge.
        is_retouched = covered(whole, mask) > np.count_nonzero(mask) / 2
        if covered(whole, touching) and is_unpainted(outline[thing]) and not is_retouched:
            grazed.append(whole)
    return grazed


def _choose(rgb: np.ndarray, seen: list[Detection], wanted: Wanted) -> list[Detection]:
    main = set[Detection]()
    for kind in wanted.in_background:
        main |= subjects.main_subjects(rgb, [thing for thing in seen if thing.kind == kind])
    return [thing for thing in seen if thing.kind in wanted.kinds and thing not in main]


def _stays_beside(thing: Detection, chosen: list[Detection]) -> bool:
    """Whoever sits in a chosen car goes with it, and a chosen tie is filled from its wearer."""
    if thing in chosen:
        return False
    for other in chosen:
        if (
            other.kind not in LIVING
            and max(share_inside(thing.box, other.box), share_inside(other.box, thing.box)) > 0.95
        ):
            return False
    return any((thing.box & other.box.squared(COPYING_REACH)).area for other in chosen)


def _touch(person: Found, thing: Found) -> bool:
    reach = max(person.box.shape) // 30 + 2
    box = thing.box.grown(reach)
    return bool((grown(mask_of([thing], box), reach) & mask_of([person], box)).any())


def _with_fringe(thing: Found, canvas: Box) -> Found:
    pixels = FRINGE_OF_THING * np.count_nonzero(thing.mask) ** 0.5
    pixels += min(FRINGE_OF_PHOTO * max(canvas.shape), 1.5 * pixels + 1)
    box = thing.box.grown(int(pixels) + 1) & canvas
    return Found(thing.kind, box, grown(mask_of([thing], box), pixels))
