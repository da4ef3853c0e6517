"""What each format can hold, and what becomes of a photo that is more than that."""

import struct
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.formats import extras
from daftgan_core.formats.metadata import ifd, photoshop
from daftgan_core.formats.source import Edit, Source
from daftgan_core.imaging.colour import LINEAR, ColourSpace, convert_depth, from_unit, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo, check_size


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    bits: int
    models: tuple[str, ...]
    longest_side: int
    alpha: bool = True
    code_points: bool = False
    """Can name a colour space, such as HDR's, without a profile."""
    profile: bool = True
    metadata: tuple[str, ...] = ("EXIF", "XMP", "IPTC")
    lossy: bool = False
    """It can be, and then an edit compresses all of it again."""


FORMATS = {
    "JPEG": Format((".jpg", ".jpeg", ".jpe", ".jfif"), 8, ("gray", "rgb", "cmyk"), 65_500, alpha=False),
    "PNG": Format((".png",), 16, ("gray", "rgb"), 1_000_000, code_points=True),
    "TIFF": Format((".tif", ".tiff"), 32, ("gray", "rgb", "cmyk"), 2**31),
    "WebP": Format((".webp",), 8, ("rgb",), 16_383, metadata=("EXIF", "XMP"), lossy=True),
    "AVIF": Format((".avif",), 12, ("gray", "rgb"), 32_768, code_points=True, metadata=("EXIF", "XMP"), lossy=True),
    "BMP": Format((".bmp",), 8, ("gray", "rgb"), 2**31, metadata=()),
    "JPEG XL": Format((".jxl",), 16, ("gray", "rgb"), 2**30, profile=False, metadata=("EXIF", "XMP"), lossy=True),
    "JPEG 2000": Format((".jp2",), 16, ("gray", "rgb"), 2**31, metadata=("EXIF", "XMP"), lossy=True),
    "GIF": Format((".gif",), 8, ("gray", "rgb"), 65_535, profile=False, metadata=()),
    "TGA": Format((".tga",), 8, ("gray", "rgb"), 65_535, profile=False, metadata=()),
}
HEIC_SUFFIXES = (".heic", ".heif", ".hif")
RAW_SUFFIXES = tuple(
    f".{s}" for s in "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw".split()
)
WRITABLE_SUFFIXES = tuple(suffix for kind in FORMATS.values() for suffix in kind.suffixes)
READ_ONLY_SUFFIXES = (*HEIC_SUFFIXES, *RAW_SUFFIXES, ".psd", ".psb", ".j2k", ".jpf", ".jpx")
READABLE_SUFFIXES = (*WRITABLE_SUFFIXES, *READ_ONLY_SUFFIXES)
CHOICES = ", ".join(kind.suffixes[0] for kind in FORMATS.values())


def default_suffix(suffix: str) -> str:
    """The extension for the result of a file with `suffix`: the same, or TIFF's, which holds any depth."""
    return suffix if suffix.lower() in WRITABLE_SUFFIXES else ".tif"


def format_for(path: Path, source: Source | None = None) -> str:
    """The format that `path` asks for. Keeping the source's own extension, even a wrong one, keeps its format."""
    suffix = path.suffix.lower()
    if source and source.format in FORMATS and suffix == source.suffix and suffix not in READ_ONLY_SUFFIXES:
        return source.format
    for name, kind in FORMATS.items():
        if suffix in kind.suffixes:
            return name
    raise InputError(f"{path}: cannot write this format; end the name in one of {CHOICES}")


def losses(photo: Photo, source: Source, name: str, edit: Edit | None = None, canvas: Box | None = None) -> list[str]:
    """Say what writing an edit of `source` as format `name` would lose. `photo` is the `canvas`, or a sample of it."""
    edit = edit or Edit()
    canvas = canvas or photo.box
    # Between lossy formats, or with a quality or a size given, that is what was asked for.
    asked = edit.quality is not None or edit.size(canvas) != canvas or not source.format
    again = not asked and (source.lossless or name == source.format) and recompresses(source, name, edit, canvas)
    return beyond_format(photo, source, name, edit) + (
        [f"the whole {name} is compressed again: every pixel changes slightly"] if again else []
    )


