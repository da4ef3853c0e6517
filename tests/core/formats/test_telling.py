"""What a written file tells: how it was made, and nothing of who was removed or, if asked, of where it was taken."""

import io
import json
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from daftgan_core.formats import extras
from daftgan_core.formats.codecs import png
from daftgan_core.formats.codecs.heif_boxes import pack
from daftgan_core.formats.metadata import ifd, provenance, xmp
from daftgan_core.formats.metadata.names import Names
from daftgan_core.formats.photos import plain_source, read_photo, write_photo
from daftgan_core.formats.source import Edit
from daftgan_core.imaging.colour import adobe_rgb_profile
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.placement import Placement
from tests.helpers import FORMATS, disc, exiftool, needs_exiftool, needs_formats, save, scene, tags

SHAPE = 96, 128
HOLE = disc(SHAPE)
WITH_XMP = [".jpg", ".png", ".tif", ".webp", ".avif", ".jxl", ".jp2"]


def written(source, out, **choices):
    write_photo(out, source.photo, source, Edit(**choices))
    return out


def all_tags(paths):
    return json.loads(exiftool("-j", "-G1", "-a", "-n", "-u", "-e", *paths))


def labelled(path, *assignments, **options):
    exiftool("-m", "-overwrite_original", *assignments, save(path, scene(*SHAPE), **options))
    return read_photo(path)


@needs_exiftool
def test_every_format_says_how_it_was_retouched_and_by_which_program(tmp_path):
    source = labelled(
        tmp_path / "a.jpg", f"-DigitalSourceType={provenance.VOCABULARY}digitalCapture", "-CreatorTool=Cam"
    )
    bare = plain_source(source.photo)
    drawn = [written(source, tmp_path / f"drawn{suffix}", mask=HOLE, generated=True) for suffix in WITH_XMP]
    mended = [written(bare, tmp_path / f"mended{suffix}", mask=HOLE) for suffix in WITH_XMP]
    for found in all_tags(drawn):
        assert found["XMP-iptcExt:DigitalSourceType"].endswith(
            "/digitalsourcetype/compositeWithTrainedAlgorithmicMedia"
        )
        assert found["XMP-xmp:CreatorTool"] == "Cam" and "DAFT-GAN" in found["XMP-xmpMM:HistorySoftwareAgent"]
    for found in all_tags(mended):
        assert found["XMP-iptcExt:DigitalSourceType"] == "http://cv.iptc.org/newscodes/digitalsourcetype/humanEdits"
        assert "DAFT-GAN" in found["XMP-xmp:CreatorTool"]
    assert read_photo(written(source, tmp_path / "small.jpg", long_side=50)).metadata.xmp == source.metadata.xmp


def packet(attributes):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:i="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" '
        'xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" xmlns:dcterms="http://purl.org/dc/terms/" '
        f"{attributes}/></rdf:RDF></x:xmpmeta>"
    ).encode()


@pytest.mark.parametrize(
    ("old", "generated", "new"),
    [
        ("negativeFilm", False, "humanEdits"),
        ("humanEdits", True, "compositeWithTrainedAlgorithmicMedia"),
        ("compositeWithTrainedAlgorithmicMedia", False, "compositeWithTrainedAlgorithmicMedia"),
        ("trainedAlgorithmicMedia", False, "trainedAlgorithmicMedia"),
        ("trainedAlgorithmicMedia", True, "trainedAlgorithmicMedia"),
    ],
)
def test_a_picture_never_becomes_less_synthetic(old, generated, new):
    once = provenance.retouched(
        packet(f'i:DigitalSourceType="{provenance.VOCABULARY}{old}" i:Event="a&#xA;b"'), generated
    )
    assert once.count(b"digitalsourcetype/") == 1 and f"digitalsourcetype/{new}".encode() in once
    assert len(provenance.retouched(once, generated)) == len(once)
    assert xmp.parse(once).getElementsByTagName("rdf:Description")[0].getAttribute("i:Event") == "a\nb"


