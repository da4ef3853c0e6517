"""A whole job, by mouse and keys."""

import threading

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from daftgan_core.document import canvas_edits
from daftgan_core.fill.pipeline import Filling
from daftgan_core.formats.photos import read_photo
from daftgan_core.imaging.colour import adobe_rgb_profile, srgb_profile
from daftgan_core.imaging.geometry import Box
from tests.end_to_end.conftest import LEFT, naming
from tests.helpers import clutter, disc, noisy, save, scene

RED, BLUE, CONTROL = (220, 30, 30), (20, 40, 230), Qt.KeyboardModifier.ControlModifier


def place_of(colour, pixels):
    """The centre of what has that colour, as x and y."""
    found = np.argwhere(np.abs(pixels.astype(int) - colour).max(2) < 40)
    return found.mean(0)[::-1] if len(found) else None


def with_discs(photo, *discs):
    for centre, radius, colour in discs:
        photo[disc(photo.shape, centre, radius)] = colour
    return photo


def labels(editor):
    return [step.label for step in editor.window.workspace.document.history.steps]


def test_straighten_crop_move_remove_export_save_and_reopen(launch):
    y, x = np.indices((1700, 2600))
    photo = noisy(np.where((y > 700 + 0.05 * x)[..., None], (90, 130, 70), (160, 190, 220)), 3)
    editor = launch()
    editor.open(with_discs(photo, ((1150, 800), 60, RED), ((1200, 1700), 50, BLUE)), icc_profile=adobe_rgb_profile())
    editor.keys("Ctrl+0", "C")
    editor.settle()
    editor.drag((400, 720), (2200, 810), modifier=CONTROL)
    editor.settle()
    horizon = (editor.pixels[..., 2] < 145).argmax(0)
    assert np.ptp(horizon) < 6 and editor.state.box.width < 2600

    (height, width), crop = editor.state.box.shape, editor.window.tool_options.crop
    crop.ratio.setCurrentText("16:9")
    crop.ratio.activated.emit(crop.ratio.currentIndex())
    frame = editor.window.toolbox.crop.box
    editor.drag((frame.right, frame.bottom), (frame.right - 200, frame.bottom - 150))
    editor.keys("Return")
    editor.settle()
    assert 2048 < editor.state.box.width < width - 150 and editor.state.box.height < height
    assert abs(editor.state.box.width / editor.state.box.height - 16 / 9) < 0.01

    editor.window.tool_options.diameter.setValue(170)
    start = place_of(RED, editor.pixels)
    editor.keys("B")
    editor.drag(start)
    editor.keys("Shift+V")
    editor.drag(start, start + np.array([300, 40]))
    editor.settle()
    assert np.abs(place_of(RED, editor.pixels) - start - (300, 40)).max() < 5
    editor.keys("B")
    editor.fill(place_of(BLUE, editor.pixels))
    assert place_of(BLUE, editor.pixels) is None
    assert labels(editor) == ["Open", "Straighten", "Crop", "Mask brush", "Move", "Mask brush", "Fill"]
    assert [layer.name for layer in editor.state.layers] == ["Photo", "Removal 1", "Moved 1", "Removal 2"]

    def for_the_web(dialog):
        dialog.use_preset("For the web")
        editor.qtbot.waitUntil(lambda: "about" in dialog.estimate.text())
        naming("web.jpg", [])(dialog)

    editor.answering(for_the_web)
    editor.keys("Ctrl+Shift+E")
    editor.settle()
    exported = read_photo(editor.folder / "web.jpg").photo
    assert exported.box.shape == (1152, 2048) and exported.space.icc == srgb_profile()

    editor.activate()
    editor.answering(naming("work.ora", []))
    editor.keys("Ctrl+S")
    editor.settle()
    result, other = editor.pixels, launch()
    other.window.files.open_path(editor.folder / "work.ora")
    other.settle()
    assert np.array_equal(other.pixels, result) and len(other.state.layers) == 4


