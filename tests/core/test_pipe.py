import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from daftgan_core import pipe, system
from daftgan_core.downloads import store
from daftgan_core.downloads.published import MIGAN
from daftgan_core.imaging.geometry import Box
from daftgan_core.job import Settings
from daftgan_core.selection.finder import Finder
from tests.helpers import scene
from tests.packaging.pictures import sky_with_wire
from tests.small_models import onnx_file


class Peer:
    """A plug-in's end of the pipe."""

    def __init__(self, requests, answers):
        self.requests, self.answers = requests, answers
        self.hello = self.receive()[0]

    def send(self, message, data=b""):
        self.requests.write(json.dumps(message | {"size": len(data)}).encode() + b"\n" + data)
        self.requests.flush()

    def receive(self):
        while (message := json.loads(self.answers.readline()))["type"] == "progress":
            pass
        return message, self.answers.read(message["size"])

    def fill(self, pixels, box=None, **fields):
        """Returns every message that came of it, with its bytes."""
        request = {"type": "fill", "protocol": 2, "width": pixels.shape[1], "height": len(pixels), "layout": "rgba"}
        request |= {"bits": 8 * pixels.itemsize, "floats": pixels.dtype.kind == "f", "prompt": "", "seeds": [0]}
        self.send(request | fields | ({"box": box} if box else {}), b"\xff" * box.area if box else b"")
        heard = []
        while not heard or heard[-1][0]["type"] not in ("done", "error"):
            heard.append(self.receive())
            if heard[-1][0]["type"] == "read":
                self.send({"type": "pixels"}, pixels[Box(*heard[-1][0]["box"]).slices].tobytes())
        return heard


@pytest.fixture
def peer():
    (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
    with open(their_input, "rb") as requests, open(their_output, "wb") as answers, open(our_input, "rb") as heard:
        server = threading.Thread(target=pipe.Server(requests, answers, Settings(device="cpu"), False).serve)
        server.start()
        with open(our_output, "wb") as said:
            yield Peer(said, heard)
        server.join()


def with_alpha(pixels):
    return np.dstack([pixels, np.full(pixels.shape[:2], 1 if pixels.dtype.kind == "f" else 255, pixels.dtype)])


def layer_of(heard, like):
    """The pixels and the mask of the one variant, over the canvas."""
    ((message, data),) = (each for each in heard if each[0]["type"] == "variant")
    pixels, mask = np.zeros_like(like), np.zeros(like.shape[:2], np.uint8)
    for box in message["boxes"]:
        for part in (pixels[Box(*box).slices], mask[Box(*box).slices]):
            part[:] = np.frombuffer(data, part.dtype, part.size).reshape(part.shape)
            data = data[part.nbytes :]
    assert not data
    return pixels, mask


def test_a_plug_in_of_version_1_is_served_and_asked_only_for_its_window(inpainter):
    photo, hole = with_alpha(scene(600, 900, 1)), np.zeros((600, 900), bool)
    hole[100:130, 200:240] = True
    fill = {"type": "fill", "protocol": 1, "width": 900, "height": 600, "box": [100, 200, 130, 240]}
    fill |= {"layout": "graya", "bits": 8, "prompt": "", "seeds": [3]}
    command = [*system.own_command(), "pipe", "--device", "cpu"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        peer = Peer(child.stdin, child.stdout)
        assert peer.hello["protocol"] == 1 and peer.hello["protocols"] == [1, 2]
        for change, cause in (
            ({"protocol": 3}, "protocol 3"),
            ({"width": 10**6}, "250 megapixels"),
            ({"bits": 32}, "not understood"),
        ):
            peer.send(fill | change, b"\xff" * 1200)
            assert cause in peer.receive()[0]["text"]

        peer.send(fill, b"\xff" * 1200)
        assert peer.receive()[0]["type"] == "read"
        peer.send({"type": "cancel"})
        assert peer.receive()[0]["type"] == "cancelled"

        peer.send(fill, b"\xff" * 1200)
        message, data = peer.receive()
        while message["type"] == "read":
            window = Box(*message["box"])
            assert window.area < 0.1 * hole.size
            peer.send({"type": "pixels"}, photo[window.slices].tobytes())
            message, data = peer.receive()
        assert peer.receive()[0]["type"] == "done"

        # GIMP cancels by killing its plug-in.
        peer.send(fill, b"\xff" * 1200)
        assert peer.receive()[0]["type"] == "read"
        child.stdin.close()
        assert child.wait(30) == 0
    tiles = np.frombuffer(data, np.uint8).reshape(-1, 128, 2)
    assert message["boxes"] == [[0, 128, 128, 256], [128, 128, 256, 256]]
    assert np.array_equal(tiles, (inpainter.fill(photo, hole, seed=3) * hole[..., None])[:256, 128:256])


@pytest.mark.parametrize("kind", ["u1", "f2", "f4"])
def test_an_opaque_picture_comes_back_as_pixels_and_a_mask(peer, inpainter, monkeypatch, kind):
    monkeypatch.setattr(pipe, "STRIP_PIXELS", 1000)
    photo, box, hole = scene(150, 200, 3, kind), Box(110, 100, 140, 150), np.zeros((150, 200), bool)
    hole[box.slices] = True
    heard = peer.fill(photo, box, layout="rgb", masks=True)
    pixels, mask = layer_of(heard, with_alpha(photo))
    expected = inpainter.fill(photo if kind == "u1" else photo.astype("f4"), hole).astype(kind)
    assert np.array_equal(pixels, with_alpha(expected) * hole[..., None]) and np.array_equal(mask, hole * 255)
    assert max(Box(*message["box"]).area for message, _ in heard if message["type"] == "read") <= 1000


def test_a_selection_limits_what_is_removed(peer):
    photo, wire = sky_with_wire()
    photo = with_alpha(photo)
    _, everywhere = layer_of(peer.fill(photo, prompt="remove the wires", masks=True), photo)
    _, left = layer_of(peer.fill(photo, Box(0, 0, 300, 200), remove="wires", masks=True, grow=0), photo)
    assert everywhere[wire].all() and everywhere.mean() < 0.1 * 255
    assert left[:, :200][wire[:, :200]].all() and not left[:, 200:].any() and left.mean() < 0.05 * 255

    *_, (notice, _), (end, _) = peer.fill(photo, Box(250, 0, 300, 200), remove="wires")
    assert "outside the selection" in notice["text"] and end["type"] == "done"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({}, "select what to fill"), ({"remove": ""}, "say what to find"), ({"remove": "people"}, "Download missing")],
)
def test_a_refusal_comes_before_any_pixels_are_asked_for(peer, no_models, fields, cause):
    ((message, _),) = peer.fill(with_alpha(scene()), **fields)
    assert message["type"] == "error" and cause in message["text"]


