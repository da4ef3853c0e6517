import io
import os
import struct
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from daftgan_core import InputError
from daftgan_core.formats.capabilities import FORMATS, losses
from daftgan_core.formats.photos import plain_source, read_photo, write_photo
from daftgan_core.formats.source import Edit
from daftgan_core.imaging.colour import LINEAR, PQ, ColourSpace, srgb_profile, to_unit
from daftgan_core.imaging.photo import Photo
from tests.helpers import exiftool, needs_exiftool, save, save_dng, scene, tags

SUFFIXES = [kind.suffixes[0] for kind in FORMATS.values()]


def edit(path, out, where=np.s_[20:30, 40:50]):
    """Swap in pixels from elsewhere in the picture, and write it."""
    source = read_photo(path)
    pixels = source.photo.pixels.copy()
    pixels[where] = pixels[::-1, ::-1][where]
    write_photo(out, Photo(pixels, source.photo.space), source)
    return pixels


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize(
    ("model", "channels"), [("gray", 1), ("gray", 2), ("rgb", 3), ("rgb", 4), ("cmyk", 4), ("cmyk", 5)]
)
def test_a_photo_is_kept_exactly_unless_a_loss_is_announced(tmp_path, suffix, dtype, model, channels):
    photo = Photo(scene(33, 47, channels, dtype), ColourSpace(model, transfer=LINEAR if dtype == np.float32 else 13))
    write_photo(path := tmp_path / f"out{suffix}", photo, source := plain_source(photo))
    back = read_photo(path)
    flattened_inks = model == "cmyk" and photo.has_alpha and back.format == "JPEG"  # inks do not thin as light does
    difference = np.abs(back.photo.preview(64).astype(int) - photo.preview(64)).mean()
    assert difference < (15 if flattened_inks else 3) or (suffix == ".gif" and photo.has_alpha)
    if back.format != "JPEG":
        exact = back.photo.pixels.dtype == dtype and np.array_equal(back.photo.pixels, photo.pixels)
        assert exact == (losses(photo, source, back.format) == [])


TIFFS = {
    "big-endian tiles": {"data": scene(dtype=np.uint16), "byteorder": ">", "tile": (32, 32), "compression": "lzw"},
    "planes": {"data": scene().transpose(2, 0, 1), "photometric": "rgb", "planarconfig": "separate"},
    "bigtiff": {"data": scene(), "bigtiff": True, "compression": "zstd"},
    "half floats": {"data": scene(dtype=np.float32).astype(np.float16) * 9, "photometric": "rgb"},
    "white is zero": {"data": scene()[..., 0], "photometric": "miniswhite"},
    "1 bit": {"data": scene()[..., 0] > 115},
    "12 bits": {"data": scene(dtype=np.uint16)[..., 0] >> 4, "bitspersample": 12},
    "palette": {
        "data": scene()[..., 0],
        "colormap": (np.arange(256) * np.array([[1], [3], [7]]) % 256 * 257).astype(np.uint16),
    },
    "premultiplied": {
        "data": np.sort(scene(channels=4, dtype=np.uint16), 2),
        "photometric": "rgb",
        "extrasamples": [1],
    },
}