def test_straightening_can_fill_the_corners_in_one_step(editor):
    editor.window.commands["straighten"].trigger()
    editor.window.tool_options.crop.corners.setChecked(True)
    editor.drag((50, 100), (350, 130))
    editor.settle()
    assert editor.state.box.shape == (300, 400) and editor.pixels.max() < 200
    editor.keys("Ctrl+Z")
    assert np.array_equal(editor.pixels, editor.photo)


def reframe(editor, box):
    editor.window.image.reframe("Crop", canvas_edits.cropping(box))
    editor.settle()


def test_extending_brings_back_neither_what_was_cropped_off_nor_what_was_removed(launch):
    editor = launch()
    editor.open(with_discs(scene(120, 240), ((60, 195), 14, RED), ((105, 60), 9, BLUE)))
    editor.fill((195, 60))
    reframe(editor, Box(0, 0, 90, 195))
    editor.keys("Ctrl+R")
    editor.settle()
    reframe(editor, Box(0, 0, 120, 240))
    assert labels(editor)[-3:] == ["Crop", "Fill again", "Crop"] and editor.pixels.max() < 200
    assert place_of(RED, editor.pixels) is None and place_of(BLUE, editor.pixels) is None


def test_a_prompt_is_not_carried_over_to_the_next_photo(editor):
    editor.panel.prompt.line.setText("red flower")
    editor.open(name="next.png")
    editor.fill()
    assert editor.state.layers[1].fill.prompt == "" and not editor.state.layers[1].by_model


def test_a_copied_piece_is_moved_scaled_turned_and_nudged(launch):
    editor = launch()
    editor.open(with_discs(scene(300, 400), ((100, 100), 19, RED)))
    editor.drag((100.5, 100.5))
    editor.keys("Ctrl+Alt+J", "V")
    editor.settle()

    def piece():
        editor.settle()
        covered = editor.state.layers[1].coverage.read() / 255
        return np.average(np.indices(covered.shape).reshape(2, -1), 1, covered.ravel())[::-1], covered.sum()

    centre, area = piece()
    editor.drag((100, 100), (250, 150))
    editor.keys("Right", "Right", "Shift+Down")
    assert np.allclose(piece()[0], centre + np.array([152, 60])) and labels(editor)[-2:] == [
        "Transform layer",
        "Nudge layer",
    ]
    box = editor.state.layers[1].coverage.bounds
    editor.drag((box.right, box.bottom), (box.right + box.width, box.bottom + box.height))
    assert abs(piece()[1] / area - 4) < 0.25
    before = piece()[0]
    editor.drag((380, 170), (290, 280))
    assert np.abs(piece()[0] - before).max() < 1 and editor.state.layers[1].original.placement.b < -1.5
    assert np.abs(editor.shown(*before) - RED).max() < 5


def test_patch_and_a_blend_mode_and_an_adjustment(launch):
    editor = launch()
    editor.open(with_discs(scene(300, 400), ((100, 100), 12, RED)))
    editor.drag((100, 100))
    editor.keys("Shift+P")
    editor.drag((100, 100), (220, 160))
    editor.settle()
    assert place_of(RED, editor.pixels) is None and not editor.mask.any()
    before = editor.pixels[100, 100].astype(int)

    def brighten(dialog):
        dialog.fields["exposure"].setValue(1)
        dialog.accept()

    editor.answering(brighten)
    editor.keys("Ctrl+U")
    assert np.abs(editor.pixels[100, 100] - before * 2 ** (1 / 2.2)).max() < 1.5
    editor.window.layers_panel.blend.textActivated.emit("Darken")
    assert editor.pixels[100, 100, 1] == RED[1]


def test_a_fill_follows_a_sketch_in_colours_picked_from_the_photo(launch):
    editor, photo = launch(), np.full((300, 400, 3), (90, 140, 70), np.uint8)
    photo[:, :60] = 150, 110, 80
    editor.open(noisy(photo, 6))
    editor.window.tool_options.diameter.setValue(130)
    editor.drag((220, 150))
    editor.keys("K")
    editor.window.tool_options.pick.click()
    editor.drag((30, 150))
    editor.window.tool_options.diameter.setValue(30)
    editor.drag((190, 150), (250, 150))
    assert np.abs(editor.shown(220, 150) - (150, 110, 80)).max() < 8
    editor.keys("Ctrl+Return")
    editor.settle()
    stroke = editor.pixels[144:156, 200:240].reshape(-1, 3)
    assert np.abs(stroke.mean(0) - (150, 110, 80)).max() < 12 and stroke.std(0).min() > 2
    assert np.abs(editor.pixels[105, 220].astype(int) - (90, 140, 70)).max() < 30 and editor.state.sketch.empty


