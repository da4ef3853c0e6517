"""For the formats that Pillow codes whole."""

import numpy as np
from PIL import Image

from daftgan_core.formats.samples import to_indices
from daftgan_core.formats.source import Output
from daftgan_core.imaging.photo import Photo


def expanded(image: Image.Image) -> Image.Image:
    """Return it with colours in place of a palette's indices or of single bits."""
    if image.mode == "P" or (image.mode == "L" and image.has_transparency_data):
        return image.convert("RGBA" if image.has_transparency_data else "RGB")
    return image.convert("L") if image.mode == "1" else image


def palette_of(image: Image.Image) -> np.ndarray:
    """The colours of an indexed image, with the channels that `expanded` gives."""
    strip = image.resize((256, 1))
    strip.frombytes(bytes(range(256)))
    return np.asarray(expanded(strip))[0, : len(image.getpalette() or ()) // 3]


def from_image(image: Image.Image) -> tuple[Photo, np.ndarray | None]:
    return Photo.from_array(np.asarray(expanded(image))), palette_of(image) if image.mode == "P" else None


def to_image(output: Output) -> Image.Image:
    pixels, palette = output.stored, output.source.palette
    if palette is None or not output.same_kind:
        return Image.fromarray(np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels))
    image = Image.fromarray(to_indices(pixels, palette))
    image.putpalette(palette[:, :3].tobytes())
    if palette.shape[1] == 4:
        clear = np.flatnonzero(palette[:, 3] < 255)
        image.info["transparency"] = int(clear[0]) if len(clear) == 1 else palette[:, 3].tobytes()
    return image
