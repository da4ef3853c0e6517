"""TIFF. The directory is written here, so that EXIF stays whole."""

import io
from collections.abc import Sequence

import imagecodecs
import numpy as np
import tifffile

from daftgan_core.errors import InputError
from daftgan_core.formats import companions, extras
from daftgan_core.formats.codecs import tiff_colours, tiff_jpeg, tiff_pages, tiff_strips, tiff_tags
from daftgan_core.formats.codecs.tiff_colours import CIELAB, ICCLAB, YCBCR
from daftgan_core.formats.codecs.tiff_tags import COLOUR_MAP, COMPRESSION, EXTRA_SAMPLES, PHOTOMETRIC, value
from daftgan_core.formats.metadata import ifd
from daftgan_core.formats.metadata.ifd import Directory, Page, Tag
from daftgan_core.formats.samples import narrow, to_indices, widen
from daftgan_core.formats.source import Edit, Output, Source
from daftgan_core.imaging.colour import LINEAR, SRGB, ColourSpace, Model, convert_depth, from_unit, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.orientation import as_stored, upright
from daftgan_core.imaging.photo import Photo, check_size

WHITE_IS_ZERO = 0
PALETTE = 3
_MODELS: dict[int, Model] = {0: "gray", 1: "gray", 2: "rgb", 3: "rgb", 5: "cmyk", 6: "rgb", 8: "rgb", 9: "rgb"}
_LOSSY = (6, 7, 34892, 50001)


