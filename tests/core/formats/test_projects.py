import io
import json
import os
import shutil
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from psd_tools import PSDImage

from daftgan_core import InputError
from daftgan_core.document import brushes, canvas_edits, layer_edits, mask_edits, masked_area, transforms
from daftgan_core.document.mask_edits import Dab
from daftgan_core.document.state import Fill, State
from daftgan_core.formats.photos import encode_photo, plain_source, read_photo
from daftgan_core.formats.projects import recovery
from daftgan_core.formats.projects.documents import open_document, save_document
from daftgan_core.formats.projects.exchange import edit_of
from daftgan_core.imaging.adjustments import Adjustment
from daftgan_core.imaging.colour import LINEAR, ColourSpace, from_unit, srgb_profile, to_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.placement import Placement
from tests.helpers import FORMATS, disc, fingerprint, needs_formats, save, scene

NAME = 'été <b>&"x" 写真'
STORED = Path(__file__).parent / "stored"
KINDS = {
    "rgb 8": (3, np.uint8, ColourSpace()),
    "rgb 16": (3, np.uint16, ColourSpace("rgb", srgb_profile())),
    "rgba 16": (4, np.uint16, ColourSpace()),
    "grey": (1, np.uint8, ColourSpace("gray")),
    "cmyk": (4, np.uint8, ColourSpace("cmyk")),
    "float": (3, np.float32, ColourSpace(transfer=LINEAR)),
}


def worked_on(photo):
    state, (channels, dtype) = State.of(photo), (photo.pixels.shape[2], photo.pixels.dtype)
    mask = mask_edits.widened(mask_edits.stroke(state.mask, Dab(150, 140, 20), Dab(170, 150, 20), True), feather=5)
    patch = Patch(Box(100, 110, 190, 220), scene(90, 110, channels, dtype, 5), mask.read()[100:190, 110:220])
    fill = state.layer_of(NAME, [patch], Fill(mask, mask_edits.inverted(mask), "red <flower>", 2**40, state.sketch))
    state = brushes.Erase(layer_edits.add(state, fill), fill, 0.3, 1, False).extend(Dab(150, 140, 9), Dab(150, 150, 9))
    pasted = layer_edits.picture_layer(state, "pasted", Photo(scene(50, 60, 4, seed=7)), 10, 20)
    for layer in (replace(pasted, opacity=0.6), pasted.twin(visible=False), state.layer_of("empty", [])):
        state = layer_edits.add(state, layer)
    return replace(state, mask=mask)


def document(kind):
    channels, dtype, space = KINDS[kind]
    photo = Photo(scene(200, 260, channels, dtype), space)
    return plain_source(photo), worked_on(photo)


@pytest.mark.parametrize("kind", KINDS)
def test_a_project_and_an_autosave_come_back_whole(tmp_path, kind):
    source, state = document(kind)
    for version in (state, layer_edits.merge_down(state, state.layers[1])):
        save_document(path := tmp_path / "work.ORA", source, version)
        recovery.save(tmp_path, source, version)
        for opened in (open_document(path), recovery.load(tmp_path)):
            assert fingerprint(opened.state) == fingerprint(version)
            assert np.array_equal(opened.source.photo.pixels, source.photo.pixels)


def test_a_reopened_project_exports_the_same_bytes(tmp_path):
    exif = Image.Exif()
    exif[274], exif[271] = 6, "Maker"
    source = read_photo(save(tmp_path / "in.jpg", scene(260, 200), exif=exif, icc_profile=srgb_profile()))
    save_document(tmp_path / "work.ora", source, state := worked_on(source.photo))
    opened = open_document(tmp_path / "work.ora")
    assert encode_photo(opened.state.flattened(), opened.source, "JPEG") == encode_photo(
        state.flattened(), source, "JPEG"
    )


@pytest.mark.parametrize(("name", "load"), [("project-1.ora", open_document), ("autosave-1", recovery.load)])
def test_work_stored_in_format_1_opens_whole(name, load):
    opened = load(STORED / name)
    state, fill = opened.state, opened.state.layers[1].fill
    assert [(layer.name, layer.visible) for layer in state.layers][:3] == [
        ("Photo", True),
        (NAME, True),
        ("pasted", True),
    ]
    assert (len(state.layers), fill.prompt, fill.seed) == (5, "red <flower>", 2**40)
    assert (state.mask.read().sum(), fill.source.read().sum()) == (674_174, 12_585_826)
    assert np.array_equal(state.flattened().pixels, Image.open(STORED / "flattened.png"))
    exported = Image.open(io.BytesIO(encode_photo(state.flattened(), opened.source, "JPEG")[0]))
    assert (exported.getexif()[271], exported.getexif()[274], exported.size) == ("Maker", 6, (200, 260))


