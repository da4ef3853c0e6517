"""A Krita document, as the picture of a fill."""

from __future__ import annotations

import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from krita import Document, InfoObject, Krita

from ..fill import Rectangle, Variant
from ..program import PlugInError

MODELS = ("RGBA", "GRAYA")
DEPTHS = ("U8", "U16", "F16", "F32")


class DocumentPicture:
    """All visible layers, merged."""

    def __init__(self, document: Document | None) -> None:
        if document is None:
            raise PlugInError("Open a picture first.")
        if document.colorModel() not in MODELS or document.colorDepth() not in DEPTHS:
            raise PlugInError(
                f"This picture is {document.colorModel()} {document.colorDepth()}. Only RGB and grey can be filled: "
                "use Image > Convert Image Color Space."
            )
        self._document = document
        self._shape = _shape(document)
        self._has_variant = False

    def describe(self) -> tuple[dict[str, Any], bytes]:
        width, height, model, depth, profile = self._shape
        self._document.waitForDone()
        floats = depth.startswith("F")
        colour_layout = "rgba" if floats else "bgra"
        layout = "graya" if model == "GRAYA" else colour_layout
        fields = {"width": width, "height": height, "layout": layout, "bits": int(depth[1:]), "floats": floats}
        selected = b""
        selection = self._document.selection()
        if selection and selection.width():
            bounds = Rectangle(selection.x(), selection.y(), selection.width(), selection.height())
            place = bounds.overlap(Rectangle(0, 0, width, height))
            if not place.area:
                raise PlugInError("The selection is outside the picture.")
            fields["box"] = place.box
            selected = bytes(selection.pixelData(*place))
        return fields, selected + _profile_png(model, profile)

    def read(self, place: Rectangle) -> bytes:
        self._check()
        return bytes(self._document.pixelData(*place))

    def add_layer(self, variant: Variant) -> None:
        """The first variant is shown; the others wait, hidden, above it."""
        self._check()
        layer = self._document.createNode(variant.name, "paintlayer")
        for tile in variant.tiles:
            layer.setPixelData(tile.pixels, *tile.place)
        layer.setVisible(not self._has_variant)
        self._has_variant = True
        self._document.rootNode().addChildNode(layer, None)
        self._document.refreshProjection()

    def _check(self) -> None:
        if self._document not in Krita.instance().documents() or _shape(self._document) != self._shape:
            raise PlugInError("The picture was closed, resized or converted, so the fill was dropped.")


def _shape(document: Document) -> tuple[int, int, str, str, str]:
    return document.width(), document.height(), document.colorModel(), document.colorDepth(), document.colorProfile()


@lru_cache(8)
def _profile_png(model: str, profile: str) -> bytes:
    """Krita gives scripts only a profile's name, but writes the profile itself into a PNG."""
    dot = Krita.instance().createDocument(1, 1, "profile", model, "U16", profile, 72.0)
    options = InfoObject()
    for name, value in (("forceSRGB", False), ("saveSRGBProfile", True), ("alpha", True), ("indexed", False)):
        options.setProperty(name, value)
    dot.setBatchmode(True)
    with tempfile.TemporaryDirectory() as folder:
        exported = dot.exportImage(str(path := Path(folder, "profile.png")), options)
        dot.close()
        if not exported:
            raise PlugInError(f"Krita could not export the colour profile {profile}.")
        return path.read_bytes()
