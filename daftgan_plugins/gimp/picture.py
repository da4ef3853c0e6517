"""A GIMP layer, as the picture of a fill."""

from __future__ import annotations

from functools import reduce
from typing import Any

from gi.repository import Babl, Gegl, Gimp

from ..fill import Rectangle, Variant
from ..program import PlugInError

FILL_MARK = "daftgan-fill"
"""The name of the parasite, GIMP's word for attached data, on each layer that a fill has made."""
MASK_FORMAT = "Y u8"
INTEGER_BITS = {"u8": 8, "u16": 16}
"""Every other kind of number travels as a 32-bit float."""


class LayerPicture:
    """What shows inside the selected layer's bounds: that layer, its earlier fills, and all that lies below them."""

    def __init__(self, image: Gimp.Image, drawables: list[Gimp.Drawable]) -> None:
        if image.get_base_type() == Gimp.ImageBaseType.INDEXED:
            raise PlugInError("An indexed image cannot be filled. Choose Image > Mode > RGB first.")
        self._image = image
        self._shape = _shape(image)
        selected = _selected_layer(image, drawables)
        self._parent = selected.get_parent()
        siblings = self._parent.get_children() if self._parent else image.get_layers()  # the topmost is first
        top = siblings.index(selected)
        photo = next((layer for layer in siblings[top:] if not layer.get_parasite(FILL_MARK)), selected)
        while top > 0 and siblings[top - 1].get_parasite(FILL_MARK):
            top -= 1
        if not photo.get_visible():
            raise PlugInError(f'The layer "{photo.get_name()}" is hidden. Show it, or select another.')
        self._top = siblings[top]
        self._opaque = _is_opaque(photo)
        bottom = siblings.index(photo) + 1 if self._opaque else len(siblings)
        self._shown = [layer for layer in siblings[top:bottom] if layer.get_visible()]
        self._bounds = _bounds(photo).overlap(Rectangle(0, 0, image.get_width(), image.get_height()))
        self._selected = self._selected_place()
        if not self._bounds.area or (self._selected and not self._selected.area):
            what = "selection" if self._bounds.area else "canvas"
            raise PlugInError(f'The {what} does not touch the layer "{photo.get_name()}". Select another layer.')

        # Such as "R'G'B'A u16". An apostrophe means the profile's curve, a tilde sRGB's, and neither means linear.
        channels, numbers = Babl.format_get_encoding(photo.get_format()).split()
        self._channels = channels.rstrip("A")
        self._numbers = numbers if numbers in INTEGER_BITS else "float"
        self._space = Babl.format_get_space(photo.get_format())
        self._merged: Gimp.GroupLayer | None = None

    def describe(self) -> tuple[dict[str, Any], bytes]:
        fields = {
            "width": self._bounds.width,
            "height": self._bounds.height,
            "layout": ("gray" if self._is_grey else "rgb") + ("" if self._opaque else "a"),
            "bits": INTEGER_BITS.get(self._numbers, 32),
            "floats": self._numbers == "float",
            "masks": True,
        }
        selected = b""
        if self._selected:
            fields["box"] = self._selected.moved(-self._bounds.x, -self._bounds.y).box
            selected = _read(self._image.get_selection(), self._selected, MASK_FORMAT)
        return fields, selected + self._profile()

    def read(self, place: Rectangle) -> bytes:
        self._check()
        if self._opaque and len(self._shown) == 1:  # merging would round its numbers
            layer = self._shown[0]
        else:
            layer = self._merged = self._merged or self._merge()
        origin = _bounds(layer)
        in_layer = place.moved(self._bounds.x - origin.x, self._bounds.y - origin.y)
        return _read(layer, in_layer, self._format(alpha=not self._opaque))

    def release(self) -> None:
        """Delete what `read` keeps in GIMP. Call it whenever idle: cancelling kills a plug-in, with no tidying up."""
        if self._merged:
            self._merged.get_image().delete()
            self._merged = None

    def add_layers(self, variants: list[Variant]) -> Gimp.Layer:
        """Add them in one undo step, and return the first. The others wait, hidden, above it."""
        self._check()
        layers = [self._new_layer(variant) for variant in variants]
        for layer in layers[1:]:
            layer.set_visible(False)
        position = self._image.get_item_position(self._top)
        self._image.undo_group_start()
        for layer in layers:
            self._image.insert_layer(layer, self._parent, position)
        self._image.set_selected_layers(layers[:1])
        self._image.undo_group_end()
        return layers[0]

    @property
    def _is_grey(self) -> bool:
        return self._channels.startswith("Y")

    def _format(self, alpha: bool) -> str:
        """Return its full name, which holds the image's colour space. The short one would convert to sRGB."""
        encoding = f"{self._channels}{'A' if alpha else ''} {self._numbers}"
        return Babl.get_name(Babl.format_with_space(encoding, self._space))

    def _selected_place(self) -> Rectangle | None:
        _, any_selected, left, top, right, bottom = Gimp.Selection.bounds(self._image)
        return Rectangle.of([top, left, bottom, right]).overlap(self._bounds) if any_selected else None

    def _profile(self) -> bytes:
        """Return a profile of the numbers as they are stored, which need not have the image's profile's curve."""
        profile = self._image.get_effective_color_profile()
        if "~" in self._channels:
            profile = profile.new_srgb_trc_from_color_profile() or Gimp.ColorProfile.new_rgb_srgb()
        elif "'" not in self._channels:
            profile = profile.new_linear_from_color_profile() or Gimp.ColorProfile.new_rgb_srgb_linear()
        return bytes(profile.get_icc_profile())

    def _merge(self) -> Gimp.GroupLayer:
        """Group copies of the layers in a hidden image. Copies share pixels, and a group draws only what is read."""
        scratch = Gimp.Image.new_with_precision(*self._shape[:4])
        scratch.undo_disable()
        if profile := self._image.get_color_profile():
            scratch.set_color_profile(profile)
        group = Gimp.GroupLayer.new(scratch, "merged")
        scratch.insert_layer(group, None, 0)
        for layer in reversed(self._shown):
            scratch.insert_layer(Gimp.Layer.new_from_drawable(layer, scratch), group, 0)
        return group

    def _new_layer(self, variant: Variant) -> Gimp.Layer:
        extent = reduce(Rectangle.joined, (tile.place for tile in variant.tiles))
        kind = Gimp.ImageType.GRAYA_IMAGE if self._is_grey else Gimp.ImageType.RGBA_IMAGE
        layer = Gimp.Layer.new(self._image, variant.name, extent.width, extent.height, kind, 100, Gimp.LayerMode.NORMAL)
        layer.set_offsets(self._bounds.x + extent.x, self._bounds.y + extent.y)
        layer.set_composite_space(self._composite_space())
        layer.attach_parasite(Gimp.Parasite.new(FILL_MARK, Gimp.PARASITE_PERSISTENT, b"1"))
        mask = layer.create_mask(Gimp.AddMaskType.BLACK)
        layer_buffer, mask_buffer = layer.get_buffer(), mask.get_buffer()
        for tile in variant.tiles:
            place = Gegl.Rectangle.new(*tile.place.moved(-extent.x, -extent.y))
            layer_buffer.set(place, self._format(alpha=True), tile.pixels)
            mask_buffer.set(place, MASK_FORMAT, tile.mask)
        layer_buffer.flush()
        mask_buffer.flush()
        layer.add_mask(mask)
        return layer

    def _composite_space(self) -> Gimp.LayerColorSpace:
        """That of the stored numbers, so that they are not converted and rounded."""
        if "~" in self._channels:
            return Gimp.LayerColorSpace.RGB_PERCEPTUAL
        return Gimp.LayerColorSpace.RGB_NON_LINEAR if "'" in self._channels else Gimp.LayerColorSpace.RGB_LINEAR

    def _check(self) -> None:
        """GIMP stays usable during a fill."""
        still_there = self._image.is_valid() and all(map(_is_in_image, [self._top, *self._shown]))
        if not still_there or _shape(self._image) != self._shape:
            raise PlugInError("The image was closed, resized or converted, or lost a layer, so the fill was dropped.")