@pytest.mark.parametrize(("name", "load"), [("project-2.ora", open_document), ("autosave-2", recovery.load)])
def test_work_stored_in_format_2_opens_whole(name, load):
    opened = load(STORED / name)
    state, (_, removal, flower, pasted) = opened.state, opened.state.layers
    assert np.array_equal(state.flattened().pixels, Image.open(STORED / "flattened-2.png"))
    assert (state.mask.read().sum(), state.sketch.read().sum(), state.keep.empty) == (25_500, 13_488, True)
    assert (state.placement, opened.source.photo.box.shape) == (Placement.shift(-4, -2), (48, 64))
    assert [(x.fill.prompt, x.fill.seed, x.by_model) for x in (removal, flower)] == [
        ("remove the man", 7, False),
        ("red flower", 8, True),
    ]
    assert (pasted.look, pasted.original.pixels.box.shape) == ((0.6, "multiply", Adjustment(0.5)), (12, 40))


def test_a_project_keeps_what_is_kept_what_a_model_drew_and_a_scans_infrared(tmp_path):
    source, state = document("rgb 16")
    source = replace(source, infrared=scene(200, 260, 1, np.uint16)[..., 0], no_data=0.0)
    layer = replace(state.layers[1], by_model=True, fill=replace(state.layers[1].fill, keep=state.mask))
    state = canvas_edits.resizing(state.box, 150, 190).apply(replace(state.swapped(layer), keep=state.mask))
    save_document(tmp_path / "work.ora", source, state)
    opened = open_document(tmp_path / "work.ora")
    assert fingerprint(opened.state) == fingerprint(state) and not opened.state.layers[1].fill.keep.empty
    assert [layer.by_model for layer in opened.state.layers] == [False, True, False, False, False]
    assert np.array_equal(opened.source.infrared, source.infrared) and opened.source.no_data == 0


def test_an_export_is_a_models_work_for_as_long_as_some_of_that_shows(tmp_path):
    source, state = document("rgb 8")
    assert not edit_of(state).generated
    state = state.swapped(drawn := replace(state.layers[1], by_model=True))
    copied = layer_edits.add(state, masked_area.copied(state))
    shown = [
        state,
        layer_edits.merge_down(state, drawn),
        transforms.transformed(state, drawn, Placement.around(150, 140, 20)),
        layer_edits.delete(copied, drawn),
    ]
    gone = [
        state.swapped(replace(drawn, visible=False)),
        *(canvas_edits.cropping(Box(0, 0, 90, 90)).apply(each) for each in shown[:2]),
    ]
    assert [edit_of(each).generated for each in (*shown, *gone)] == [True] * 4 + [False] * 3
    save_document(tmp_path / "work.psd", source, state)
    assert b"compositeWithTrainedAlgorithmicMedia" in (tmp_path / "work.psd").read_bytes()


@pytest.mark.parametrize("read", [open_document, read_photo])
@pytest.mark.parametrize("share", [0.3, 0.8, 0.99])
def test_a_psd_that_is_cut_short_is_refused(tmp_path, read, share):
    save_document(path := tmp_path / "work.psd", *document("rgb 8"))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match="damaged"):
        read(path)


@pytest.mark.parametrize("kind", KINDS)
def test_a_psds_merged_picture_is_read_as_a_photo(tmp_path, kind):
    source, state = document(kind)
    save_document(path := tmp_path / "work.psd", source, state)
    assert np.abs(read_photo(path).photo.preview(300).astype(int) - state.flattened().preview(300)).max() <= 1


def test_float_inks_cannot_be_a_psd(tmp_path):
    photo = Photo(scene(20, 20, 4, np.float32), ColourSpace("cmyk", transfer=LINEAR))
    with pytest.raises(InputError, match="CMYK"):
        save_document(tmp_path / "work.psd", plain_source(photo), State.of(photo))


@pytest.mark.skipif(not shutil.which("krita"), reason="Krita is not installed")
@pytest.mark.parametrize(("kind", "suffix"), [("rgb 8", ".ora"), ("rgba 16", ".ora"), ("rgb 16", ".psd")])
def test_krita_shows_the_same_pixels(tmp_path, kind, suffix):
    source, state = document(kind)
    save_document(path := tmp_path / f"work{suffix}", source, state)
    environment = os.environ | {"HOME": str(tmp_path), "QT_QPA_PLATFORM": "xcb"}
    command = ["xvfb-run", "-a", "krita", path, "--export", "--export-filename", tmp_path / "krita.png"]
    subprocess.run(command, env=environment, check=True, capture_output=True, timeout=180)
    theirs, ours = read_photo(tmp_path / "krita.png").photo.pixels, state.flattened().pixels
    assert theirs.dtype == ours.dtype or suffix == ".ora"  # Krita keeps 16-bit layers, on an 8-bit canvas
    solid = state.layers[1].coverage.read() % 255 == 0 if state.has_alpha else np.ones(ours.shape[:2], bool)
    assert np.abs(to_unit(theirs[..., : ours.shape[2]]) - to_unit(ours))[solid].max() < 1.5 / 255


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "rgba 16"])
def test_a_psd_keeps_layers_depth_and_profile(tmp_path, kind):
    source, state = document(kind)
    save_document(path := tmp_path / "work.psd", source, state)
    opened, flat = open_document(path), state.flattened().pixels
    assert [(x.name, x.visible, x.opacity) for x in opened.state.layers] == [
        (x.name, x.visible, x.opacity) for x in state.layers
    ]
    assert opened.state.space == state.space and np.array_equal(opened.state.flattened().pixels, flat)
    merged = from_unit(PSDImage.open(path).numpy("color"), flat.dtype)
    assert np.array_equal(~merged if kind == "cmyk" else merged, flat)