CATEGORIES = '<Categories><Category Assigned="0">People<Category Assigned="1">%s</Category><Category Assigned="1">Bo</Category></Category></Categories>'  # noqa: E501


@needs_exiftool
@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_a_removed_persons_name_goes_from_every_list(tmp_path, suffix):
    name = "Zoë Quax"
    lists = "Subject LastKeywordIPTC XMP-acdsee:Keywords XMP-mediapro:People Personality IPTC:Keywords IPTC:SupplementalCategories"  # noqa: E501
    source = labelled(
        tmp_path / f"a{suffix}",
        f"-RegionInfo={{RegionList=[{{Name={name},Area={{X=0.5,Y=0.5,W=0.1,H=0.1}}}}]}}",
        *(f"-{tag}={each}" for tag in lists.split() for each in (name, "Bo")),
        *(f"-{tag}={name}" for tag in ("XPTitle", "XMP-dc:Title", "IPTC:ObjectName", "EXIF:ImageDescription")),
        f"-XPKeywords=Bo;{name.upper()};lake",
        f"-XPSubject={name}",
        f"-XMP-pdf:Keywords=Bo, {name}, lake",
        f"-XMP-acdsee:Categories={CATEGORIES % name}",
        f"-HierarchicalSubject=People|{name}|as a child",
        f"-TagsList=People/{name}",
        f"-KeywordInfo={{Hierarchy=[{{Keyword=People,Children=[{{Keyword={name}}},{{Keyword=Bo}}]}}]}}",
        f"-PersonInImageWDetails={{PersonName={name},PersonId=Quax1}}",
        "-Artist=Bo",
    )
    out = written(source, tmp_path / f"b{suffix}", mask=HOLE)
    data = out.read_bytes().lower()
    assert b"quax" not in data and "quax".encode("utf-16-le") not in data
    found = tags(out)
    assert (found["IFD0:XPKeywords"], found["XMP-pdf:Keywords"], found["IFD0:Artist"]) == ("Bo;lake", "Bo, lake", "Bo")
    assert found["XMP-dc:Subject"] == found["IPTC:Keywords"] == found["XMP-mwg-kw:HierarchicalKeywords2"] == "Bo"
    assert found["XMP-acdsee:Categories"].count("<Category ") == 2 and "ExifTool:Warning" not in found


@pytest.mark.parametrize(
    ("name", "listed", "kept"),
    [
        ("Ann", "Anna;Ann Lee;Joann", "Anna;Ann Lee;Joann"),
        ("Lee, Ann", "People|Lee, Ann", ""),
        ("Lee, Ann", "Lee, Ann; Lee, Bo", "Lee, Bo"),
        ("Zoë", "lake, Zoe\u0308", "lake"),
    ],
)
def test_only_whole_names_are_taken_from_a_list(name, listed, kept):
    assert Names([name]).taken_from(listed) == kept


@needs_exiftool
def test_the_place_and_serial_numbers_go_and_the_copyright_stays(tmp_path):
    places = "XMP:City IPTC:City IPTC:Sub-location XMP:Location XMP:Country LocationShownCity GPS:GPSAreaInformation"
    serials = "EXIF:SerialNumber EXIF:LensSerialNumber XMP-aux:SerialNumber XMP-microsoft:CameraSerialNumber"
    credits = "EXIF:Copyright XMP:Rights IPTC:CopyrightNotice CreatorCity EXIF:Model"
    source = labelled(
        tmp_path / "a.jpg",
        *(f"-{tag}=Secret" for tag in f"{places} {serials}".split()),
        *(f"-{tag}=Credit" for tag in credits.split()),
        "-GPS:GPSLatitude=59.9",
        "-XMP:GPSLatitude=59.9",
    )
    paths = [written(source, tmp_path / f"b{suffix}", strip_private=True) for suffix in WITH_XMP]
    for path, found in zip(paths, all_tags(paths), strict=True):
        assert b"Secret" not in path.read_bytes() and "Secret" not in str(found) and "GPS" not in str(found)
        assert list(found.values()).count("Credit") == 4 + (path.suffix in (".jpg", ".png", ".tif"))


