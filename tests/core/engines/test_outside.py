"""LaMa, MI-GAN and diffusion, through the real runtimes."""

import functools
import inspect
import json
import shutil
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from daftgan_core import DaftganWarning, Inpainter, InputError
from daftgan_core.downloads.published import MIGAN
from daftgan_core.engines import catalogue
from daftgan_core.errors import Cancelled
from daftgan_core.formats.photos import read_photo
from daftgan_core.formats.stamps import digest
from daftgan_core.inference.control import Control
from daftgan_core.networks import devices
from tests.helpers import disc, noisy, save, scene
from tests.small_models import onnx_file

HOLE = disc((200, 260), (100, 150), 40)


@pytest.fixture
def files(tmp_path):
    (tmp_path / "in").mkdir()
    return save(tmp_path / "in" / "a.png", scene(200, 260)), save(tmp_path / "mask.png", HOLE * np.uint8(255))


@pytest.mark.parametrize("kind", ["lama", "migan"])
def test_the_network_decides_the_colours_and_the_photo_gives_the_detail(tmp_path, kind):
    photo = np.full((1500, 2000, 3), (60, 120, 180))
    photo[:, :520] = 200, 90, 40
    photo, hole = noisy(photo, 8).astype(np.uint16) * 257, disc((1500, 2000), (750, 1100), 350)
    filled = Inpainter(onnx_file(tmp_path / "a.onnx", kind)).fill(photo, hole)
    middle = filled[700:800, 1050:1150] / 257
    assert filled.dtype == np.uint16 and np.array_equal(filled[~hole], photo[~hole])
    assert middle[..., 0].mean() > 130 and 5 < middle[..., 1].std() < 12


@pytest.mark.parametrize(
    ("kind", "fault", "cause"),
    [
        ("lama", "swapped", "swaps red and blue"),
        ("migan", "swapped", "swaps red and blue"),
        ("lama", "inverted", "mask inverted"),
        ("migan", "inverted", "mask inverted"),
        ("lama", "unit", "another range"),
        ("lama", "large", "another range"),
        ("lama", "nan", "NaNs"),
        ("migan", "ring", "a ring"),
    ],
)
def test_a_model_that_fails_the_trial_is_refused_with_the_cause(tmp_path, kind, fault, cause):
    with pytest.raises(InputError, match=cause):
        Inpainter(onnx_file(tmp_path / "a.onnx", kind, fault))


def test_migans_blending_leaves_no_ring(tmp_path):
    photo = np.full((200, 260, 3), (225, 220, 210), np.uint8)
    filled = Inpainter(onnx_file(tmp_path / "a.onnx", "migan")).fill(photo * ~HOLE[..., None], HOLE)
    assert np.abs(filled.astype(int) - photo).max() <= 2


def test_onnx_says_when_the_card_that_was_asked_for_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.warns(DaftganWarning, match="the CPU is used"):
        Inpainter(onnx_file(tmp_path / "a.onnx", "migan"), "cuda").fill(scene(200, 260), HOLE)


@pytest.mark.parametrize(
    ("kind", "strength", "steps", "guidance"),
    [("StableDiffusionInpaint", 1, 20, 7.5), ("StableDiffusionXLInpaint", 0.9999, 21, 7.5), ("FluxFill", 1, 20, 30)],
)
def test_each_kind_of_pipeline_gets_the_settings_that_suit_it(tmp_path, monkeypatch, kind, strength, steps, guidance):
    import diffusers

    real, calls = getattr(diffusers, f"{kind}Pipeline"), []
    signature = inspect.signature(real.__call__)

    @functools.wraps(real.__call__)
    def call(*arguments, **settings):
        (bound := signature.bind(*arguments, **settings)).apply_defaults()
        calls.append(bound.arguments)
        return SimpleNamespace(images=[np.asarray(settings["image"]) / 255 * 0.9 + 0.05])

    stub = type("Stub", (), {"__call__": call, "to": lambda self, _: self, "set_progress_bar_config": Mock()})
    monkeypatch.setattr(real, "from_pretrained", lambda *_, **__: stub())
    (tmp_path / "model_index.json").write_text(json.dumps({"_class_name": real.__name__}))
    (tmp_path / "vae").mkdir()
    (tmp_path / "vae" / "a.safetensors").touch()
    Inpainter(tmp_path, "cpu", steps=20).fill(scene(200, 260), HOLE, prompt := "A STOP sign, (rusty:1.2)")
    names = "prompt", "strength", "num_inference_steps", "guidance_scale"
    assert [calls[-1][name] for name in names] == [prompt, strength, steps, guidance]
    assert np.asarray(calls[-1]["image"]).max(2).min() > 0


