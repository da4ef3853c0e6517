import numpy as np
import tifffile

from daftgan_core.imaging.geometry import Box
from tests.core.selection.test_damage import ALL, damaged, film, infrared_of, taken
from tests.core.selection.test_wires import sagging, street


def with_wires(launch):
    editor, wires = launch(), [sagging(60, 120, 70, 2), sagging(300, 330, 40, 4)]
    editor.open(street(*(wire for wire, _ in wires)))
    editor.keys("Ctrl+0")
    editor.settle()
    return editor, lambda: [bool(editor.mask[wire > 0.5].mean() > 0.9) for wire, _ in wires], [p[300] for _, p in wires]


def test_a_prompt_finds_and_clicks_drop_and_keep_before_anything_is_filled(launch):
    editor, masked, places = with_wires(launch)
    editor.panel.prompt.line.setText("Remove the power lines")
    editor.keys("Ctrl+Return")
    editor.settle()
    assert masked() == [True, True] and len(editor.state.layers) == 1
    for place, expected in ((0, [False, True]), (1, [False, False]), (0, [True, False])):
        editor.drag(places[place])
        assert masked() == expected
    editor.activate()
    editor.keys("Ctrl+Return")
    editor.settle()
    assert Box.around((editor.pixels != editor.photo).any(2)).bottom < 200
    editor.drag(places[1])
    assert not editor.mask.any()


def test_a_click_traces_one_wire(launch):
    editor, masked, places = with_wires(launch)
    editor.keys("Shift+W")
    editor.drag(places[1] + np.array([0, 3]))
    editor.settle()
    assert masked() == [False, True]


def test_finding_asks_before_a_download_and_refuses_unknown_words(editor, hub):
    editor.answering(lambda dialog: dialog.setTextValue("people") or dialog.accept(), "Not Now")
    editor.keys("Ctrl+F")
    assert len(editor.asked) == 2 and not hub.requests
    editor.window.finds.find_named("peeple")
    assert "nearest: people" in editor.notice()


def test_damage_follows_the_sliders_and_a_click_drops_a_mark_for_good(launch):
    editor = launch()
    editor.open(damaged())
    editor.keys("Ctrl+0")
    editor.drag((330, 40))  # paint over the widest speck
    painted = editor.mask
    editor.window.commands["find_dust"].trigger()
    editor.settle()
    sliders = editor.window.damage_options
    assert sliders.isVisible() and all(taken(editor.mask))
    editor.drag((420, 90))
    sliders.largest.setValue(1)
    assert not any(taken(editor.mask)[:3]) and editor.mask[painted].all()
    sliders.largest.setValue(sliders.largest.maximum())
    sliders.strength.setValue(80)
    assert taken(editor.mask) == [True, True, False, True, True]
    editor.activate()
    editor.keys("Ctrl+Z")
    assert sliders.strength.value() == 50
    editor.keys("Ctrl+Z")
    assert all(taken(editor.mask))
    editor.keys("Ctrl+Return")
    editor.settle()
    assert not sliders.isVisible() and np.abs(editor.pixels.astype(int) - film())[ALL].mean() < 12


def test_infrared_turns_with_the_photo(launch):
    editor = launch()
    scan = np.dstack([film(), infrared_of(film()) >> 8]).astype(np.uint8)  # the damage shows only in infrared
    tifffile.imwrite(editor.folder / "scan.tif", scan, photometric="rgb", extrasamples=["unspecified"])
    editor.window.files.open_path(editor.folder / "scan.tif")
    editor.settle()
    for command in ("rotate_left", "find_dust"):
        editor.window.commands[command].trigger()
        editor.settle()
    assert all(taken(np.rot90(editor.mask, -1)))