def read(data: bytes) -> Source:
    root = ifd.parse(data)
    check_size(root.numbers(256)[0], root.numbers(257)[0])
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        page = file.pages.first
        if page.photometric not in _MODELS or (page.photometric in (CIELAB, ICCLAB) and page.samplesperpixel < 3):
            raise InputError("only grey, palette, RGB, CMYK, Lab and YCbCr TIFFs are supported")
        if page.sampleformat not in (1, 3) or page.bitspersample > (32 if page.sampleformat == 3 else 16):
            raise InputError("only TIFFs of up to 16 unsigned bits, or 16- or 32-bit floats, are supported")
        check_size(page.imagewidth * page.imagedepth * -(-page.samplesperpixel // 8), page.imagelength)
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > len(data):
            raise ValueError("the TIFF data stops before its end")
    icc = tiff_colours.lab_profile() if page.photometric in (CIELAB, ICCLAB) else value(root, tiff_tags.ICC)
    space = ColourSpace(_MODELS[page.photometric], icc, 1, LINEAR if page.sampleformat == 3 else SRGB)
    samples = _samples(data, root)
    further = tiff_pages.sort(data, root, samples)
    infrared = None
    if tiff_pages.ends_in_infrared(root, samples):
        infrared, samples = samples[..., -1].copy(), np.ascontiguousarray(samples[..., :-1])
        root.set(EXTRA_SAMPLES, ifd.SHORT, *root.numbers(EXTRA_SAMPLES)[:-1])
    used = _used(root, samples.shape[2])
    pixels, palette = _to_pixels(
        samples if len(used) == samples.shape[2] else samples[..., used], root, page.bitspersample
    )
    found = [extras.LAYERS] if tiff_tags.LAYERS in root.tags else []
    if samples.shape[2] > len(used):
        found.append(extras.CHANNELS)
    if further.previews or tiff_tags.SUB_PICTURES in root.tags:
        found.append(extras.PREVIEWS)
    if tiff_pages.has_credentials(data, root):
        found.append(extras.CREDENTIALS)
    found += [f"the private tag {code}" for code in tiff_tags.described(root)[1]]
    pages = [tiff_pages.copied(data, each) for each in further.pages if tiff_pages.can_copy(each)]
    if further.infrared and infrared is None:
        infrared = convert_depth(tiff_pages.samples(data, further.infrared)[..., 0], pixels.dtype)
        pages = [Page(Directory(root.order, tiff_tags.described(further.infrared)[0]), ())]
    if infrared is not None:
        found.append(extras.INFRARED)
    metadata = tiff_tags.read_metadata(root)
    needs_strips = extras.CHANNELS in found or _is_converted(root) or _premultiplied(root, pixels)
    return Source(
        Photo(upright(pixels, metadata.orientation), space),
        "TIFF",
        _remainder(data, root, pages, needs_strips or tiff_jpeg.can_rewrite(root)),
        metadata,
        metadata.orientation,
        page.bitspersample,
        palette,
        lossless=page.compression not in _LOSSY,
        frames=1 + len(further.pages),
        extras=tuple(found),
        notices=(("its EXIF is damaged or missing, and is left out",) if root.broken else ()),
        no_data=tiff_tags.no_data(root, pixels.dtype),
        infrared=None if infrared is None else upright(infrared, metadata.orientation),
    )


def _remainder(data: bytes, root: Directory, pages: list[Page], needs_strips: bool) -> bytes:
    """What writing will need of the file, as a TIFF: how its first page is coded, and then the further `pages`.

    The first page keeps its strips only if they say more than its pixels. A page without strips is the infrared's.
    """
    if needs_strips:
        return ifd.serialise(*tiff_pages.copied(data, root), pages)
    codes = (COMPRESSION, PHOTOMETRIC, COLOUR_MAP, EXTRA_SAMPLES, 530)
    return ifd.serialise(Directory(root.order, {c: root.tags[c] for c in codes if root.numbers(c)}), (), pages)


def _further(source: Source) -> list[Directory]:
    return tiff_pages.chain(source.data, ifd.parse(source.data)) if source.format == "TIFF" else []


def _pages(source: Source) -> list[Directory]:
    """The further pages that are written back. The source in a project may have been stored without them."""
    return [page for page in _further(source) if tiff_pages.is_page(page)]


def keeps_pages(source: Source) -> bool:
    return len(_pages(source)) >= source.frames - 1


def is_lab(source: Source) -> bool:
    return ifd.parse(source.data).number(PHOTOMETRIC) in (CIELAB, ICCLAB)


def keeps_channels(source: Source, edit: Edit, canvas: Box) -> bool:
    return 256 in ifd.parse(source.data).tags and edit.placement.is_exact and edit.size(canvas) == canvas


def can_rewrite(source: Source, edit: Edit, canvas: Box) -> bool:
    return edit.quality is None and edit.keeps_frame(source, canvas) and tiff_jpeg.can_rewrite(ifd.parse(source.data))


def write(output: Output) -> bytes:
    source = output.source
    metadata = output.metadata()
    order = ifd.parse(source.data).order if source.format == "TIFF" else None  # further pages are copied in theirs
    root = tiff_tags.from_metadata(metadata, order)
    tiff_tags.move_georeference(root, output.move)
    old = ifd.parse(source.data) if output.same_kind else Directory(root.order)
    pages = [tiff_pages.exported(source.data, page, output.edit) for page in _pages(source)]
    infrared = output.infrared()
    if infrared is not None:
        output.dropped.remove(extras.INFRARED)
        if described := next((page for page in _further(source) if not all(tiff_pages.shape(page))), None):
            pages.append(_infrared_page(infrared, described, old, output.edit))
            infrared = None
    strips: Sequence[bytes | memoryview]
    if output.same_kind and can_rewrite(source, output.edit, output.photo.box):
        strips = tiff_jpeg.rewrite(source.data, old, as_stored(source.photo.pixels, source.orientation), output.stored)
        root.tags |= {code: old.tag_in(code, root.order) for code in tiff_strips.JPEG_CODING & old.tags.keys()}
    else:
        coding, strips = _code(output, old, root.order, infrared)
        root.tags |= coding.tags
    del infrared  # a large scan's would be held while the file is put together
    if icc := value(old, tiff_tags.ICC) if root.numbers(PHOTOMETRIC)[0] in (CIELAB, ICCLAB) else output.photo.space.icc:
        root.tags[tiff_tags.ICC] = Tag(ifd.UNDEFINED, icc)
    if sum(len(strip) for page in (Page(root, strips), *pages) for strip in page.strips) > 0xF000_0000:
        raise InputError("the TIFF would be larger than 4 GB")
    return ifd.serialise(root, strips, pages)


def _infrared_page(plane: np.ndarray, described: Directory, old: Directory, edit: Edit) -> Page:
    compression = old.number(COMPRESSION, tiff_strips.DEFLATE)
    page = tiff_strips.lossless(plane, 8 * plane.itemsize, compression, described.order)
    page.directory.tags |= tiff_pages.description(described, edit).tags
    page.directory.set(PHOTOMETRIC, ifd.SHORT, 1)
    page.directory.set(tiff_pages.SUBFILE, ifd.LONG, described.number(tiff_pages.SUBFILE) or tiff_pages.MASK)
    return page


def _is_subsampled(root: Directory) -> bool:
    plain = root.numbers(PHOTOMETRIC) == (YCBCR,) and (*root.numbers(COMPRESSION), 1)[0] not in _LOSSY
    return plain and root.numbers(530) != (1, 1)


def _is_converted(root: Directory) -> bool:
    """Whether its samples are Lab or YCbCr. JPEG's decoder, and libtiff for subsampled colour, give RGB themselves."""
    plain = (*root.numbers(COMPRESSION), 1)[0] not in _LOSSY and not _is_subsampled(root)
    return plain and root.numbers(PHOTOMETRIC) in ((YCBCR,), (CIELAB,), (ICCLAB,))


def _samples(data: bytes, root: Directory) -> np.ndarray:
    """Return H x W x samples, as they are stored."""
    if _is_subsampled(root):
        flips = ((*root.numbers(ifd.ORIENTATION), 1)[0] - 1) % 4 + 1  # libtiff applies those, but does not transpose
        return np.ascontiguousarray(as_stored(imagecodecs.tiff_decode(data, asrgb=True)[..., :3], flips))
    return tiff_pages.samples(data, root)


def _used(root: Directory, count: int) -> list[int]:
    """The places, among `count` samples, of the colours and then of alpha."""
    colours = {0: 1, 1: 1, PALETTE: 1, 5: 4}.get(root.numbers(PHOTOMETRIC)[0], 3)
    kinds = root.numbers(EXTRA_SAMPLES) or (2,)
    alphas = [colours + n for n, kind in enumerate(kinds) if kind and colours + n < count]
    return [*range(colours), *alphas[: root.numbers(PHOTOMETRIC) != (PALETTE,)]]


def _premultiplied(root: Directory, pixels: np.ndarray) -> bool:
    return next(filter(None, root.numbers(EXTRA_SAMPLES)), 0) == 1 and pixels.shape[2] > 1


def _to_pixels(samples: np.ndarray, root: Directory, bits: int) -> tuple[np.ndarray, np.ndarray | None]:
    if root.numbers(PHOTOMETRIC) == (PALETTE,):
        palette = np.array(root.numbers(COLOUR_MAP), np.uint16).reshape(3, -1).T
        palette = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
        return palette[samples[..., 0].astype(np.intp)], palette
    pixels = samples.astype(np.float32, copy=False) if samples.dtype.kind == "f" else widen(samples, bits)
    if _is_converted(root):
        rgb = tiff_colours.to_rgb(pixels[..., :3], root)
        return np.dstack([rgb, from_unit(to_unit(pixels[..., 3:]), rgb.dtype)]), None
    if root.numbers(PHOTOMETRIC) == (WHITE_IS_ZERO,):
        pixels[..., 0] = from_unit(1 - to_unit(pixels[..., 0]), pixels.dtype)
    if _premultiplied(root, pixels):
        alpha = to_unit(pixels[..., -1:]).astype(np.float64)
        pixels[..., :-1] = from_unit(to_unit(pixels[..., :-1]) / np.where(alpha > 0, alpha, 1), pixels.dtype)
    return pixels, None


def _from_pixels(pixels: np.ndarray, output: Output, old: Directory, bits: int) -> np.ndarray:
    """Undo `_to_pixels`."""
    if _is_converted(old):
        dtype = np.dtype(f"u{bits // 8}")
        colours = tiff_colours.from_rgb(pixels[..., :3].reshape(-1, 3), old, dtype).reshape(*pixels.shape[:2], 3)
        return np.dstack([colours, from_unit(to_unit(pixels[..., 3:]), dtype)])
    if output.photo.has_alpha and _premultiplied(old, pixels):
        alpha = to_unit(pixels[..., -1:]).astype(np.float64)
        factor = np.where(alpha > 0, alpha, 1) if pixels.dtype.kind == "f" else alpha
        pixels = np.dstack([from_unit(to_unit(pixels[..., :-1]) * factor, pixels.dtype), pixels[..., -1]])
    if old.numbers(PHOTOMETRIC) == (WHITE_IS_ZERO,):
        pixels = np.dstack([from_unit(1 - to_unit(pixels[..., 0]), pixels.dtype), pixels[..., 1:]])
    if output.same_kind and output.source.palette is not None:
        return to_indices(pixels, output.source.palette)[..., None]
    return pixels.astype(f"f{bits // 8}", copy=False) if pixels.dtype.kind == "f" else narrow(pixels, bits)


def _patched(output: Output, old: Directory, bits: int) -> np.ndarray:
    """The file's own samples, changed only where the picture was. Extra channels are smoothed over there."""
    source, changed = output.source, output.changed
    original = upright(_samples(source.data, old), source.orientation)
    samples = np.zeros((*changed.shape, original.shape[2]), np.uint8 if original.dtype == bool else original.dtype)
    placement = output.edit.placement
    inner = placement.bounds(Box.of(original)) & Box.of(changed)
    samples[inner.slices] = placement.turned(original[placement.inverse.bounds(inner).slices])
    used = _used(old, original.shape[2])
    for other in set(range(samples.shape[2])).difference(used):
        companions.smooth_over(samples[..., other : other + 1], output.hole)
    if changed.any():
        new = samples[changed]
        new[:, used] = _from_pixels(output.photo.pixels[changed][None], output, old, bits)[0]
        samples[changed] = new
    if extras.CHANNELS in output.dropped:
        output.dropped.remove(extras.CHANNELS)
    return as_stored(samples, output.orientation)


def _code(output: Output, old: Directory, order: str, infrared: np.ndarray | None) -> Page:
    """Return the tags that say how the pixels are coded, and the strips. `infrared` becomes the last channel."""
    photo = output.photo
    compression = old.number(COMPRESSION, tiff_strips.DEFLATE)
    bits = output.bits
    photometric = {"gray": 1, "rgb": 2, "cmyk": 5}[photo.space.model]
    if _is_converted(old) or old.numbers(PHOTOMETRIC) in ((WHITE_IS_ZERO,), (PALETTE,)):
        photometric = old.number(PHOTOMETRIC)
    has_samples = 256 in old.tags and bits == output.source.bits and not tiff_jpeg.can_rewrite(old)
    patched = has_samples and output.edit.placement.is_exact
    samples = _patched(output, old, bits) if patched else _from_pixels(output.stored, output, old, bits)
    if infrared is not None:
        samples = np.dstack([samples, infrared])
    if compression in _LOSSY and bits == 8 and samples.shape[2] == photo.space.channels and photometric in (1, 2):
        return tiff_strips.jpeg(samples, output.edit.quality or 95, order)

    new, strips = tiff_strips.lossless(samples, bits, compression, order, smooth=photometric != PALETTE)
    new.set(PHOTOMETRIC, ifd.SHORT, photometric)
    inherited = {PALETTE: [COLOUR_MAP], YCBCR: [*tiff_tags.YCBCR_TAGS]}.get(photometric, [])
    if patched:
        inherited.append(EXTRA_SAMPLES)
    if photo.has_alpha:
        new.set(EXTRA_SAMPLES, ifd.SHORT, 1 if _premultiplied(old, samples) else 2)
    if infrared is not None:  # even if it came marked as alpha, which it is not
        new.set(EXTRA_SAMPLES, ifd.SHORT, *new.numbers(EXTRA_SAMPLES), tiff_pages.UNSPECIFIED)
    new.tags |= {code: old.tag_in(code, order) for code in inherited if code in old.tags}
    return Page(new, strips)
