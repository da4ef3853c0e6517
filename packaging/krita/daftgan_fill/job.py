"""One fill of a Krita document's selection."""

from __future__ import annotations

import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from krita import Document, InfoObject, Krita

from .child import PROTOCOL

LAYOUTS = {"RGBA": "bgra", "GRAYA": "graya"}
BITS = {"U8": 8, "U16": 16}


class RefusedError(Exception):
    """Its text is for the user."""


class Job:
    def __init__(self, document: Document | None, prompt: str, seeds: list[int]) -> None:
        if document is None:
            raise RefusedError("Open a picture first.")
        if document.colorModel() not in LAYOUTS or document.colorDepth() not in BITS:
            raise RefusedError(
                f"This picture is {document.colorModel()} {document.colorDepth()}. Only RGB and grey, at 8 or 16 bits "
                "integer, can be filled: use Image > Convert Image Color Space."
            )
        self.document = document
        self.prompt = prompt
        self.seeds = seeds
        self._shape = _shape(document)
        self._first = None
        self._selection = selection = document.selection()
        top, left = (max(selection.y(), 0), max(selection.x(), 0)) if selection else (0, 0)
        bottom = min(selection.y() + selection.height(), document.height()) if selection else 0
        right = min(selection.x() + selection.width(), document.width()) if selection else 0
        if bottom <= top or right <= left:
            raise RefusedError("Select what to fill first.")
        self._box = [top, left, bottom, right]

    def request(self) -> tuple[dict[str, Any], bytes]:
        width, height, model, depth, profile = self._shape
        self.document.waitForDone()
        message = {"type": "fill", "protocol": PROTOCOL, "width": width, "height": height, "box": self._box}
        message.update(layout=LAYOUTS[model], bits=BITS[depth], prompt=self.prompt, seeds=self.seeds)
        return message, bytes(self._selection.pixelData(*_rectangle(self._box))) + _profile_png(model, depth, profile)

    def read(self, box: list[int]) -> bytes:
        self._check()
        return bytes(self.document.pixelData(*_rectangle(box)))

    def add_layer(self, seed: int, boxes: list[list[int]], data: bytes) -> None:
        """The first variant is shown; the others wait, hidden, above it."""
        self._check()
        layer = self.document.createNode(f"{self.prompt or 'Removal'} (seed {seed})", "paintlayer")
        at = 0
        for box in boxes:
            x, y, width, height = _rectangle(box)
            size = width * height * len(layer.channels()) * BITS[self._shape[3]] // 8
            layer.setPixelData(data[at : at + size], x, y, width, height)
            at += size
        layer.setVisible(self._first is None)
        self._first = self._first or layer
        self.document.rootNode().addChildNode(layer, None)
        self.document.refreshProjection()

    def _check(self) -> None:
        if self.document not in Krita.instance().documents() or _shape(self.document) != self._shape:
            raise RefusedError("The picture was closed, resized or converted, so the fill was dropped.")


def _shape(document: Document) -> tuple[int, int, str, str, str]:
    return document.width(), document.height(), document.colorModel(), document.colorDepth(), document.colorProfile()


def _rectangle(box: list[int]) -> tuple[int, int, int, int]:
    top, left, bottom, right = box
    return left, top, right - left, bottom - top


@lru_cache(8)
def _profile_png(model: str, depth: str, profile: str) -> bytes:
    """Krita gives scripts only a profile's name, but writes the profile itself into a PNG."""
    dot = Krita.instance().createDocument(1, 1, "profile", model, depth, profile, 72.0)
    options = InfoObject()
    for name, value in (("forceSRGB", False), ("saveSRGBProfile", True), ("alpha", True), ("indexed", False)):
        options.setProperty(name, value)
    dot.setBatchmode(True)
    with tempfile.TemporaryDirectory() as folder:
        exported = dot.exportImage(str(path := Path(folder, "profile.png")), options)
        dot.close()
        if not exported:
            raise RefusedError(f"Krita could not export the colour profile {profile}.")
        return path.read_bytes()
