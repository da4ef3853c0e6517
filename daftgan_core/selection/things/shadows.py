"""A thing's shade: the shadow that it casts, and its reflection in a floor or in water."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, dilate, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import grown
from daftgan_core.inference.control import Control
from daftgan_core.selection.things.found import Found, mask_of

VIEW = 224
"""The side of the square picture that the network looks at."""
WINDOW = 3.4
"""That picture shows this many times the thing's length."""
WIDER = 1.9
"""And this many times more, if the shadow runs out of it."""
SHARED_WINDOW = 5.0
"""A window made for one thing serves a neighbour if it is at most this many times the neighbour's length."""
MOST_STRETCH = 1.7
SHORTEST = 12
"""In pixels. The fringe of a smaller thing covers its shade."""
LIKELY, POSSIBLE = 0.55, 0.22
"""A patch is shade if the network's chance reaches the first somewhere, and it ends where that falls to the second."""
FINE_VIEW = 2 * VIEW
"""The side of the picture in which a shadow is followed to its end."""
CRISP = 0.4
"""The least step down in the logarithm of brightness for that."""
LEAST_AREA = 12
LEAST_MARKED = 0.12
LARGEST = 2.0
"""A dark patch is taken whole if the network marked that share of it, and it is under this many times the thing."""
MOSTLY = 0.5
"""The share that must be marked of one that rises beside the thing, or runs out at the side."""
THICKEST_KERB = 0.25
"""As a share of the thing's height."""
FAINT = 0.04
EVEN = 0.35
"""The least such step that counts under the feet, and the most that the ground around them varies."""
PENUMBRA = 0.02
"""Shade is widened by this share of the thing's length."""

MarkShade = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From a picture and N outlines in it, to N maps of the chance that a pixel is that thing's shade."""


class _Chances(NamedTuple):
    window: Box
    chances: np.ndarray
    """`VIEW` pixels a side."""

    def over(self, window: Box, side: int = FINE_VIEW) -> np.ndarray:
        return _in_view(self.chances, self.window, window, side)


def shades_of(
    rgb: np.ndarray, things: Sequence[Found], staying: Sequence[Found], mark: MarkShade, control: Control
) -> list[Found | None]:
    """Each thing's shade, if it has any. What is rather the shade of one of those `staying` is left out."""
    own = _look(rgb, things, mark, control)
    near = [other for other in staying if any((other.box & seen.window).area for seen in own.values())]
    rivals = list(_look(rgb, near, mark, control.part(1, 1)).values())
    return [
        _shade(rgb, thing, own[index], rivals, [*things, *staying]) if index in own else None
        for index, thing in enumerate(things)
    ]


def _shade(
    rgb: np.ndarray, thing: Found, own: _Chances, rivals: list[_Chances], everything: list[Found]
) -> Found | None:
    body = _body(thing)
    window = _window(body, WINDOW * WIDER, Box.of(rgb))
    light = np.log(blur(_grey(rgb, window), 0.8) + 10)
    chances = np.maximum(own.over(window), POSSIBLE)
    claimed, standing = np.zeros((2, *light.shape), bool)
    for rival in rivals:
        claimed |= rival.over(window) > chances
    for other in everything:
        if (other.box & window).area:
            standing |= _in_view(other.mask, other.box, window, FINE_VIEW) > 0.3
    outline = _in_view(thing.mask, thing.box, window, FINE_VIEW) > 0.3
    free = ~dilate(standing | claimed, 2)
    patch = (_in_view(_patches(own.chances), own.window, window, FINE_VIEW) > 0.5) & ~claimed
    patch = _completed(light, patch, free, outline)
    if body.bottom < len(rgb) - body.height / 100:
        patch |= _underfoot(light, Box.around(outline), free)
    penumbra = PENUMBRA * max(Box.around(outline).shape) + 1
    shade = grown(patch & ~grown(claimed, penumbra), penumbra) & ~claimed
    if not shade.any():
        return None
    tight = Box.around(shade).grown(1) & Box.of(shade)
    place = _place(tight, window)
    return Found(thing.kind, place, resize(shade[tight.slices].view(np.uint8) * np.uint8(255), place.shape) > 127)


