"""Offering to keep a person or animal that a painted mask only grazed. It looks after the fill, which never waits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from daftgan_core.document import mask_edits
from daftgan_core.document.raster import TILE, Raster
from daftgan_core.document.state import Fill, Layer, State
from daftgan_core.imaging.filters import depth, reduced_mask
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from daftgan_core.selection.finder import Finder
from daftgan_core.selection.things.words import read_words
from daftgan_editor.commands.base import Commands
from daftgan_editor.panels.prompt import PromptPanel
from daftgan_editor.places import model_folder
from daftgan_editor.workspace.variants import Variants
from daftgan_editor.workspace.workspace import Workspace

SURROUNDINGS = 3, 9
"""The square that is looked at is this many times as long as the mask: the second, if the first cuts a subject."""
SIDE = 1024
THINNEST = 8
"""A mask that is nowhere this many pixels deep is for a wire or a speck, which lies in front of any subject."""


class KeepOffer(Commands):
    def __init__(
        self, workspace: Workspace, parent: QWidget, panel: PromptPanel, refill: Callable[[Layer], None]
    ) -> None:
        super().__init__(workspace, parent)
        self._panel = panel
        self._refill = refill
        self._looked_at: Variants | None = None
        self._subjects: Raster | None = None
        workspace.filler.busy_changed.connect(lambda busy: None if busy else self._look())
        workspace.changed.connect(self._show)
        panel.keep_offer.accepted.connect(self._accept)

    def _look(self) -> None:
        filler, selector = self.workspace.filler, self.workspace.selector
        variants = filler.variants
        if variants is None or variants.below is None or variants is self._looked_at or not _is_removal(variants):
            return
        finder = Finder(model_folder(), filler.device)
        if finder.missing(read_words("people")):
            return

        def found(subjects: Raster) -> None:
            self._looked_at, self._subjects = variants, None if subjects.empty else subjects
            self._show()

        control = Control(cancelled=lambda: filler.busy or filler.variants is not variants or selector.worker.stopping)
        job = partial(_grazed, finder, variants.below, variants.fill, control)
        selector.worker.submit(job, found, lambda _: None, selector.go_on)  # nobody asked, so a fault is only logged

    def _layer(self) -> Layer | None:
        """The fill that the offer is about, for as long as it is the latest."""
        variants = self.workspace.filler.variants
        if variants is None or variants is not self._looked_at or self._subjects is None:
            return None
        layer = variants.document.state.find(variants.layer)
        return layer if layer and layer.fill else None

    def _show(self) -> None:
        if self._looked_at is not self.workspace.filler.variants:
            self._looked_at = self._subjects = None
        self._panel.keep_offer.setVisible(self._layer() is not None)

    def _accept(self) -> None:
        if layer := self._layer():
            subjects, self._subjects = self._subjects, None
            self.document.edit("Keep subject", lambda s: replace(s, keep=mask_edits.union(s.keep, subjects)))
            self._refill(layer)
            self._panel.hand_focus_back()


def _is_removal(variants: Variants) -> bool:
    """A prompt or a sketch may well be meant to change the subject."""
    layer = variants.results[0][0]
    drawn = layer.by_model and variants.fill.prompt
    return variants.label == "Fill" and variants.fill.sketch.empty and not drawn


def _grazed(finder: Finder, state: State, fill: Fill, control: Control) -> Raster:
    """On the worker. Those who were kept already are left out."""
    for factor in SURROUNDINGS:
        box = fill.mask.bounds.squared(factor) & state.box
        outlines = _outlines(finder, state, fill.mask, box, control)
        new = [each for each in outlines if fill.keep is None or mask_edits.share_within(each, fill.keep) < 0.5]
        subjects = mask_edits.union(state.keep.cleared(), *new)
        reached = subjects.bounds.grown(max(box.shape) // 100 + 1) & state.box
        if subjects.empty or reached & box == reached:
            break
    return subjects


def _outlines(finder: Finder, state: State, mask: Raster, box: Box, control: Control) -> list[Raster]:
    control.check()
    step = min(TILE, 1 << max(0, (max(box.shape) // SIDE).bit_length() - 1))
    box = box._replace(top=box.top // step * step, left=box.left // step * step)
    painted = mask.read(box, step) > 127
    if step * depth(np.pad(painted, 1)).max() < THINNEST:
        return []
    rgb = Photo(state.read(box, step), state.space).preview(SIDE)
    found = finder.grazed(rgb, Box(0, 0, *box.shape), reduced_mask(painted, rgb.shape), control)
    return [mask.cleared().painted(each.box.moved(box.top, box.left), each.mask) for each in found]