def test_a_prompt_recolours_the_thing_that_it_names(peer, monkeypatch):
    photo, car = with_alpha(scene()), np.zeros((96, 128), bool)
    car[30:60, 40:90] = True
    photo[car, :3] = 200, 40, 40
    monkeypatch.setattr(Finder, "missing", lambda *_: [])
    monkeypatch.setattr(Finder, "outlines", lambda finder, photo, words, control: car & ("car" in words))
    pixels, mask = layer_of(peer.fill(photo, prompt="make the car blue", masks=True), photo)
    red, _, blue, _ = pixels[45, 65]
    assert blue > 1.5 * red and mask[35:55, 45:85].all() and not mask[:20].any()


def test_a_request_can_fetch_its_model(peer, hub, tmp_path):
    hub.repositories = {MIGAN.repository: {MIGAN.file: onnx_file(tmp_path / "small.onnx", "migan").read_bytes()}}
    photo, box = with_alpha(scene()), Box(30, 40, 60, 80)
    assert "not installed" in peer.fill(photo, box, model="migan")[0][0]["text"]
    assert peer.fill(photo, box, model="migan", download=True)[-1][0]["type"] == "done" and store.locate(MIGAN)


@pytest.mark.skipif(sys.platform != "linux", reason="Qt brings its own libraries elsewhere")
@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libxcb-cursor.so.0", "libxcb-cursor0"),
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libEGL.so.1", "libegl1"),
    ],
)
def test_a_missing_qt_library_names_its_package(monkeypatch, capsys, library, package):
    from daftgan_editor.app import main

    def missing(path):
        raise OSError(f"{library}: cannot open shared object file: No such file or directory")

    monkeypatch.setattr(system.ctypes, "CDLL", missing)
    assert main([]) == 1 and capsys.readouterr().err.endswith(f"sudo apt install {package}\n")
