"""Tools for what the program finds: tracing a wire, and reviewing finds."""

from dataclasses import replace

import cv2
import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from daftgan_core.document.raster import Raster
from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.damage.candidates import Candidates
from daftgan_core.selection.marks import DamageLimits
from daftgan_core.selection.things.finding import Findings
from daftgan_core.selection.things.found import Found, mask_of
from daftgan_core.selection.things.kinds import LABELS
from daftgan_editor.tools.base import Pointer, Tool
from daftgan_editor.tools.damage import DamageReview
from daftgan_editor.tools.floating import polyline
from daftgan_editor.workspace.document import Document

REACH = 6
"""How near a click must come, in the screen's pixels."""
MASK, UNMASK = "Mask a find", "Unmask a find"


class TraceWire(Tool):
    tip = "Click a wire, and it is masked along its length. Where the mask stops short, click the rest."
    clicked = Signal(object, float)
    """The place, and how far from it the wire may be."""

    def press(self, document: Document, pointer: Pointer) -> None:
        self.clicked.emit(pointer.point, REACH / pointer.zoom)

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        path = QPainterPath()
        if position is not None:
            path.addEllipse(position, REACH / zoom, REACH / zoom)
        return path


class Review(Tool):
    """A find counts while the mask covers it, so undo needs nothing more."""

    tip = "Click a find to leave it in the photo, or to mask it again. Then fill."
    _document: Document | None = None
    _limits = DamageLimits()
    """They last from one scan to the next."""

    def reset(self, document: Document | None) -> None:
        self._document, self._finds = document, list[tuple[Found, QPainterPath]]()
        self._damage: DamageReview | None = None
        self._judged: tuple[Raster, list[bool]] | None = None

    def propose(self, document: Document, findings: Findings, damage: Candidates | None, kinds: frozenset[str]) -> int:
        """Mask what was found, and keep who was spared, in one step. Return how many finds are masked."""
        self.reset(document)
        self._finds = [(find, _contours(find)) for find in findings.found]
        self._under = mask = document.state.mask
        self._layers, keep = document.state.layers, document.state.keep
        for find in findings.found:
            mask = mask.painted(find.box, find.mask)
            if find.kind in LABELS:  # an earlier search may have spared it
                keep = keep.painted(find.box, find.mask, 0)
        for spared in findings.kept:
            keep = keep.painted(spared.box, spared.mask)
        count = len(findings.found)
        if damage:
            self._damage = DamageReview(damage, kinds, mask)
            mask = self._damage.limited(mask, self._limits)
            count += int(self._damage.choice(mask).masked.sum())
        document.edit("Find", lambda state: replace(state, mask=mask, keep=keep))
        return count

    @property
    def damage(self) -> DamageReview | None:
        return self._damage if self._is_open else None

    def limit_damage(self, limits: DamageLimits) -> None:
        if self._document and self.damage:
            self._limits = limits
            mask = self.damage.limited(self._document.state.mask, limits)
            self._document.edit("Adjust finds", lambda state: replace(state, mask=mask), amend=True)

    def press(self, document: Document, pointer: Pointer) -> None:
        reach, before = REACH / pointer.zoom, document.state.mask
        if self.damage and len(marks := self.damage.marks_near(before, pointer.point, reach)):
            mask = self.damage.toggled(before, marks)
            label = UNMASK if self.damage.choice(mask).dropped[marks[0]] else MASK
            document.edit(label, lambda state: replace(state, mask=mask))
            return
        spot = Box(0, 0, 1, 1).moved(int(pointer.position.y()), int(pointer.position.x()))
        for box in (spot, spot.grown(round(reach))):
            if hit := [n for n, (find, _, _) in enumerate(self._shown()) if mask_of([find], box).any()]:
                self._toggle(document, min(hit, key=lambda n: self._finds[n][0].box.area))
                return

    def outline(self, position: QPointF | None, zoom: float) -> QPainterPath:
        path = QPainterPath()
        for _, contours, masked in self._shown():
            path.addPath(contours if masked else QPainterPath())
        return path

    def paint_over(self, painter: QPainter, position: QPointF | None) -> None:
        pen = QPen(QColor(255, 210, 0), 1.5, Qt.PenStyle.DashLine)
        pen.setCosmetic(True)
        for _, contours, masked in self._shown():
            painter.strokePath(QPainterPath() if masked else contours, pen)

    @property
    def _is_open(self) -> bool:
        """A fill ends the review."""
        return bool(self._document and (self._finds or self._damage) and self._document.state.layers == self._layers)

    def _shown(self) -> list[tuple[Found, QPainterPath, bool]]:
        """Each with its outline, and whether it is masked."""
        if not (self._document and self._is_open):
            return []
        mask = self._document.state.mask
        if self._judged is None or self._judged[0] is not mask:
            self._judged = mask, [bool(mask.read(find.box)[find.mask].all()) for find, _ in self._finds]
        return [(*each, masked) for each, masked in zip(self._finds, self._judged[1], strict=True)]

    def _toggle(self, document: Document, number: int) -> None:
        shown = self._shown()
        find, _, masked = shown.pop(number)
        where = find.mask
        if masked:  # what was painted before, or belongs to another find too, stays
            where = (
                where & ~mask_of([other for other, _, on in shown if on], find.box) & (self._under.read(find.box) == 0)
            )
        mask = document.state.mask.painted(find.box, where, 0 if masked else 255)
        document.edit(UNMASK if masked else MASK, lambda state: replace(state, mask=mask))


def _contours(find: Found) -> QPainterPath:
    path = QPainterPath()
    corner = (find.box.left + 0.5, find.box.top + 0.5)
    for contour in cv2.findContours(find.mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        path.addPath(polyline(cv2.approxPolyDP(contour, 0.8, True)[:, 0] + corner, closed=True))
    return path