@needs_exiftool
@needs_formats
def test_an_iphones_photo_stays_hdr_on_the_web(tmp_path):
    path = FORMATS / "camera" / "apple_gainmap_old.jpg"
    out = written(read_photo(path), tmp_path / "b.jpg", strip_private=True, srgb=True, long_side=256, quality=85)
    before, after = all_tags([path, out])
    assert {k: v for k, v in after.items() if k.startswith("Apple:")} == {
        k: before[k] for k in before if k.startswith("Apple:HDR") and "Type" not in k
    }
    assert Image.open(io.BytesIO(exiftool("-b", "-MPImage2", out))).size == (96, 128)


MANIFEST = pack([(b"jumb", pack([(b"jumd", b"c2pa" + bytes(13) + b"c2pa\0")]))])


def signed_tiff(data):
    root = ifd.parse(data)
    last = ifd.Directory(root.order, {52545: ifd.Tag(ifd.UNDEFINED, MANIFEST)}).pack(len(data))
    return data[: root.link] + struct.pack(root.order + "I", len(data)) + data[root.link + 4 :] + last


def signed_webp(data):
    body = data[8:] + b"C2PA" + struct.pack("<I", len(MANIFEST)) + MANIFEST
    return b"RIFF" + struct.pack("<I", len(body)) + body


SIGNED = {
    ".jpg": lambda data: (
        data[:2] + b"\xff\xeb" + (len(MANIFEST) + 10).to_bytes(2) + b"JP\0\1\0\0\0\1" + MANIFEST + data[2:]
    ),
    ".png": lambda data: data[:33] + png.chunk(b"caBX", MANIFEST) + data[33:],
    ".tif": signed_tiff,
    ".webp": signed_webp,
    ".avif": lambda data: data + pack([(b"uuid", bytes.fromhex("d8fec3d61b0e483c92975828877ec481") + MANIFEST)]),
    ".jxl": lambda data: data + MANIFEST,
    ".jp2": lambda data: data + MANIFEST,
    ".gif": lambda data: data[:-1] + b"!\xff\x0bC2PA_GIF\1\0\0" + bytes([len(MANIFEST)]) + MANIFEST + b"\0;",
}


@pytest.mark.parametrize("suffix", SIGNED)
def test_content_credentials_are_named_and_not_destroyed_unasked(daftgan, tmp_path, suffix):
    path = written(plain_source(Photo.from_array(scene(*SHAPE))), tmp_path / f"a{suffix}")
    path.write_bytes(data := SIGNED[suffix](path.read_bytes()))
    fill = "fill", path, "--mask", save(tmp_path / "m.png", HOLE), "--overwrite", "-o", path
    status, said = daftgan(*fill)
    assert status == 1 and "the content credentials" in said and path.read_bytes() == data
    status, said = daftgan(*fill, "--strip-metadata")
    assert status == 0 and "the content credentials" in said and b"c2pa" not in path.read_bytes()


def test_a_link_to_content_credentials_goes_too(tmp_path):
    source = read_photo(save(tmp_path / "a.jpg", scene(), xmp=packet('dcterms:provenance="self#jumbf=c2pa/1"')))
    assert write_photo(tmp_path / "b.jpg", source.photo, source) == [extras.CREDENTIALS]
    assert b"c2pa" not in (tmp_path / "b.jpg").read_bytes()


@needs_exiftool
@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize("described", [False, True])
def test_the_resolution_is_stated_where_there_was_none(tmp_path, strip, described):
    (exif := Image.Exif()).update({271: "Maker"} if described else {})
    Image.fromarray(scene()).convert("CMYK").save(path := tmp_path / "a.jpg", **({"exif": exif} if described else {}))
    source = read_photo(path)
    *paths, jp2 = [written(source, tmp_path / f"b{s}", ppi=300, strip_metadata=strip) for s in WITH_XMP if s != ".png"]
    for found in all_tags(paths):
        assert [found[f"IFD0:{name}"] for name in ("XResolution", "YResolution", "ResolutionUnit")] == [300, 300, 2]
        assert ("IFD0:Make" in found) == (described and not strip)
    assert Image.open(jp2).info["dpi"] == pytest.approx((300, 300)) and read_photo(jp2).metadata.dpi == (300, 300)