def _grey(rgb: np.ndarray, window: Box) -> np.ndarray:
    step = max(1, min(window.shape) // (3 * FINE_VIEW))
    return resize(rgb[window.slices][::step, ::step], (FINE_VIEW, FINE_VIEW)).mean(2, dtype=np.float32)


def _underfoot(light: np.ndarray, body: Box, free: np.ndarray) -> np.ndarray:
    """The ground right under a thing, if it is darker than the ground around. The network can miss so faint a patch."""
    rows, columns = np.ogrid[:FINE_VIEW, :FINE_VIEW]
    across = (columns - (body.left + body.right) / 2) / (0.5 * body.width + 0.06 * body.height + 1)
    down = (rows - body.bottom + 0.015 * body.height) / (0.075 * body.height + 1)
    distance = across**2 + down**2
    under, around = free & (distance < 1), free & (distance > 1.5) & (distance < 4)
    if not (under.any() and around.any()):
        return np.zeros_like(free)
    low, lit, high = np.percentile(light[around], (25, 50, 75))
    is_darker = light[under].mean() < lit - FAINT and high - low < EVEN
    return (distance < 1.3) & is_darker


def _completed(light: np.ndarray, patch: np.ndarray, free: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """The network loses a long shadow's far end. So a crisp one, with lit ground around it, is taken whole.

    `light` is the logarithm of brightness, and `free` is where a shadow may lie.
    """
    body = Box.around(outline)
    count, labels = cv2.connectedComponents((patch & free).view(np.uint8))
    for label in range(1, count):
        part = np.asarray(labels) == label
        rim = dilate(part, 6) & ~dilate(part, 2) & free
        if part.sum() < LEAST_AREA or not rim.any():
            continue
        dark, lit = np.percentile(light[part], 15), np.median(light[rim])
        if lit - dark < CRISP:
            continue
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(((light < (dark + lit) / 2) & free).view(np.uint8))
        marked = np.bincount(np.asarray(pieces)[part], minlength=len(stats))
        areas = stats[:, cv2.CC_STAT_AREA]
        is_low = stats[:, cv2.CC_STAT_TOP] > body.top + 0.4 * body.height
        at_left = stats[:, cv2.CC_STAT_LEFT] == 0
        at_right = stats[:, cv2.CC_STAT_LEFT] + stats[:, cv2.CC_STAT_WIDTH] == FINE_VIEW
        is_small = areas < LARGEST * np.count_nonzero(outline)
        is_shadow = (marked > np.where(is_low & ~(at_left | at_right), LEAST_MARKED, MOSTLY) * areas) & is_small
        for piece in np.flatnonzero(is_shadow):
            edge = dilate(pieces == piece, 4) & ~dilate(pieces == piece, 2) & free
            is_shadow[piece] = edge.any() and np.percentile(light[edge], 20) - np.median(light[pieces == piece]) > CRISP
        is_shadow[0] = False
        is_kerb = at_left & at_right & (areas < THICKEST_KERB * body.height * FINE_VIEW)
        is_kerb[0] = False
        patch = patch | dilate(is_shadow[pieces], 1)
        if marked[is_kerb].sum() > MOSTLY * marked[1:].sum():  # the dark that was marked runs right across
            on_it = part & (light < np.median(light[is_kerb[pieces]]) - CRISP)
            patch = (patch & ~dilate(part, 3)) | dilate(on_it, 1)
    return patch


def shade_of_mask(rgb: np.ndarray, mark: MarkShade, mask: np.ndarray) -> np.ndarray:
    """The shade of all that a mask over `rgb` holds. Each piece of it is taken for a thing."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    pieces = [np.asarray(labels) == label for label in range(1, count)]
    things = [Found("", box, piece[box.slices]) for piece in pieces for box in [Box.around(piece)]]
    return mask_of(filter(None, shades_of(rgb, things, [], mark, Control())), Box.of(rgb))


def _look(rgb: np.ndarray, things: Sequence[Found], mark: MarkShade, control: Control) -> dict[int, _Chances]:
    """By the things' indexes. The largest come first, and take along the neighbours that their windows serve."""
    whole = Box.of(rgb)
    bodies = {index: _body(thing) for index, thing in enumerate(things)}
    waiting = sorted((index for index in bodies if max(bodies[index].shape) >= SHORTEST), key=lambda i: -bodies[i].area)
    seen: dict[int, _Chances] = {}

    def look_through(window: Box, indexes: list[int]) -> list[_Chances]:
        outlines = [_in_view(things[index].mask, things[index].box, window) for index in indexes]
        chances = mark(resize(rgb[window.slices], (VIEW, VIEW), cv2.INTER_CUBIC), np.stack(outlines))
        return [_Chances(window, resize(each, (VIEW, VIEW))) for each in chances]

    while waiting:
        control.reached(len(seen) / len(things))
        window = _window(bodies[waiting[0]], WINDOW, whole)
        served = [waiting[0], *(index for index in waiting[1:] if _serves(window, bodies[index], whole))]
        seen |= zip(served, look_through(window, served), strict=True)
        waiting = [index for index in waiting if index not in served]
    for index, near in seen.items():
        control.reached(1)
        if _runs_out(_patches(near.chances), near.window, whole):
            (far,) = look_through(_window(bodies[index], WINDOW * WIDER, whole), [index])
            seen[index] = _Chances(far.window, np.maximum(far.chances, near.over(far.window, VIEW)))
    return seen


def _body(thing: Found) -> Box:
    return Box.around(thing.mask).moved(thing.box.top, thing.box.left)


def _window(body: Box, factor: float, whole: Box) -> Box:
    """A square around the thing's lower part, moved to lie in the photo, and cut to it."""
    side = round(factor * max(body.shape))
    height, width = (min(side, length) for length in whole.shape)
    height = min(height, max(round(MOST_STRETCH * width), body.height))
    width = min(width, max(round(MOST_STRETCH * height), body.width))
    top = min(body.bottom - body.height // 4 - height // 2, body.top)
    top = min(max(top, 0), whole.height - height)
    left = min(max((body.left + body.right - width) // 2, 0), whole.width - width)
    return Box(top, left, top + height, left + width)


def _serves(window: Box, body: Box, whole: Box) -> bool:
    length = max(body.shape)
    around = body.grown(length * 3 // 4) & whole
    return max(window.shape) < SHARED_WINDOW * length and around & window == around


def _in_view(values: np.ndarray, box: Box, window: Box, side: int = VIEW) -> np.ndarray:
    """`values` lie over `box` of the photo. Return them as floats in the picture of `window`."""
    down, across = side / window.height, side / window.width
    shape = max(1, round(box.height * down)), max(1, round(box.width * across))
    if shape[0] < len(values):
        values = resize(values.astype(np.float32), shape)
    zoom_down, zoom_across = box.height * down / len(values), box.width * across / values.shape[1]
    to_view = np.array(
        [
            [zoom_across, 0, (box.left - window.left) * across + (zoom_across - 1) / 2],
            [0, zoom_down, (box.top - window.top) * down + (zoom_down - 1) / 2],
        ]
    )
    return cv2.warpAffine(values.astype(np.float32), to_view, (side, side))


def _place(box: Box, window: Box) -> Box:
    """Where a `box` of the fine picture of `window` is in the photo."""
    scales = np.tile(np.divide(window.shape, FINE_VIEW), 2)
    top, left, bottom, right = np.multiply(box, scales)
    return Box(int(top), int(left), int(np.ceil(bottom)), int(np.ceil(right))).moved(window.top, window.left) & window


def _patches(chances: np.ndarray) -> np.ndarray:
    _, labels = cv2.connectedComponents((chances > POSSIBLE).view(np.uint8))
    return np.isin(labels, np.asarray(labels)[chances > LIKELY])


def _runs_out(patch: np.ndarray, window: Box, whole: Box) -> bool:
    """Whether it reaches an edge of the window that is not the photo's."""
    edges = patch[:4], patch[:, :4], patch[-4:], patch[:, -4:]
    return any(edge.any() and side != end for edge, side, end in zip(edges, window, whole, strict=True))