def test_a_curve_a_shrunk_mask_and_a_hidden_one(editor):
    editor.window.tool_options.diameter.setValue(12)
    editor.keys("P")
    editor.drag((20, 50), (380, 70))
    assert not editor.mask.any()
    editor.drag((200, 140))
    assert editor.mask[140, 200] and editor.mask[115, 110] and not editor.mask[60, 200]
    area = editor.mask.sum()
    editor.answering(lambda dialog: dialog.setIntValue(3) or dialog.accept())
    editor.window.commands["shrink_mask"].trigger()
    assert 0.35 < editor.mask.sum() / area < 0.6
    editor.window.commands["hide_mask"].trigger()
    editor.window.commands["brush"].trigger()
    QTest.mouseMove(editor.canvas, editor.at(10, 290))
    assert np.array_equal(editor.shown(200, 140), editor.photo[140, 200])


def test_the_clone_source_is_set_by_a_button_and_shows_under_the_brush(launch):
    editor = launch()
    editor.open(with_discs(scene(300, 400), ((100, 100), 30, RED)))
    editor.keys("S")
    QTest.mouseClick(editor.window.tool_options.pick, LEFT)
    editor.drag((100, 100))
    QTest.mouseMove(editor.canvas, editor.at(280, 200))
    assert np.abs(editor.shown(285, 206) - RED).max() < 5 and len(editor.state.layers) == 1


def test_a_new_fill_goes_ahead_of_spare_variants_and_keys_step_through_them(editor, monkeypatch):
    spare, variant = threading.Event(), Filling.variant

    def held(filling, seed, control):
        while seed and not spare.wait(0.005):
            control.check()
        return variant(filling, seed, control)

    monkeypatch.setattr(Filling, "variant", held)
    editor.panel.count.setValue(3)
    for layers, place in enumerate([(100, 100), (300, 200)], 2):
        editor.drag(place)
        editor.keys("Ctrl+Return", "Ctrl+Return")
        editor.qtbot.waitUntil(lambda layers=layers: len(editor.state.layers) == layers)
    spare.set()
    editor.settle()
    editor.keys(".", ".", ",")
    assert len(editor.state.layers) == 3 and editor.state.layers[-1].fill.seed == 1
    assert not editor.panel.variants.large.picture.isNull()


def test_a_second_photo_as_a_layer(launch):
    editor = launch()
    editor.open(with_discs(clutter(), ((180, 240), 16, BLUE)))
    later = save(editor.folder / "later.png", np.roll(clutter(), (7, -12), (0, 1)))
    editor.window.files._add_layer("later", lambda: read_photo(later).photo)
    editor.settle()
    editor.drag((240, 180))
    editor.window.commands["fill_from_layer"].trigger()
    editor.settle()
    assert [layer.visible for layer in editor.state.layers] == [True, False, True]
    assert np.abs(editor.pixels.astype(int) - clutter()).max() < 12


def test_a_preset_is_remembered_and_an_exported_photo_closes_without_a_question(editor):
    def keep(dialog):
        dialog.long_side.setValue(100)
        dialog.save_preset("Small")
        dialog.buttons.accepted.emit()

    editor.fill()
    for reply in (keep, naming("again.png", [])):
        editor.activate()
        editor.answering(reply)
        editor.keys("Ctrl+Shift+E")
        editor.settle()
    assert [read_photo(editor.folder / f"{n}.png").photo.box.width for n in ("photo-edited", "again")] == [100, 100]
    editor.activate()
    editor.keys("Ctrl+W")
    assert editor.window.workspace.document is None


def test_fit_enlarges_a_small_photo(editor):
    editor.keys("Ctrl+0")
    editor.settle()
    assert editor.canvas.view.zoom > 1.2
