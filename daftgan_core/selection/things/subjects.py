"""Which things are the photo's main subjects, and what belongs to a person."""

from collections.abc import Sequence

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.things.found import Detection, share_inside
from daftgan_core.selection.things.kinds import CARRIED, LIVING, PERSON, PUSHED, RIDDEN

LEAST_SUBJECT = 0.11
"""A main subject's prominence is at least this: a standing person, in the middle, a fifth of the photo high."""
COMPANION = 0.55
"""And at least this share of the greatest."""
OUTER = 0.6
"""Someone whom the frame's side cuts is a bystander, if their middle is over this far from the photo's to its side."""
SELFIE = 0.22
"""Unless nobody else is the subject, and they fill this share of the photo's width."""


def main_subjects(rgb: np.ndarray, things: Sequence[Detection]) -> set[Detection]:
    """They are large, near the middle, and as sharp as any."""
    if not things:
        return set()
    whole = Box.of(rgb)
    boxes = np.array([thing.box for thing in things], float)
    sizes = np.sqrt((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]) / whole.area)
    off_centre = np.abs((boxes[:, 1] + boxes[:, 3]) / whole.width - 1)
    sharpness = np.array([_sharpness(rgb, thing.box) for thing in things])
    sharpest = sharpness[sizes > sizes.max() / 3].max()
    prominence = sizes * (1 - 0.55 * off_centre**2) * np.minimum(sharpness / (0.7 * sharpest), 1) ** 1.5
    inner = np.array([not _is_at_the_side(thing.box, whole) for thing in things])
    if not (prominence[inner] >= LEAST_SUBJECT).any():  # a selfie, perhaps
        inner |= boxes[:, 3] - boxes[:, 1] > SELFIE * whole.width
    least = max(LEAST_SUBJECT, COMPANION * prominence[inner].max(initial=0))
    prominent = [
        (thing, inside) for thing, inside, value in zip(things, inner, prominence, strict=True) if value >= least
    ]
    main = {thing for thing, inside in prominent if inside}
    return main | {thing for thing, _ in prominent if any(_poses_with(thing.box, other.box) for other in main)}


def _is_at_the_side(box: Box, whole: Box) -> bool:
    margin = whole.width / 100
    is_cut = box.left < margin or box.right > whole.width - margin
    return is_cut and abs((box.left + box.right) / whole.width - 1) > OUTER


def _poses_with(one: Box, other: Box) -> bool:
    """As the last of a row does: shoulder to shoulder, level, and mostly in the frame."""
    is_level = max(abs(one.top - other.top), abs(one.bottom - other.bottom)) < other.height / 5
    return is_level and one.width > 0.6 * other.width and bool((one.grown(other.width // 5) & other).area)


def belongings(people: Sequence[Detection], seen: Sequence[Detection]) -> dict[Detection, Detection]:
    """What those people carry, ride or push, each with its owner."""
    everyone = [thing for thing in seen if thing.kind == PERSON and thing.is_sure]
    owners = {thing: owner(thing, everyone) for thing in seen if thing not in people}
    return {thing: person for thing, person in owners.items() if person and person in people}


def glimpses(chosen: Sequence[Detection], seen: Sequence[Detection]) -> dict[Detection, Detection]:
    """Doubtful detections that lie partly behind a chosen thing of their kind, each with that thing.

    In a crowd, such a one is a head or a leg that would be left on the rim of the hole.
    """
    others = [thing for thing in seen if thing.is_sure and thing.kind in LIVING and thing not in chosen]
    found = {}
    for thing in seen:
        if thing.is_sure or any(share_inside(thing.box, other.box) > 0.5 for other in others):
            continue
        alike = [other for other in chosen if other.kind == thing.kind and thing.box.area < other.box.area]
        nearest = max(alike, key=lambda other: share_inside(thing.box, other.box), default=None)
        if nearest and share_inside(thing.box, nearest.box) > 0.2:
            found[thing] = nearest
    return found


def owner(thing: Detection, people: Sequence[Detection]) -> Detection | None:
    def nearness(person: Detection) -> float:
        return max(_carries(person.box, thing), _rides(person.box, thing), _pushes(person.box, thing))

    return max((person for person in people if nearness(person) > 0), key=nearness, default=None)


def _carries(person: Box, thing: Detection) -> float:
    """Like the next two, it is positive if so, and larger the surer that is."""
    if thing.kind not in CARRIED or thing.box.area > 1.5 * person.area:
        return 0
    reach = person.grown(max(person.shape) // 8)
    return share_inside(thing.box, reach) + share_inside(thing.box, person) / 4 - 0.25


def _rides(person: Box, thing: Detection) -> float:
    if thing.kind not in RIDDEN or thing.box.area > 3 * person.area:
        return 0
    legs = person._replace(top=(person.top + person.bottom) // 2)
    return share_inside(legs, thing.box) - 0.5


def _pushes(person: Box, thing: Detection) -> float:
    """It stands on the same ground, within reach, and comes up to the hands. A chair that is surely one is left."""
    if thing.kind not in PUSHED or thing.is_sure or thing.box.area > 3 * person.area:
        return 0
    top, bottom = ((side - person.top) / person.height for side in (thing.box.top, thing.box.bottom))
    if not (0.2 < top < 0.65 and 0.85 < bottom < 1.3):
        return 0
    return share_inside(thing.box, person.grown(person.height // 10))


def _sharpness(rgb: np.ndarray, box: Box) -> float:
    """The steepest edges against coarser ones, so that contrast does not count."""
    middle = box.grown(-min(box.shape) // 6) if min(box.shape) > 12 else box
    small = resize(rgb[middle.slices], middle.shape_at(min(1, 1500 / max(rgb.shape))))
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, coarse = (np.percentile(np.abs(cv2.Laplacian(blur(grey, sigma), -1)), 98) for sigma in (0.7, 2.5))
    return float((fine + 0.01) / (coarse + 0.2))