def beyond_format(photo: Photo, source: Source, name: str, edit: Edit) -> list[str]:
    """Say what format `name` cannot hold."""
    kind = FORMATS[name]
    lost = []
    if edit.depth or edit.srgb:
        photo = edit.applied(Photo(photo.pixels[:: 1 + len(photo.pixels) // 256], photo.space))
    bits = edit.depth or (source.bits if photo.pixels.dtype == source.photo.pixels.dtype else 8 * photo.pixels.itemsize)
    if photo.has_alpha and not kind.alpha and to_unit(photo.pixels[..., -1].min()) < 1:
        lost.append(f"{name} has no transparency: transparent areas become white")
    if photo.pixels.dtype.kind == "f" and kind.bits < 32:
        lost.append(f"{name} holds {kind.bits} bits, not floats: values above white are clipped")
    elif bits > kind.bits:
        lost.append(f"{name} holds {kind.bits} bits a channel, not {bits}")
    if _target_space(photo, kind) != photo.space:
        lost.append(f"{name} cannot hold this colour space: the colours are converted to sRGB")
    if source.frames > 1 and not (name == source.format == "TIFF" and codec(name).keeps_pages(source)):
        lost.append("only the first of its pages or frames is kept")
    if name == "GIF" and source.format != name and (photo.space.model != "gray" or photo.has_alpha):
        lost.append("GIF holds 256 colours, and no partial transparency")
    if edit.ppi and name in ("GIF", "TGA"):
        lost.append(f"{name} cannot state a resolution")
    present = {"EXIF": _has_exif(source), "XMP": source.metadata.xmp, "IPTC": photoshop.iptc(source.metadata.photoshop)}
    if not edit.strip_metadata and (missing := [k for k, value in present.items() if value and k not in kind.metadata]):
        lost.append(f"{name} cannot hold {' or '.join(missing)}")
    return lost


def recompresses(source: Source, name: str, edit: Edit, canvas: Box) -> bool:
    """Whether pixels that the edit left alone would change, through lossy compression."""
    if name in ("JPEG", "TIFF") and name == source.format:
        return not source.lossless and (_converts(source, edit) or not codec(name).can_rewrite(source, edit, canvas))
    return name == "JPEG" or (FORMATS[name].lossy and not (source.lossless and edit.quality is None))


def left_out(source: Source, name: str, edit: Edit, canvas: Box) -> list[str]:
    """The source's extras that would not be written."""
    kept = [extras.INFRARED] if name == "TIFF" else []
    if name == source.format == "JPEG" and not edit.strip_metadata:
        kept.append(extras.GAIN_MAP)
    elif name == source.format == "TIFF" and not _converts(source, edit):
        kept += [extras.CHANNELS] if codec(name).keeps_channels(source, edit, canvas) else []
    return [extra for extra in source.extras if extra not in kept]


def pixel_choices(source: Source, name: str, edit: Edit) -> Edit:
    """What to do to the pixels before the codec has them. Lab gets its depth only as it is converted back."""
    is_lab = name == source.format == "TIFF" and codec(name).is_lab(source)
    return replace(edit, depth=None) if edit.depth and is_lab and not edit.srgb else edit


def _converts(source: Source, edit: Edit) -> bool:
    space, dtype = source.photo.space, source.photo.pixels.dtype
    deeper = source.format == "JPEG" and edit.depth == 16  # which it cannot be
    other_depth = edit.depth is not None and (edit.depth != source.bits or dtype.kind == "f")
    return edit.space(space) != space or (other_depth and not deeper)


def codec(name: str) -> ModuleType:
    """Each loads its own libraries, so is imported only when it is needed."""
    return import_module(f"daftgan_core.formats.codecs.{name.lower().replace(' ', '')}")


def check_holds(canvas: Box, name: str) -> None:
    check_size(canvas.width, canvas.height)
    if max(canvas.shape) > FORMATS[name].longest_side:
        raise InputError(f"{name} cannot be more than {FORMATS[name].longest_side} pixels on a side")


def fit(photo: Photo, name: str) -> Photo:
    """Return `photo` reduced to what format `name` can hold."""
    kind = FORMATS[name]
    dtype = photo.pixels.dtype
    check_holds(photo.box, name)
    if 8 * dtype.itemsize > kind.bits:
        dtype = np.dtype(np.uint8 if kind.bits == 8 else np.uint16)
    if (space := _target_space(photo, kind)) != photo.space:
        photo = photo.converted(space, dtype)
    pixels = convert_depth(photo.pixels, dtype)
    if photo.has_alpha and not kind.alpha:
        white = float(space.model != "cmyk")
        alpha = to_unit(pixels[..., -1:])
        pixels = from_unit(white + (to_unit(pixels[..., :-1]) - white) * alpha, dtype)
    return Photo(pixels, space)


def _target_space(photo: Photo, kind: Format) -> ColourSpace:
    space = photo.space
    floating = photo.pixels.dtype.kind == "f"
    # A float TIFF is taken to be linear, and linear light bands in integers.
    named = (kind.bits == 32 and space.transfer == LINEAR) if floating else kind.code_points
    grey_bitmap = kind is FORMATS["BMP"] and space.model == "gray" and photo.has_alpha  # its alpha needs RGB
    if grey_bitmap:
        return ColourSpace()
    if space.model in kind.models and (named or not space.needs_code_points) and (kind.profile or not space.icc):
        return space
    return ColourSpace(space.model if space.model in kind.models else "rgb")


def _has_exif(source: Source) -> bool:
    """More than the tags that any TIFF has."""
    with suppress(ValueError, struct.error):
        root = ifd.parse(source.metadata.exif or b"")
        return bool(root.children or root.tags.keys() - {274, 282, 283, 296, 305})
    return False