def over_white(photo):
    return photo.preview(10_000).astype(np.float32)


@needs_formats
@pytest.mark.parametrize("name", ["ora/src.ora", "psd/2layers.psd", "psd/hidden-groups.psd", "psd/16bit5x5.psd"])
def test_other_programs_projects_look_as_their_own_merged_picture(name):
    opened = open_document(FORMATS / name)
    if name.endswith("ora"):
        merged = np.asarray(
            Image.open(io.BytesIO(zipfile.Path(FORMATS / name, "mergedimage.png").read_bytes())).convert("RGBA")
        )
    else:
        merged = np.asarray(PSDImage.open(FORMATS / name).topil(apply_icc=False).convert("RGBA"))
    ours = replace(opened.state.flattened(), space=ColourSpace())
    assert np.abs(over_white(ours) - over_white(Photo(merged))).mean() < 0.5
    assert len(opened.state.layers) > 1 and opened.state.layers[-1].name != "Merged picture" and not opened.ours


@needs_formats
def test_mypaint_groups_offsets_and_opacity():
    opened = open_document(FORMATS / "ora" / "fill_outlines.ora")
    assert [layer.visible for layer in opened.state.layers].count(True) <= 2 < len(opened.state.layers)
    assert {"layer groups", "the blend mode spectral-wgm"} <= set(opened.notes)
    assert opened.state.layers[-1].coverage.extent[:2] == (1088 // 128 * 128, 1664)
    assert min(layer.opacity for layer in open_document(FORMATS / "ora" / "smallimage.ora").state.layers) < 1


def foreign(path, stack, size=(30, 20), **pictures):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("stack.xml", f'<image w="{size[0]}" h="{size[1]}"><stack>{stack}</stack></image>')
        for name, pixels in pictures.items():
            Image.fromarray(pixels).save(out := io.BytesIO(), "PNG")
            archive.writestr(f"{name}.png", out.getvalue())
    return path


def test_a_rare_blend_mode_is_named_and_the_merged_picture_shown(tmp_path):
    stack = '<layer src="a.png" composite-op="svg:color-dodge"/><layer src="a.png"/>'
    opened = open_document(
        foreign(tmp_path / "a.ora", stack, a=scene(20, 30), mergedimage=(merged := scene(20, 30, seed=1)))
    )
    assert opened.notes == ("the blend mode color-dodge",) and np.array_equal(opened.state.flattened().pixels, merged)


def rezipped(path, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["daftgan/project.json"])
    change(entries, manifest)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (entries | {"daftgan/project.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda p: p.write_bytes(p.read_bytes()[:5000]), "damaged"),
        (lambda p: rezipped(p, lambda entries, _: entries.pop("data/layer1.png")), "damaged"),
        (lambda p: rezipped(p, lambda _, m: m["layers"][1]["pixels"].update(box=[0, 0, 5, 5])), "damaged"),
        (lambda p: rezipped(p, lambda _, m: m.update(version=4)), "newer version"),
        (lambda p: rezipped(p, lambda _, m: m.update(size=[20_000, 20_000])), "250 megapixels"),
        (
            lambda p: rezipped(p, lambda e, _: e.update({"data/layer1.png": e["data/layer1.png"] + bytes(20 << 20)})),
            "unpacks past",
        ),
        (lambda p: foreign(p, "", (20_000, 20_000)), "250 megapixels"),
        (lambda p: foreign(p, '<layer src="a.png"/>' * 1001, a=disc((9, 9))), "1000 layers"),
        (lambda p: p.write_bytes(b"8BPS" + bytes(12)), "damaged"),
    ],
)
def test_a_bad_project_is_refused_with_the_reason(tmp_path, spoil, cause):
    save_document(path := tmp_path / "work.ora", *document("rgb 8"))
    spoil(path)
    with pytest.raises(InputError, match=rf"work\.ora: .*{cause}"):
        open_document(path)
