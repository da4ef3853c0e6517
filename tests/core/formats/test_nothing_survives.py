"""A magenta marker is painted into a photo and into every preview it can carry, removed, and looked for."""

import base64
import io
import re
import struct
from contextlib import suppress

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from daftgan_core.formats.codecs import jpeg_metadata
from daftgan_core.formats.metadata import ifd, photoshop, segments
from daftgan_core.formats.metadata.segments import Segment
from daftgan_core.formats.photos import read_photo
from tests.helpers import disc, exiftool, needs_exiftool, save, scene, tags

pytestmark = needs_exiftool
SPOT, HOLE = disc((192, 256), radius=30), disc((192, 256), radius=36)
MARKED = np.where(SPOT[..., None], (255, 0, 255), scene(192, 256)).astype(np.uint8)
VIDEO = b"\0\0\0\x18ftypmp42 frames with the marker"
GOOGLE = "http://ns.google.com/photos/1.0"


def jpeg(pixels, **options):
    Image.fromarray(pixels).save(out := io.BytesIO(), "JPEG", quality=90, **options)
    return out.getvalue()


PREVIEW = jpeg(MARKED[::2, ::2])
TEXT = base64.b64encode(PREVIEW).decode()


def packet(attributes="", body=""):
    spaces = {
        "xmp": "http://ns.adobe.com/xap/1.0/",
        "xmpGImg": "http://ns.adobe.com/xap/1.0/g/img/",
        "xmpNote": "http://ns.adobe.com/xmp/note/",
        "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
        **{
            name: f"{GOOGLE}/{path}/"
            for name, path in (
                ("GImage", "image"),
                ("GCamera", "camera"),
                ("Container", "container"),
                ("Item", "container/item"),
            )
        },
    }
    declared = " ".join(f'xmlns:{name}="{uri}"' for name, uri in spaces.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {declared} {attributes}>{body}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


THUMBNAILS = '<xmp:Thumbnails><rdf:Alt><rdf:li rdf:parseType="Resource">'
THUMBNAILS += f"<xmpGImg:image>{TEXT}</xmpGImg:image></rdf:li></rdf:Alt></xmp:Thumbnails>"
XMP = packet('xmp:Rating="4"', THUMBNAILS)
RESOURCES = photoshop.pack([(0x040C, b"\0\0", bytes(28) + PREVIEW), (0x0409, b"\0\0", bytes(28) + PREVIEW)])


def exif_with_previews(tmp_path):
    root = ifd.Directory("<", {271: ifd.Tag(2, b"Maker\0")})
    root.children[ifd.EXIF] = ifd.Directory("<", {ifd.MAKER_NOTE: ifd.Tag(7, b"settings" + PREVIEW + b"more settings")})
    (tmp_path / "thumb.jpg").write_bytes(PREVIEW)
    (carrier := tmp_path / "carrier.jpg").write_bytes(jpeg(MARKED, exif=b"Exif\0\0" + ifd.serialise(root)))
    exiftool("-m", "-overwrite_original", f"-ThumbnailImage<={tmp_path / 'thumb.jpg'}", carrier)
    return Image.open(carrier).info["exif"]


def markers_in(path):
    """Count the pictures with the marker: the main one, and any JPEG in the bytes, in base64 or that exiftool finds."""
    data = path.read_bytes() + exiftool("-a", "-b", "-preview:all", path)
    for text in re.findall(rb"/9j/[A-Za-z0-9+/=]+", data):
        data += base64.b64decode(text[: len(text) // 4 * 4])
    pictures = [read_photo(path).photo.pixels[..., :3]]
    for found in re.finditer(rb"\xff\xd8\xff", data):
        with suppress(OSError):
            pictures.append(np.asarray(Image.open(io.BytesIO(data[found.start() :])).convert("RGB")))
    return sum(((p[..., 0] > 200) & (p[..., 1] < 60) & (p[..., 2] > 200)).any() for p in pictures)


def loaded_file(tmp_path, suffix):
    path, exif = tmp_path / f"in{suffix}", exif_with_previews(tmp_path)
    if suffix == ".jpg":
        main, guid = (
            packet(f'xmp:Rating="4" GCamera:MotionPhoto="1" xmpNote:HasExtendedXMP="{"A" * 32}"', THUMBNAILS),
            b"A" * 32,
        )
        extension = packet(f'GImage:Data="{TEXT}" xmp:Label="kept"')
        Image.fromarray(MARKED).save(
            out := io.BytesIO(), "MPO", save_all=True, append_images=[Image.fromarray(MARKED)], exif=exif, quality=90
        )
        parts, end = segments.split(out.getvalue())
        extra = [
            Segment(0xE0, b"JFXX\0\x10" + PREVIEW),
            Segment(0xE1, jpeg_metadata.XMP + main),
            Segment(0xE1, jpeg_metadata.EXTENSION + guid + struct.pack(">II", len(extension), 0) + extension),
            Segment(0xE5, b"vendor\0" + PREVIEW),
            Segment(0xED, jpeg_metadata.PHOTOSHOP + RESOURCES),
        ]
        path.write_bytes(segments.join([*parts[:2], *extra, *parts[2:]]) + out.getvalue()[end:] + VIDEO)
    elif suffix == ".tif":
        with tifffile.TiffWriter(path) as file:
            layers = b"Adobe Photoshop Document Data Block\0" + PREVIEW
            file.write(
                MARKED,
                extratags=[
                    (code, 1, len(data), data) for code, data in ((700, XMP), (34377, RESOURCES), (37724, layers))
                ],
            )
            file.write(MARKED[::2, ::2], subfiletype=1, compression="jpeg")
    elif suffix == ".png":
        info = PngImagePlugin.PngInfo()
        info.add_itxt("XML:com.adobe.xmp", XMP.decode())
        info.add_text("Raw profile type exif", f"\nexif\n{len(exif)}\n{exif.hex()}\n", zip=True)
        info.add(b"prVW", PREVIEW)
        save(path, MARKED, pnginfo=info)
    else:
        save(path, MARKED, exif=exif, xmp=XMP, quality=90)
    return path


@pytest.mark.parametrize(
    ("before", "after"),
    [(s, s) for s in (".jpg", ".png", ".tif", ".webp", ".avif")] + [(".jpg", ".tif"), (".tif", ".jpg")],
)
def test_the_marker_is_nowhere_in_the_output(daftgan, tmp_path, before, after):
    path, out = loaded_file(tmp_path, before), tmp_path / f"out{after}"
    assert markers_in(path) >= 4
    status, said = daftgan("fill", path, "--mask", save(tmp_path / "mask.png", HOLE), "-o", out)
    assert status == 0 and "left out" in said
    assert markers_in(out) == 0 and VIDEO not in out.read_bytes()
    found = tags(out)
    assert found["XMP-xmp:Rating"] == 4 and "XMP-GCamera:MotionPhoto" not in found
    assert Image.open(io.BytesIO(exiftool("-b", "-XMP:ThumbnailImage", out))).size == (160, 120)
    if before == ".jpg":
        assert found["XMP-xmp:Label"] == "kept" and b"more settings" in out.read_bytes()
    if before == after != ".tif":
        assert Image.open(io.BytesIO(exiftool("-b", "-IFD1:ThumbnailImage", out))).size == (160, 120)


def test_repeated_edits_do_not_grow_the_exif(daftgan, tmp_path):
    path, mask, sizes = tmp_path / "out.jpg", save(tmp_path / "mask.png", HOLE), []
    for photo in (loaded_file(tmp_path, ".jpg"), path, path, path):
        assert daftgan("fill", photo, "--mask", mask, "-o", path, "--overwrite")[0] == 0
        sizes.append(len(read_photo(path).metadata.exif))
    assert max(sizes) - min(sizes) < 200


def test_the_gain_map_is_filled_and_still_found(daftgan, tmp_path):
    gain = jpeg(
        np.where(SPOT, 250, 80).astype(np.uint8)[::2, ::2], xmp=packet('hdrgm:Version="1.0" hdrgm:GainMapMax="2.5"')
    )
    items = (("Primary", 0), ("GainMap", len(gain)), ("MotionPhoto", len(VIDEO)))
    listed = "".join(
        f'<rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="{kind}" Item:Length="{n}"/></rdf:li>'
        for kind, n in items
    )
    main = packet('hdrgm:Version="1.0"', f"<Container:Directory><rdf:Seq>{listed}</rdf:Seq></Container:Directory>")
    (path := tmp_path / "in.jpg").write_bytes(jpeg(MARKED, xmp=main) + gain + VIDEO)
    status, said = daftgan("fill", path, "--mask", save(tmp_path / "mask.png", HOLE), "-o", out := tmp_path / "out.jpg")
    assert status == 0 and "video" in said and "gain map" not in said
    filled = exiftool("-b", "-MPImage2", out)
    assert np.abs(np.asarray(Image.open(io.BytesIO(filled)), int) - 80).max() < 12 and b'GainMapMax="2.5"' in filled
    assert out.read_bytes().endswith(filled) and b"MotionPhoto" not in out.read_bytes()
    assert f'Item:Length="{len(filled)}"'.encode() in out.read_bytes()
    assert "gain map" in daftgan("fill", path, "--mask", tmp_path / "mask.png", "-o", tmp_path / "out.png")[1]


def test_the_gain_map_is_filled_even_where_the_picture_does_not_change(daftgan, tmp_path):
    gain = jpeg(np.where(SPOT, 250, 80).astype(np.uint8), xmp=packet('hdrgm:Version="1.0"'))
    (path := tmp_path / "in.jpg").write_bytes(jpeg(np.full_like(MARKED, 255), xmp=packet('hdrgm:Version="1.0"')) + gain)
    assert daftgan("fill", path, "--mask", save(tmp_path / "mask.png", HOLE), "-o", path, "--overwrite") == (0, "")
    assert np.abs(np.asarray(Image.open(io.BytesIO(exiftool("-b", "-MPImage2", path))), int) - 80).max() < 12


def test_colour_under_transparency_is_replaced(daftgan, tmp_path):
    path = save(tmp_path / "in.png", np.dstack([MARKED, np.where(SPOT, 0, 255).astype(np.uint8)]))
    daftgan("fill", path, "--mask", save(tmp_path / "mask.png", HOLE), "-o", tmp_path / "out.png")
    assert (markers_in(path), markers_in(tmp_path / "out.png")) == (1, 0)


def test_xmp_too_long_for_one_jpeg_segment_is_kept(daftgan, tmp_path):
    label = "many words " * 8000
    path = save(tmp_path / "in.webp", MARKED, xmp=packet(f'xmp:Label="{label}" xmp:Rating="4"'))
    daftgan("fill", path, "--mask", save(tmp_path / "mask.png", HOLE), "-o", tmp_path / "out.jpg")
    assert tags(tmp_path / "out.jpg")["XMP-xmp:Label"] == label
    assert b'xmp:Rating="4"' in Image.open(tmp_path / "out.jpg").info["xmp"]  # Pillow reads only the standard packet
