"""TGA."""

import io

from PIL.TgaImagePlugin import TgaImageFile

from daftgan_core.formats.codecs.pillow import from_image, to_image
from daftgan_core.formats.source import Output, Source
from daftgan_core.imaging.photo import check_size

RUN_LENGTHS = 8
HEADER = 18


def read(data: bytes) -> Source:
    image = TgaImageFile(io.BytesIO(data))
    check_size(*image.size)
    photo, palette = from_image(image)
    return Source(photo, "TGA", data[: HEADER + data[0]], palette=palette)


def write(output: Output) -> bytes:
    header = output.source.data if output.same_kind else b""
    image = to_image(output)
    if image.mode == "P" and image.has_transparency_data:
        image = image.convert("RGBA")
    label = b"" if output.edit.strip_metadata else header[HEADER:]
    image.save(out := io.BytesIO(), "TGA", rle=not header or bool(header[2] & RUN_LENGTHS), id_section=label)
    return out.getvalue()