@pytest.mark.parametrize(("name", "cause"), [("a.onnx", "not an ONNX model"), ("big-lama.pt", "pickled")])
def test_other_files_are_refused(tmp_path, name, cause):
    (tmp_path / name).write_bytes(b"not a model")
    with pytest.raises(InputError, match=cause):
        Inpainter(tmp_path / name)


def test_diffusion_takes_its_settings_reports_progress_and_can_be_cancelled(small_pipeline):
    def filled(prompt="a bench", control=None, **settings):
        return Inpainter(small_pipeline, **{"steps": 3} | settings).fill(scene(200, 260), HOLE, prompt, control=control)

    shares = []
    usual = filled(control=Control(shares.append))
    assert np.array_equal(usual, filled()) and np.array_equal(usual[~HOLE], scene(200, 260)[~HOLE])
    assert shares == sorted(shares) and len({share for share in shares if 0 < share < 1}) >= 3
    for other in (filled("a dog"), filled(steps=2), filled(guidance=1), filled(negative_prompt="wood")):
        assert not np.array_equal(usual, other)
    shares.clear()
    with pytest.raises(Cancelled):
        filled(control=Control(shares.append, lambda: bool(shares)), steps=50)
    assert len(shares) == 1


def test_transformers_fetches_no_code(small_pipeline, monkeypatch):
    from transformers import CLIPTextConfig, CLIPTextModel

    from daftgan_core.networks.library import load_network

    folder, asked = small_pipeline / "text_encoder", []
    monkeypatch.setattr("transformers.modeling_utils.kernelize", lambda model, **_: asked.append(model))
    for load in (
        lambda: load_network(CLIPTextModel, CLIPTextConfig.from_pretrained(folder), folder / "model.safetensors"),
        lambda: Inpainter(small_pipeline, steps=1).fill(scene(200, 260), HOLE, "a bench"),
    ):
        monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
        load()
    assert not asked


@pytest.mark.parametrize("cause", ["code of its own", "no safetensors", "NaNs", "cannot be loaded"])
def test_a_bad_pipeline_is_refused(small_pipeline, tmp_path, cause):
    folder = shutil.copytree(small_pipeline, tmp_path / "copy")
    (weights,) = folder.glob("unet/*.safetensors")
    if cause == "code of its own":
        index = json.loads((folder / "model_index.json").read_text())
        (folder / "model_index.json").write_text(json.dumps(index | {"unet": ["mine", "UNet"]}))
    elif cause == "NaNs":
        save_file(
            {name: x * torch.nan for name, x in load_file(small_pipeline / "unet" / weights.name).items()}, weights
        )
    else:
        for path in folder.glob("*/*.safetensors") if cause == "no safetensors" else [weights]:
            path.rename(path.with_suffix(".bin"))
    with pytest.raises(InputError, match=cause):
        Inpainter(folder)