@pytest.mark.parametrize("kind", TIFFS)
def test_a_tiffs_stored_samples_are_kept(tmp_path, kind):
    tifffile.imwrite(path := tmp_path / "in.tif", **TIFFS[kind])
    edit(path, out := tmp_path / "out.tif")
    expected = tifffile.imread(path).transpose(1, 2, 0) if kind == "planes" else tifffile.imread(path)
    expected[20:30, 40:50] = expected[::-1, ::-1][20:30, 40:50]
    assert np.array_equal(tifffile.imread(out), expected)
    with tifffile.TiffFile(path) as old, tifffile.TiffFile(out) as new:
        for name in ("photometric", "bitspersample", "extrasamples", "sampleformat"):
            assert getattr(new.pages[0], name) == getattr(old.pages[0], name)


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.png", "P", {"bits": 4, "transparency": 2}),
        ("a.png", "1", {}),
        ("a.png", "RGB", {"transparency": tuple(scene()[70, 80].tolist())}),
        ("a.bmp", "P", {}),
        ("a.bmp", "1", {}),
        ("a.bmp", "L", {}),
        ("a.webp", "RGB", {"lossless": True}),
    ],
)
def test_the_mode_is_kept(tmp_path, name, mode, options):
    image = Image.fromarray(scene())
    (image.quantize(16) if mode == "P" else image.convert(mode)).save(path := tmp_path / name, **options)
    edit(path, out := tmp_path / f"out{path.suffix}")
    expected = np.array(Image.open(path).convert("RGBA"))
    expected[20:30, 40:50] = expected[::-1, ::-1][20:30, 40:50]
    assert Image.open(out).mode == mode and np.array_equal(Image.open(out).convert("RGBA"), expected)


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {"subsampling": 0}),
        ("RGB", {"subsampling": 1}),
        ("RGB", {"subsampling": 2, "progressive": True}),
        ("RGB", {"keep_rgb": True}),
        ("RGB", {"restart_marker_rows": 1}),
        ("L", {}),
        ("CMYK", {}),
    ],
)
def test_a_jpeg_edited_again_and_again_changes_only_in_its_touched_blocks(tmp_path, mode, options):
    Image.fromarray(scene(101, 131)).convert(mode).save(first := tmp_path / "first.jpg", quality=90, **options)
    untouched, path = np.ones((101, 131), bool), first
    untouched[15:33, 31:65] = untouched[79:, 111:] = False
    for n in range(4):
        where = np.s_[20:30, 40:50] if n % 2 else np.s_[90:, 120:]
        wanted, path = edit(path, out := tmp_path / f"{n}.jpg", where), out
        assert np.abs(read_photo(out).photo.pixels.astype(int) - wanted)[where].mean() < 4.5
    old, new = Image.open(first), Image.open(path)
    assert np.array_equal(np.asarray(old)[untouched], np.asarray(new)[untouched])
    assert (new.quantization, new.layer, new.info.get("progressive")) == (
        old.quantization,
        old.layer,
        old.info.get("progressive"),
    )


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("before", "after"),
    [(".jpg", ".jpg"), (".jpg", ".bmp"), (".jpg", ".avif"), (".png", ".png"), (".webp", ".tif"), (".tif", ".tif")],
)
def test_the_output_shows_upright_in_another_viewer(tmp_path, orientation, before, after):
    exif = Image.Exif()
    exif[274] = orientation
    path = (
        save(tmp_path / f"in{before}", scene(60, 80), exif=exif, quality=95)
        if before != ".tif"
        else save(tmp_path / "in.tif", scene(60, 80), exif=exif)
    )
    wanted = edit(path, out := tmp_path / f"out{after}")
    with out.open("rb") as file:
        assert np.abs(np.asarray(ImageOps.exif_transpose(Image.open(file)), int) - wanted).mean() < 2.5


