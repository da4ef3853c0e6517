import numpy as np

from daftgan_core.imaging.geometry import Box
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
