import json
import subprocess
import sys

import numpy as np
import pytest

from daftgan_core import system
from daftgan_core.imaging.geometry import Box
from tests.helpers import scene


def test_the_pipe_asks_only_for_its_window_and_outlives_bad_requests(inpainter):
    photo, hole = np.dstack([scene(600, 900, 1), np.full((600, 900), 255, np.uint8)]), np.zeros((600, 900), bool)
    hole[100:130, 200:240] = True
    fill = {
        "type": "fill",
        "protocol": 1,
        "width": 900,
        "height": 600,
        "box": [100, 200, 130, 240],
        "layout": "graya",
        "bits": 8,
        "prompt": "",
        "seeds": [3],
    }
    with subprocess.Popen(
        [*system.own_command(), "pipe", "--device", "cpu"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:

        def send(message, data=b""):
            child.stdin.write(json.dumps(message | {"size": len(data)}).encode() + b"\n" + data)
            child.stdin.flush()

        def receive():
            while (message := json.loads(child.stdout.readline()))["type"] == "progress":
                pass
            return message, child.stdout.read(message["size"])

        assert receive()[0]["protocol"] == 1
        for change, cause in (
            ({"protocol": 2}, "protocol 2"),
            ({"width": 10**6}, "250 megapixels"),
            ({"bits": 32}, "not understood"),
        ):
            send(fill | change, b"\xff" * 1200)
            assert cause in receive()[0]["text"]
        for cancel in (True, False):
            send(fill, b"\xff" * 1200)
            window = Box(*receive()[0]["box"])
            send(*([{"type": "cancel"}] if cancel else [{"type": "pixels"}, photo[window.slices].tobytes()]))
            message, data = receive()
            assert message["type"] == ("cancelled" if cancel else "variant") and window.area < 0.05 * hole.size
        assert receive()[0]["type"] == "done"
        child.stdin.close()
        assert child.wait(30) == 0
    tiles = np.frombuffer(data, np.uint8).reshape(-1, 128, 2)
    assert message["boxes"] == [[0, 128, 128, 256], [128, 128, 256, 256]]
    assert np.array_equal(tiles, (inpainter.fill(photo, hole, seed=3) * hole[..., None])[:256, 128:256])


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