@pytest.mark.parametrize("engine", ["built-in", "diffusion"])
def test_a_card_without_kernels_gives_way_to_the_cpu(monkeypatch, small_pipeline, engine):
    model = small_pipeline if engine == "diffusion" else None
    expected = Inpainter(model, "cpu", steps=2).fill(scene(200, 260), HOLE, "red flower")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_cuda_runs", lambda: False)
    with pytest.warns(DaftganWarning, match="cannot run on the NVIDIA card"):
        assert np.array_equal((old := Inpainter(model, steps=2)).fill(scene(200, 260), HOLE, "red flower"), expected)
    assert old.device == "cpu"


def test_too_little_memory_is_said_and_writes_nothing(daftgan, small_pipeline, files, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "diffusers.StableDiffusionInpaintPipeline.__call__", lambda *_, **__: torch.empty(2**60, dtype=torch.uint8)
    )
    status, said = daftgan("fill", files[0], "--mask", files[1], "--model", small_pipeline, "-o", tmp_path / "out.png")
    assert (status, said) == (1, "daftgan: error: not enough memory\n") and not (tmp_path / "out.png").exists()


@pytest.mark.parametrize(
    "name", [*catalogue.IOPAINT_ERASERS, *catalogue.IOPAINT_UNRUNNABLE, *catalogue.IOPAINT_PIPELINES]
)
def test_a_model_that_is_not_installed_is_refused_unless_a_substitute_is_allowed(hub, name):
    with pytest.raises(InputError, match=r"--download|cannot be run here"):
        catalogue.resolve(name, None, False, Control())
    notices = []
    assert catalogue.resolve(name, None, False, Control(notify=notices.append), substitute=True) is None
    assert len(notices) == 1 and "built-in model is used" in notices[0] and not hub.requests


@pytest.mark.parametrize(
    ("name", "cause"), [("maker/other", "--download"), ("llama", "lama, migan"), ("a/b.onnx", "no such")]
)
def test_any_other_name_is_refused(no_models, name, cause):
    with pytest.raises(InputError, match=cause):
        Inpainter(name)


def test_an_iopaint_script_gets_the_model_it_names(daftgan, hub, files, tmp_path):
    model = onnx_file(tmp_path / "a.onnx", "migan")
    hub.repositories = {MIGAN.repository: {MIGAN.file: model.read_bytes()}}
    (config := tmp_path / "config.json").write_text(
        '{"prompt": "a cat", "sd_seed": 1, "use_croper": true}', "utf-8-sig"
    )
    command = "run", "--model", "MIGAN", "--image", files[0].parent, "--mask", files[1], "--output", tmp_path / "out"
    command += "--model-dir", tmp_path / "models", "--config", config, "--concat"
    status, said = daftgan(*command)
    assert status == 0 and said.count("built-in model is used") == 1 and "no effect here: use_croper" in said
    assert daftgan(*command, "--download")[0] == 0
    before, mask, after = np.split(read_photo(tmp_path / "out" / "a.png").photo.pixels, 3, 1)
    assert np.array_equal(before, scene(200, 260)) and np.array_equal(mask[..., 1], 255 * HOLE)
    assert np.array_equal(after, Inpainter("migan", model_dir=tmp_path / "models").fill(before, HOLE, seed=1))
    record = (tmp_path / "out" / ".daftgan-batch.jsonl").read_text().splitlines()
    assert json.loads(record[-1])["engine"] == digest(model)


def test_a_pipeline_is_fetched_by_its_name_at_the_hub(daftgan, hub, small_pipeline, files, tmp_path):
    parts = {path.relative_to(small_pipeline).as_posix(): path.read_bytes() for path in small_pipeline.rglob("*.*")}
    hub.repositories, out = {"maker/draws": parts}, tmp_path / "out.png"
    command = "fill", files[0], "--mask", files[1], "--prompt", "a bench", "-o", out, "--steps", 2
    assert "A diffusion model" in daftgan(*command)[1]
    assert daftgan(*command, "--model", "maker/draws", "--download")[0] == 0
    expected = Inpainter(small_pipeline, steps=2).fill(scene(200, 260), HOLE, "a bench")
    assert np.array_equal(read_photo(out).photo.pixels, expected)
