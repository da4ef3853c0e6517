"""From a picture to the things that are to go, and the people and animals near them that are to stay."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import grown
from daftgan_core.inference.control import Control
from daftgan_core.selection.objects import Fit
from daftgan_core.selection.things import enclosures, outlines, poles, scraps, shadows, subjects
from daftgan_core.selection.things.found import Detection, Found, mask_of, share_inside
from daftgan_core.selection.things.kinds import LIVING, PERSON
from daftgan_core.selection.things.networks import Networks
from daftgan_core.selection.things.words import Wanted

FRINGE_OF_THING = 0.035
FRINGE_OF_PHOTO = 0.003
"""An outline is widened by these shares of the thing's size and the photo's, to take in hair and blur."""
COPYING_REACH = 4.0
"""A fill takes texture from a square of about this many times the hole's length."""
MOST_GRAZED = 0.25
"""A mask that covers more than this share of someone is meant for them."""
MOST_SHARED = 0.75
"""A find of which more than this lies in kept outlines is a second sight of them, such as an arm or a head."""
SOFT_EDGE = 2
"""A mask may reach this many pixels into a kept outline, where the fill unmixes the two."""
DETECTING, OUTLINING, SHADING = (0, 0.5), (0.5, 0.85), (0.85, 1)
"""Their parts of the progress bar."""


class Findings(NamedTuple):
    found: list[Found]
    """What is to go, widened, with its belongings and shadow."""
    kept: list[Found]
    """The tight outlines of the spared people and animals nearby, and of what they carry."""


def find_things(rgb: np.ndarray, wanted: Wanted, networks: Networks, control: Control) -> Findings:
    """`rgb` is an 8-bit sRGB picture, and the results are in its coordinates."""
    seen = networks.detect(rgb, wanted.kinds, control.part(*DETECTING))
    chosen = _choose(rgb, seen, wanted)
    if not chosen:
        return Findings([], [])
    carried = subjects.belongings(chosen, seen) | subjects.glimpses(chosen, seen)
    spared = [thing for thing in seen if thing.kind in LIVING and thing.is_sure and _stays_beside(thing, chosen)]
    theirs = [thing for thing in subjects.belongings(spared, seen) if thing.is_sure and thing not in chosen]
    passers_by = [thing for thing in chosen if thing.kind in wanted.in_background & LIVING]
    seats = [(thing, vehicle) for thing in passers_by for vehicle in seen if enclosures.may_sit_in(thing, vehicle)]
    fits = dict.fromkeys([*(vehicle for _, vehicle in seats), *chosen, *carried], Fit.LOOSE)
    fits |= dict.fromkeys([*spared, *theirs], Fit.TIGHT)
    outline = outlines.outline_all(rgb, fits, networks.outliner.look, control.part(*OUTLINING))

    kept = [outline[thing] for thing in (*spared, *theirs)]
    inside = {thing for thing, vehicle in seats if enclosures.sits_in(outline[thing], outline[vehicle])}
    inside |= {thing for thing in passers_by if enclosures.is_behind_a_window(rgb, thing.box)}
    going = [
        _with_belongings(rgb, thing, carried, outline)
        for thing in chosen
        if thing not in inside and not _is_part_of(outline[thing], kept)
    ]
    staying = [outline[thing] for thing in spared]
    shades = shadows.shades_of(rgb, going, staying, networks.outliner.mark_shade, control.part(*SHADING))
    found = []
    for thing, shade in zip(going, shades, strict=True):
        whole = _with_fringe(thing, Box.of(rgb))
        found.append(whole.joined(shade) if shade else whole)
    found = [scraps.with_scraps(rgb, thing, found, kept) for thing in found]
    cores = [thing._replace(mask=~grown(~thing.mask, SOFT_EDGE)) for thing in kept]
    found = [thing.without(cores) for thing in found]
    return Findings([thing for thing in found if thing.mask.any()], kept)


def things_to_keep(rgb: np.ndarray, wanted: Wanted, networks: Networks, control: Control) -> list[Found]:
    """The tight outlines of what is named, and of what it carries: no fringe, and no shadow."""
    seen = [thing for thing in networks.detect(rgb, wanted.kinds, control.part(*DETECTING)) if thing.is_sure]
    chosen = _choose(rgb, seen, wanted)
    fits = dict.fromkeys([*chosen, *subjects.belongings(chosen, seen)], Fit.TIGHT)
    return list(outlines.outline_all(rgb, fits, networks.outliner.look, control.part(OUTLINING[0], 1)).values())


def grazed_subjects(rgb: np.ndarray, mask: np.ndarray, networks: Networks, control: Control) -> list[Found]:
    """The people and animals that a painted `mask` (bool, over `rgb`) only touches, each with what they carry."""
    seen = [thing for thing in networks.detect(rgb, LIVING, control.part(*DETECTING)) if thing.is_sure]
    touching = grown(mask, FRINGE_OF_PHOTO * max(mask.shape) + 1)
    near = [thing for thing in seen if thing.kind in LIVING and touching[thing.box.slices].any()]
    carried = subjects.belongings(near, seen)
    fits = dict.fromkeys([*near, *carried], Fit.TIGHT)
    outline = outlines.outline_all(rgb, fits, networks.outliner.look, control.part(OUTLINING[0], 1))

    def covered(thing: Found, by: np.ndarray) -> int:
        return int(np.count_nonzero(thing.mask & by[thing.box.slices]))

    def is_unpainted(thing: Found) -> bool:
        return covered(thing, mask) < MOST_GRAZED * int(np.count_nonzero(thing.mask))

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
    seen = [thing for thing in seen if thing.is_sure]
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


def _is_part_of(thing: Found, kept: list[Found]) -> bool:
    shared = thing.mask & mask_of(kept, thing.box)
    return bool(np.count_nonzero(shared) > MOST_SHARED * np.count_nonzero(thing.mask))


def _with_belongings(
    rgb: np.ndarray, thing: Detection, owners: dict[Detection, Detection], outline: dict[Detection, Found]
) -> Found:
    parts = [
        outline[each] for each, owner in owners.items() if owner == thing and _touch(outline[thing], outline[each])
    ]
    if thing.kind == PERSON and (held := poles.poles_of(rgb, outline[thing])):
        parts.append(held)
    return reduce(Found.joined, parts, outline[thing])


def _touch(person: Found, thing: Found) -> bool:
    reach = max(person.box.shape) // 30 + 2
    box = thing.box.grown(reach)
    return bool((grown(mask_of([thing], box), reach) & mask_of([person], box)).any())


def _with_fringe(thing: Found, canvas: Box) -> Found:
    pixels = FRINGE_OF_THING * np.count_nonzero(thing.mask) ** 0.5
    pixels += min(FRINGE_OF_PHOTO * max(canvas.shape), 1.5 * pixels + 1)
    box = thing.box.grown(int(pixels) + 1) & canvas
    return Found(thing.kind, box, grown(mask_of([thing], box), pixels))
