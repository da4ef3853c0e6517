"""GIF."""

import io

import numpy as np
from PIL import Image
from PIL.GifImagePlugin import GifImageFile

from daftgan_core.formats import extras
from daftgan_core.formats.codecs.pillow import from_image, to_image
from daftgan_core.formats.source import Output, Source
from daftgan_core.imaging.photo import check_size


def read(data: bytes) -> Source:
    check_size(int.from_bytes(data[6:8], "little"), int.from_bytes(data[8:10], "little"))
    photo, palette = from_image(image := GifImageFile(io.BytesIO(data)))
    found = (extras.CREDENTIALS,) if b"!\xff\x0bC2PA_GIF" in data else ()
    return Source(photo, "GIF", image.info.get("comment", b""), palette=palette, frames=image.n_frames, extras=found)


def write(output: Output) -> bytes:
    image = to_image(output)
    if image.mode == "LA" or image.mode == "RGBA":  # it has one transparent colour, and no other
        pixels = np.array(image.convert("RGBA"))
        pixels[pixels[..., 3] < 128], pixels[pixels[..., 3] >= 128, 3] = 0, 255
        image = Image.fromarray(pixels)
    comment = output.source.data if output.same_kind and not output.edit.strip_metadata else b""
    image.save(out := io.BytesIO(), "GIF", optimize=False, interlace=False, comment=comment)
    return out.getvalue()
