"""The paper's task: continue a subject that the hole cuts into, as the prompt describes it."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from daftgan_core.engines.daftgan.network import Network
from daftgan_core.imaging.filters import dilate, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.guides import Guide
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control
from daftgan_core.networks.damsm import Text

ZOOMS = (1.5, 2.6, 5)
"""The finder looks at squares of these multiples of the hole's longer side."""
MAP_SIDE = 64
LEAST_CONTACT = 0.06
"""The share of the hole's rim that a subject must take, for the hole to be a part of it."""
LEAST_VISIBLE = 0.08
"""How much of it must show, as a share of the hole's area. Less is the remains of one that was painted over."""
BEND = 0.4
"""In logits."""
MARGIN = 0.08
MOST_ASPECT = 1.4
"""The generator's square is squashed from a box no longer than this."""


def find_subject(network: Network, window: Window, text: Text, could_add: bool) -> Box | None:
    """Return the box of the hole and of the subject that it is a part of, if it is part of one."""
    if network.model.finder is None:
        return None
    size, target = network.model.config.size, window.target
    strictness = 1 if could_add else 0.5
    best = 0.0
    found = None
    for box in dict.fromkeys(_framed(target.squared(zoom), window.box, size) for zoom in ZOOMS):
        rgb, hole = window.view(box, (size, size))
        chance = resize(network.find(rgb, hole, text), (MAP_SIDE, MAP_SIDE))
        hole, own = (resize(x.astype(np.float32), chance.shape) for x in (hole, window.own_hole(box, (size, size))))
        # A lesser piece of a scattered mask goes the way of the whole.
        own = own > 0 if 2 * own.sum() >= hole.sum() else hole > 0
        rim = dilate(own, 3) & (hole < 0.5)
        subject = _touching((chance > 0.35) & (hole < 0.5), rim)
        contact = float((chance * subject)[rim].mean()) if rim.any() else 0
        if contact < strictness * LEAST_CONTACT or subject.sum() < strictness * LEAST_VISIBLE * hole[own].sum():
            continue
        if contact > 0.6 * best:  # a wider view shows more of the subject, if the finder still knows it there
            best = max(best, contact)
            found = _enlarged(Box.around(subject), box) | target
    return found


def complete(
    network: Network, window: Window, subject: Box, text: Text, seeds: Sequence[int], control: Control
) -> list[Guide]:
    """The generator sees the true hole, with all of `subject` around it.

    Unsure where the outline runs, it would paint a blur. So it is asked for the outline first, and then given it.
    """
    model = network.model
    margin = round(MARGIN * max(subject.shape))
    box = _framed(subject.grown(margin) | window.target.squared(1.25), window.box, model.config.size)
    rgb, hole = window.view(box, (model.config.size,) * 2)

    def unposed(seed: int, random: torch.Generator) -> Tensor:
        return model.prior.unposed(1, random)

    if model.finder is None or not model.prior.fitted:  # it has not learnt to complete outlines
        drawn = network.generate(rgb, hole, text, unposed, seeds, control)
        return [Guide(box, Photo(picture), trusted=not model.prior.fitted) for picture, _ in drawn]
    ((_, matte),) = network.generate(rgb, hole, text, unposed, [0], control)

    def outlined(seed: int, random: torch.Generator) -> Tensor:
        """Each seed bends the outline its own way, where that is in doubt."""
        bends = resize(torch.randn(6, 6, generator=random).numpy(), hole.shape, cv2.INTER_CUBIC)
        return model.prior.outlined(torch.from_numpy(matte + BEND * bends * hole).sigmoid()[None, None])

    drawn = network.generate(rgb, hole, text, outlined, seeds, control)
    return [Guide(box, Photo(picture), False, 0.5 + np.tanh(logits / 2) / 2) for picture, logits in drawn]


def _touching(found: np.ndarray, rim: np.ndarray) -> np.ndarray:
    _, labels = cv2.connectedComponents(found.view(np.uint8))
    return found & np.isin(labels, labels[rim & found])


def _enlarged(cells: Box, box: Box) -> Box:
    """From cells of a map of `box` to the photo's pixels."""
    top, left, bottom, right = (np.array(cells) * np.tile(box.shape, 2) // MAP_SIDE).tolist()
    return Box(top, left, bottom, right).moved(box.top, box.left)


def _framed(wanted: Box, limits: Box, least: int) -> Box:
    """Widen `wanted` to a nearly square box of at least `least` pixels, and push it inside `limits`."""
    wanted &= limits
    starts, lengths = [], []
    for start, length, low, room in zip(wanted, wanted.shape, limits, limits.shape, strict=False):
        lengths.append(min(max(length, least, round(max(wanted.shape) / MOST_ASPECT)), room))
        starts.append(min(max(start - (lengths[-1] - length) // 2, low), low + room - lengths[-1]))
    return Box(0, 0, *lengths).moved(*starts)
