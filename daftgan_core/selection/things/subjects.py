"""Which things are the photo's main subjects, and which belong to a person."""

from collections.abc import Sequence

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.things.found import Detection, share_inside
from daftgan_core.selection.things.kinds import CARRIED, PERSON, RIDDEN

LEAST_SUBJECT = 0.11
"""A main subject's prominence is at least this: a standing person, in the middle, a fifth of the photo high."""
COMPANION = 0.55
"""And at least this share of the greatest."""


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
    least = max(LEAST_SUBJECT, COMPANION * prominence.max())
    return {thing for thing, value in zip(things, prominence, strict=True) if value >= least}


def belongings(people: Sequence[Detection], seen: Sequence[Detection]) -> dict[Detection, Detection]:
    """What those people carry or ride, each with its owner."""
    owners = {thing: owner(thing, seen) for thing in seen if thing not in people}
    return {thing: person for thing, person in owners.items() if person and person in people}


def owner(thing: Detection, others: Sequence[Detection]) -> Detection | None:
    """The person who carries or rides it."""
    if thing.kind not in CARRIED | RIDDEN:
        return None

    def nearness(person: Detection) -> float:
        box = person.box
        if thing.kind in RIDDEN:
            legs = box._replace(top=(box.top + box.bottom) // 2)
            return share_inside(legs, thing.box) - 0.5 if thing.box.area < 3 * box.area else 0
        reach = box.grown(max(box.shape) // 8)
        return share_inside(thing.box, reach) - 0.25 if thing.box.area < 1.5 * box.area else 0

    people = [other for other in others if other.kind == PERSON and nearness(other) > 0]
    return max(people, key=nearness, default=None)


def _sharpness(rgb: np.ndarray, box: Box) -> float:
    """The steepest edges against coarser ones, so that contrast does not count."""
    middle = box.grown(-min(box.shape) // 6) if min(box.shape) > 12 else box
    small = resize(rgb[middle.slices], middle.shape_at(min(1, 1500 / max(rgb.shape))))
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, coarse = (np.percentile(np.abs(cv2.Laplacian(blur(grey, sigma), -1)), 98) for sigma in (0.7, 2.5))
    return float((fine + 0.01) / (coarse + 0.2))
