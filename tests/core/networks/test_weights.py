import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from daftgan_core import Inpainter, InputError, resources
from daftgan_core.networks.devices import choose_device
from daftgan_core.networks.header import read_header
from daftgan_core.networks.model import load_model
from daftgan_core.networks.prior import OUTLINE
from daftgan_core.networks.vocabulary import Vocabulary
from tests.helpers import disc, scene


def test_the_shipped_weights_are_small_trained_and_self_describing(tmp_path):
    model = load_model(resources.WEIGHTS)
    assert resources.WEIGHTS.stat().st_size <= 30_000_000
    assert model.samples > 0 and model.vocabulary.unknown("red yellow flower bird") == []
    (tmp_path / "copy").write_bytes(model.serialize())
    torch.testing.assert_close(load_model(tmp_path / "copy").state_dict(), model.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize("damage", ["missing", "cut", "pickle", "foreign", "nan", "shape", "newer"])
def test_a_bad_weights_file_is_named(tmp_path, damage):
    path, tensors, metadata = (
        tmp_path / "bad.safetensors",
        load_file(resources.WEIGHTS),
        read_header(resources.WEIGHTS).metadata(),
    )
    if damage == "cut":
        path.write_bytes(resources.WEIGHTS.read_bytes()[:-100])
    elif damage == "pickle":
        torch.save({"a": 1}, path)
    elif damage != "missing":
        tensors["generator.head.bias"][0] = torch.nan if damage == "nan" else 0
        changes = {
            "shape": {"config": json.dumps(json.loads(metadata["config"]) | {"text": 8})},
            "newer": {"daftgan_format": "99"},
        }
        save_file(tensors, path, None if damage == "foreign" else metadata | changes.get(damage, {}))
    with pytest.raises(
        InputError, match="bad.safetensors: .*" + {"missing": "no such", "newer": "newer"}.get(damage, "damaged")
    ):
        Inpainter(path)


def test_wording_does_not_change_a_prompt():
    words = Vocabulary(["red", "flower"])
    assert words.encode("A Red flower!", 3) == words.encode("red flower", 3) == [1, 2, 3, 0]
    assert words.unknown("a red flowr, 花 and flowr") == ["flowr", "花"]
    assert words.nearest("flowr") == ["flower"]
    kinds = Vocabulary(["rose", "daisy", "finch", "grass", "tree", "trees"])
    assert kinds.known("Roses, daisies, finches, grass, trees") == ["rose", "daisy", "finch", "grass", "trees"]


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_auto_prefers_cuda_then_mps(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device("auto").type == chosen
    if not cuda:
        with pytest.raises(InputError, match="cuda is not available"):
            choose_device("cuda")


def test_weights_of_format_2_draw_what_they_drew(tmp_path):
    stored = Path(__file__).parent / "stored" / "format-2.safetensors.gz"
    (path := tmp_path / "old.safetensors").write_bytes(gzip.decompress(stored.read_bytes()))
    model, hole = load_model(path), torch.zeros(1, 1, 32, 32)
    hole[..., 8:24, 8:24] = 1
    noise = model.prior.noise(torch.ones(1, model.config.noise + OUTLINE**2), (16, 16), torch.Generator())
    drawn = model(torch.linspace(-1, 1, 32).expand(1, 3, 32, 32), hole, model.read(["red flower"]), noise)
    assert drawn.image[0, :, 12, 19].tolist() == pytest.approx([0.0674, -2.1425, 0.2255], abs=1e-3)
    assert (Inpainter(path).fill(scene(), disc((96, 128)), "red flower") != scene()).any()


def test_loading_does_not_import_torchs_compiler():
    script = "import sys; from daftgan_core import Inpainter; Inpainter().device; print('torch._dynamo' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False"]