@needs_exiftool
@pytest.mark.parametrize("before", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("after", [suffix for suffix in SUFFIXES if suffix != ".tga"])  # exiftool does not read TGA
def test_metadata_crosses_formats_or_its_loss_is_announced(tmp_path, before, after):
    path = save(tmp_path / f"in{before}", scene(), icc_profile=srgb_profile(), dpi=(300, 300))
    facts = {"ExifIFD:LensModel": "Lens", "GPS:GPSAltitude": 12, "XMP-dc:Title": "Été <1>", "IPTC:City": "Oslo"}
    exiftool("-overwrite_original", *(f"-{name}={value}" for name, value in facts.items()), path)
    edit(path, out := tmp_path / f"out{after}")
    source, result, found = read_photo(path), read_photo(out), tags(out)
    said = " ".join(losses(source.photo, source, result.format))
    for (name, value), kind in zip(facts.items(), ("EXIF", "EXIF", "XMP", "IPTC"), strict=True):
        assert (found.get(name) == value) != (kind in said)
    assert (result.photo.space.icc == srgb_profile()) != ("colour space" in said)
    assert after not in (".jpg", ".png", ".tif", ".bmp") or Image.open(out).info["dpi"] == pytest.approx(
        (300, 300), abs=0.1
    )
    write_photo(out, source.photo, source, Edit(strip_metadata=True))
    assert not tags(out).keys() & facts.keys() and read_photo(out).photo.space == result.photo.space


def test_hdr_avif_keeps_its_depth_and_code_points(tmp_path):
    coded = imagecodecs.avif_encode(
        scene(dtype=np.uint16) >> 6, 90, speed=10, bitspersample=10, primaries=9, transfer=PQ, matrix=9
    )
    (path := tmp_path / "in.avif").write_bytes(coded)
    for suffix, bits in ((".avif", 10), (".png", 16)):
        wanted, result = edit(path, out := tmp_path / f"out{suffix}"), read_photo(out)
        assert (result.bits, result.photo.space) == (bits, ColourSpace("rgb", None, 9, PQ))
        assert np.abs(to_unit(result.photo.pixels) - to_unit(wanted)).mean() < 0.005


def test_a_raw_file_is_developed_to_16_bits_upright(tmp_path):
    pytest.importorskip("rawpy")
    path = save_dng(tmp_path / "in.DNG", scene(dtype=np.uint16)[..., 0], (274, 3, 1, 6), (271, 2, 0, "Maker"))
    edit(path, out := tmp_path / "out.tif")
    with tifffile.TiffFile(out) as file:
        page = file.pages[0]
        assert (page.shape, page.dtype, page.tags[271].value, page.tags[274].value) == (
            (128, 96, 3),
            np.uint16,
            "Maker",
            1,
        )


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("share", [0.02, 0.5, 0.95])
def test_a_truncated_file_is_refused(tmp_path, suffix, share):
    write_photo(path := tmp_path / f"cut{suffix}", photo := Photo.from_array(scene()), plain_source(photo))
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    with pytest.raises(InputError, match=f"cut{suffix}: "):
        read_photo(path)


def test_a_jpeg_is_judged_by_its_blocks_and_not_by_its_end_marker(tmp_path):
    data = save(path := tmp_path / "a.jpg", scene()).read_bytes()
    whole = read_photo(path).photo.pixels
    path.write_bytes(data[:-2])
    assert np.array_equal(read_photo(path).photo.pixels, whole)
    path.write_bytes(data[: len(data) * 3 // 4] + data[-2:])
    with pytest.raises(InputError, match="cut short"):
        read_photo(path)
    assert (read_photo(save(path, np.full((40, 40), 128, np.uint8))).photo.pixels == 128).all()


def claiming(suffix, side):
    """A small file whose header says that it is `side` pixels square."""
    if suffix == ".jxl":
        return b"\xff\x0a" + (3 << 1 | side - 1 << 3 | 1 << 33 | 1 << 36).to_bytes(64, "little")
    Image.fromarray(scene(77, 77)).save(out := io.BytesIO(), Image.registered_extensions()[suffix], lossless=True)
    data = out.getvalue()
    if suffix == ".webp":
        return data[:21] + ((side - 1) | (side - 1) << 14).to_bytes(4, "little") + data[25:]
    layout = {".jpg": ">HH", ".png": ">II", ".avif": ">II", ".bmp": "<II", ".tif": "<I"}.get(suffix, "<HH")
    if suffix == ".jp2":
        return data.replace(struct.pack(">II", 77, 77), struct.pack(">II", side, side))
    count = len(layout) - 1
    data = data.replace(struct.pack(layout, *[77] * count), struct.pack(layout, *[side] * count), 2 // count)
    return data[:29] + zlib.crc32(data[12:29]).to_bytes(4) + data[33:] if suffix == ".png" else data


@pytest.mark.skipif(sys.platform != "linux", reason="uses an address-space limit")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_past_the_limit_is_refused_from_its_header_within_2_gb(tmp_path, suffix):
    import resource

    (path := tmp_path / f"huge{suffix}").write_bytes(claiming(suffix, 16_000))
    if suffix not in (".webp", ".avif", ".jxl", ".jp2"):
        os.truncate(path, 3 << 30)
    command = [sys.executable, "-m", "daftgan_core.cli.main", "fill", path, "--mask", path, "-o", tmp_path / "out.png"]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30,) * 2),
    )
    assert done.returncode == 1 and "16000 x 16000 pixels is past the limit of 250 megapixels" in done.stderr
