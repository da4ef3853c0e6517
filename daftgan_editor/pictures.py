"""Between the document's pixels and Qt's images."""

from functools import lru_cache

import cv2
import numpy as np
from PySide6.QtGui import QColorSpace, QColorTransform, QIcon, QImage, QPixmap, QSurfaceFormat

from daftgan_core.imaging.colour import ColourSpace, convert_depth
from daftgan_core.imaging.photo import Photo

_FORMATS = {1: QImage.Format.Format_RGBA8888, 2: QImage.Format.Format_RGBA64}
_SRGB = QColorSpace.NamedColorSpace.SRgb


def draw_in_srgb() -> None:
    """Call it before any window exists. macOS would take the pixels to be in the screen's own, wider space."""
    surface = QSurfaceFormat.defaultFormat()
    surface.setColorSpace(QColorSpace(_SRGB))
    QSurfaceFormat.setDefaultFormat(surface)


def to_display(photo: Photo) -> QImage:
    """Return the photo in sRGB, in a format that Qt draws quickly."""
    space = photo.space
    transform = _transform(space.icc) if space.icc and space.model == "rgb" and photo.pixels.dtype.kind != "f" else None
    if transform is None and (space.icc or space.needs_code_points or space.model != "rgb"):
        photo = photo.converted(ColourSpace(), np.uint8)
    pixels = convert_depth(photo.pixels, np.uint8) if photo.pixels.dtype.kind == "f" else photo.pixels
    pixels = np.ascontiguousarray(pixels) if photo.has_alpha else cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], _FORMATS[pixels.itemsize])
    if transform is not None:
        image = image.colorTransformed(transform)
    return image.convertToFormat(
        QImage.Format.Format_ARGB32_Premultiplied if photo.has_alpha else QImage.Format.Format_RGB32
    )


def to_pixmap(srgb: np.ndarray) -> QPixmap:
    return QPixmap.fromImage(to_display(Photo(srgb)))


def from_image(image: QImage) -> Photo:
    """A pasted or dropped image, in sRGB."""
    if image.colorSpace().isValid():
        image = image.convertedToColorSpace(_SRGB)
    rgba = image.convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(rgba.constBits(), np.uint8).reshape(rgba.height(), rgba.width(), 4)
    return Photo(pixels[..., : 4 if pixels[..., 3].min() < 255 else 3].copy())


@lru_cache(4)
def _transform(icc: bytes) -> QColorTransform | None:
    """Qt keeps a prepared transform, where the core would prepare one for every tile."""
    space = QColorSpace.fromIccProfile(icc)
    usable = space.isValid() and space.colorModel() == QColorSpace.ColorModel.Rgb
    return space.transformationToColorSpace(QColorSpace(_SRGB)) if usable else None


def untinted_icon(picture: QPixmap) -> QIcon:
    """Qt would tint it while it is selected, which is when its colours are being judged."""
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)
    return icon