@pytest.mark.parametrize(("before", "depth"), [(np.uint8, 16), (np.uint16, 8), (np.uint8, 8)])
def test_lab_stays_lab_at_the_chosen_depth(tmp_path, before, depth):
    lab = scene(dtype=before)
    lab[..., 1:] >>= 3
    tifffile.imwrite(path := tmp_path / "a.tif", lab, photometric="cielab")
    with tifffile.TiffFile(written(read_photo(path), tmp_path / "b.tif", depth=depth)) as file:
        assert (file.pages[0].photometric, file.pages[0].bitspersample) == (8, depth)
        assert np.abs(file.asarray() / 2**depth - lab / 256**lab.itemsize).max() < 1.5 / 256


@pytest.mark.parametrize(("bits", "depth"), [(12, 16), (1, 8)])
def test_an_odd_depth_becomes_the_chosen_one(tmp_path, bits, depth):
    samples = scene(dtype=np.uint16)[..., 0] >> 16 - bits
    tifffile.imwrite(path := tmp_path / "a.tif", samples > 0 if bits == 1 else samples, bitspersample=bits)
    source = read_photo(path)
    assert np.array_equal(
        tifffile.imread(written(source, tmp_path / "b.tif", depth=depth)), source.photo.pixels[..., 0]
    )


@needs_exiftool
@pytest.mark.parametrize("options", [{}, {"icc_profile": adobe_rgb_profile()}], ids=["camera", "profile"])
def test_nothing_says_adobe_rgb_after_converting(tmp_path, options):
    said = "EXIF:ColorSpace#=65535 InteropIndex#=R03 EXIF:Gamma=2.2 XMP:ColorSpace#=65535 ICCProfileName=AdobeRGB"
    source = labelled(tmp_path / "a.jpg", *(f"-{x}" for x in said.split()), "-EXIF:WhitePoint=0.3 0.3", **options)
    for found in all_tags([written(source, tmp_path / f"b{suffix}", srgb=True) for suffix in (".jpg", ".tif")]):
        assert (found["ExifIFD:ColorSpace"], found["XMP-exif:ColorSpace"], found["InteropIFD:InteropIndex"]) == (
            1,
            1,
            "R98",
        )
        assert "Adobe" not in str(found) and not found.keys() & {"ExifIFD:Gamma", "IFD0:WhitePoint"}


@pytest.mark.parametrize("reduced", [1, 10])
def test_a_cropped_panorama_keeps_its_place_on_the_sphere(tmp_path, reduced):
    def numbers(width, height, left, top, times=1):
        named = {"FullPanoWidth": 256, "FullPanoHeight": 128, "CroppedAreaLeft": left, "CroppedAreaTop": top}
        named |= {"CroppedAreaImageWidth": width, "CroppedAreaImageHeight": height}
        return " ".join(f'GPano:{name}Pixels="{number * times}"' for name, number in named.items())

    source = read_photo(save(tmp_path / "a.jpg", scene(*SHAPE), xmp=packet(numbers(128, 96, 40, 16, reduced))))
    cropped = Photo(source.photo.pixels[16:80, 32:96])
    write_photo(out := tmp_path / "b.jpg", cropped, source, Edit(placement=Placement.shift(-16, -32)))
    assert numbers(64, 64, 72, 32).encode() in read_photo(out).metadata.xmp


@pytest.mark.parametrize("coding", ["utf-16", "utf-16-be", "utf-16-le"])
def test_xmp_in_utf_16_is_kept(coding):
    assert "Fête".encode() in provenance.retouched(packet('i:Event="Fête"').decode().encode(coding), False)
