import numpy as np
import pytest
import torch
from PIL import ImageFont

from daftgan_core.inference.control import Control
from daftgan_core.selection import marker
from daftgan_core.training.marks import fitting
from daftgan_core.training.marks.backdrops import Backdrops
from daftgan_core.training.marks.lettering import Lettering
from daftgan_core.training.marks.network import Marker
from daftgan_core.training.marks.scans import Scans
from tests.helpers import save, scene


@pytest.mark.parametrize("marks", ["damage", "letters"])
def test_a_trained_network_gives_the_finder_what_it_gives_torch(marks, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "BATCH", fitting.REPLAYED + 1)
    save(tmp_path / "photo.png", scene(200, 300))
    (tmp_path / "font.ttf").write_bytes(ImageFont.load_default(10).font_bytes)
    random = np.random.default_rng(0)
    drawer = Scans(random, 3) if marks == "damage" else Lettering(random, tmp_path, 3)
    backdrops = Backdrops([tmp_path], random)
    samples = [drawer.sample(backdrops.crop(backdrops.choose(drawer.side), drawer.side)) for _ in range(12)]
    assert 0.002 < np.mean([sample.marked for sample in samples]) < 0.4

    network, losses = Marker(), {}
    before = network.head.weight.detach().clone()
    fitting.fit(network, backdrops, drawer, 2, random, losses.__setitem__)
    assert np.isfinite(losses[2]) and not torch.equal(network.head.weight, before)
    network.export(tmp_path / "marks.onnx")
    rgb = samples[0].rgb
    expected = network.eval()(torch.from_numpy(rgb).float().permute(2, 0, 1)[None])[0, 0].detach().numpy()
    odds = marker.Marker(tmp_path / "marks.onnx").odds(rgb, Control()) / marker.STEPS
    assert np.abs(odds - expected).max() < 1 / marker.STEPS
