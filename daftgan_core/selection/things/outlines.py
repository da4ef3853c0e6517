"""From boxes to outlines. Small things are enlarged and laid side by side, so that one look serves for many."""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.selection.objects import SIDE, Fit, Hints, Segmenter
from daftgan_core.selection.things.found import Detection, Found

CROPS_A_SIDE = 6
"""Along each side of a sheet."""
CROP_SIDE = SIDE // CROPS_A_SIDE
SMALL = 90
"""A thing that would be shorter than this in the view of them all gets a cell of its own."""


class _Cutting(NamedTuple):
    source: Box
    """In the photo."""
    place: Box
    """On a sheet."""
    things: list[int]


def outline_all(
    rgb: np.ndarray, fits: Mapping[Detection, Fit], look: Callable[[np.ndarray, Control], Segmenter], control: Control
) -> dict[Detection, Found]:
    things = list(fits)
    sheets = _lay_out([thing.box for thing in things], Box.of(rgb))
    found = dict[Detection, Found]()
    for number, cuttings in enumerate(sheets):
        sheet = np.full((SIDE, SIDE, 3), 118, np.uint8)
        for cutting in cuttings:
            sheet[cutting.place.slices] = resize(rgb[cutting.source.slices], cutting.place.shape, cv2.INTER_CUBIC)
        # The segmenter enlarges a picture to its full side, so only one side is trimmed.
        bottom, right = max(each.place.bottom for each in cuttings), max(each.place.right for each in cuttings)
        sheet = sheet[:bottom] if bottom <= right else sheet[:, :right]
        segmenter = look(sheet, control.part(number / len(sheets), (number + 1) / len(sheets)))
        for cutting in cuttings:
            for thing in (things[index] for index in cutting.things):
                found[thing] = _outline(segmenter, cutting, thing, fits[thing])
    return found


def _lay_out(boxes: list[Box], whole: Box) -> list[list[_Cutting]]:
    everything = _around(boxes, whole)
    large = [index for index, box in enumerate(boxes) if max(box.shape) * SIDE >= SMALL * max(everything.shape)]
    sheets, free = list[list[_Cutting]](), list[Box]()
    cells = [Box(y, x, y + 1, x + 1).scaled(CROP_SIDE) for y, x in itertools.product(range(CROPS_A_SIDE), repeat=2)]
    if large:
        source = _around([boxes[index] for index in large], whole)
        place = Box(0, 0, *source.shape_at(SIDE / max(source.shape)))
        sheets = [[_Cutting(source, place, large)]]
        free = [cell for cell in cells if not (cell & place).area]
    for index in sorted(set(range(len(boxes))) - set(large)):
        if not free:
            sheets = [*sheets, []]
            free = list(cells)
        source = boxes[index].squared(1.4) & whole
        cell = free.pop(0)
        place = Box(0, 0, *source.shape_at((CROP_SIDE - 4) / max(source.shape))).moved(cell.top, cell.left)
        sheets[-1].append(_Cutting(source, place, [index]))
    return sheets


def _around(boxes: list[Box], whole: Box) -> Box:
    union = Box(0, 0, 0, 0)
    for box in boxes:
        union |= box
    return union.grown(max(union.shape) // 6) & whole


def _outline(segmenter: Segmenter, cutting: _Cutting, thing: Detection, fit: Fit) -> Found:
    source, place, _ = cutting
    scale = place.height / source.height

    def on_sheet(box: Box) -> Box:
        top, left, bottom, right = (side * scale for side in box.moved(-source.top, -source.left))
        return Box(int(top), int(left), math.ceil(bottom), math.ceil(right)).moved(place.top, place.left)

    logits = segmenter.score(Hints(on_sheet(thing.box) & place, fit=fit))
    box = thing.box.grown(max(thing.box.shape) // 8 + 1)  # the detector's box often cuts off a shoe or a hand
    box &= source
    to_sheet = np.array(
        [
            [scale, 0, place.left + (box.left - source.left + 0.5) * scale - 0.5],
            [0, scale, place.top + (box.top - source.top + 0.5) * scale - 0.5],
        ]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    mask = cv2.warpAffine(logits, to_sheet, box.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE) > 0
    mask = _pieces_in(mask, thing.box.within(box))
    if (
        thing.is_sure and fit is Fit.LOOSE and np.count_nonzero(mask) < 0.08 * thing.box.area
    ):  # too faint to be outlined
        mask[thing.box.within(box)] = True
    return Found(thing.kind, box, mask)


def _pieces_in(mask: np.ndarray, inside: tuple[slice, slice]) -> np.ndarray:
    """Those pieces of the mask that reach into a part of it."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    reaches = np.bincount(np.asarray(labels)[inside].ravel(), minlength=count) > 0
    return mask & reaches[np.asarray(labels, np.intp)]