def _selected_layer(image: Gimp.Image, drawables: list[Gimp.Drawable]) -> Gimp.Layer:
    if image.get_floating_sel():
        raise PlugInError("Anchor the floating selection first.")
    if len(drawables) != 1:
        raise PlugInError("Select one layer.")
    (drawable,) = drawables
    layer = Gimp.Layer.from_mask(drawable) if drawable.is_layer_mask() else drawable
    if not layer.is_layer():
        raise PlugInError("A channel or the quick mask cannot be filled. Select a layer.")
    if layer.get_image() != image or not _is_in_image(layer):
        raise PlugInError("The layer is not in this image.")
    return layer


def _is_opaque(layer: Gimp.Layer) -> bool:
    """As a freshly opened photo is."""
    plain = layer.get_opacity() == 100 and layer.get_mode() == Gimp.LayerMode.NORMAL
    return plain and not (layer.has_alpha() or layer.get_mask() or layer.get_filters())


def _is_in_image(layer: Gimp.Layer) -> bool:
    """A deleted layer lives on in the undo history."""
    if not layer.is_valid():
        return False
    parent = layer.get_parent()
    return _is_in_image(parent) if parent else layer in layer.get_image().get_layers()


def _shape(image: Gimp.Image) -> tuple[int, int, Gimp.ImageBaseType, Gimp.Precision, bytes]:
    profile = bytes(image.get_effective_color_profile().get_icc_profile())
    return image.get_width(), image.get_height(), image.get_base_type(), image.get_precision(), profile


def _bounds(layer: Gimp.Layer) -> Rectangle:
    _, x, y = layer.get_offsets()
    return Rectangle(x, y, layer.get_width(), layer.get_height())


def _read(drawable: Gimp.Drawable, place: Rectangle, pixel_format: str) -> bytes:
    return drawable.get_buffer().get(Gegl.Rectangle.new(*place), 1.0, pixel_format, Gegl.AbyssPolicy.NONE)
