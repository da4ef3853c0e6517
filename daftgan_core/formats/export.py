"""How a result is to be written. The editor, `fill` and `batch` all go through this."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.imaging.colour import ColourSpace, convert_depth, from_unit, srgb_profile, to_unit
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo


@dataclass(frozen=True, kw_only=True)
class Export:
    """By default the file comes back as it came."""

    strip_metadata: bool = False
    strip_private: bool = False
    """Leave out where the photo was taken and the camera's serial numbers. The copyright and the rest stay."""
    quality: int | None = None
    """From 1 to 100: compress a lossy format afresh."""
    long_side: int | None = None
    """A larger picture is reduced to this."""
    srgb: bool = False
    depth: int | None = None
    """8 or 16 bits."""
    ppi: int | None = None

    @property
    def choices(self) -> dict[str, Any]:
        """These fields alone, of any class that has them."""
        return {field.name: getattr(self, field.name) for field in fields(Export)}

    def kept(self, metadata: Metadata) -> Metadata:
        """With the chosen resolution, and without what is private if that is asked."""
        if self.strip_private:
            metadata = metadata.without_private()
        return metadata.with_resolution(self.ppi) if self.ppi else metadata

    @property
    def keeps_unknown(self) -> bool:
        """Whether to keep makers' own data, in which a place or a serial number cannot be found."""
        return not (self.strip_metadata or self.strip_private)

    def size(self, canvas: Box) -> Box:
        return Box(0, 0, *canvas.shape_at(min(1, (self.long_side or np.inf) / max(canvas.shape))))

    def space(self, space: ColourSpace) -> ColourSpace:
        """A picture that names no space is taken to be sRGB already."""
        return ColourSpace(icc=srgb_profile()) if self.srgb and space != ColourSpace() else space

    def dtype(self, dtype: np.dtype, space: ColourSpace) -> np.dtype:
        converted = dtype.kind == "f" and self.space(space) != space
        return np.dtype(f"u{self.depth // 8}") if self.depth else np.dtype(np.uint16) if converted else dtype

    def applied(self, photo: Photo, size: Box | None = None) -> Photo:
        """With the chosen space and depth, and at `size` if that is given."""
        if size and size != photo.box:
            photo = Photo(_reduced(photo, size), photo.space)
        space = self.space(photo.space)
        dtype = self.dtype(photo.pixels.dtype, photo.space)
        if space != photo.space:
            return Photo(photo.converted(ColourSpace(), dtype).pixels, space)
        if photo.space.needs_code_points and photo.pixels.dtype.kind == "f" and self.depth:  # linear light would band
            return photo.converted(ColourSpace(space.model), dtype)
        return photo if dtype == photo.pixels.dtype else Photo(convert_depth(photo.pixels, dtype), space)


def _reduced(photo: Photo, size: Box) -> np.ndarray:
    if not photo.has_alpha:
        return resize(np.ascontiguousarray(photo.pixels), size.shape)
    values = np.nan_to_num(to_unit(photo.pixels))
    values[..., :-1] *= values[..., -1:]  # or hidden colours would bleed in
    values = resize(values, size.shape)
    values[..., :-1] /= np.maximum(values[..., -1:], 1e-6)
    return from_unit(values, photo.pixels.dtype)
