import dataclasses
import gzip
import itertools
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch.utils._python_dispatch import TorchDispatchMode

from daftgan_core import Inpainter, InputError, resources
from daftgan_core.cli.main import main
from daftgan_core.networks.backbones import ResNet18, Vgg19, frozen
from daftgan_core.networks.config import PRESETS
from daftgan_core.networks.damsm import Text
from daftgan_core.networks.inception import InceptionV3
from daftgan_core.networks.model import Model, load_model
from daftgan_core.networks.vocabulary import Vocabulary
from daftgan_core.training import losses, masks
from daftgan_core.training import run as running
from daftgan_core.training.batches import Renderer
from daftgan_core.training.corpus import list_photos
from daftgan_core.training.muon import Muon
from daftgan_core.training.objectives import FeatureObjective, PaperObjective
from daftgan_core.training.pack import read_pack, write_pack
from daftgan_core.training.recipe import RECIPES
from daftgan_core.training.samples import Sampler
from daftgan_core.training.trainer import Trainer, noise_for
from tests.helpers import disc, needs_cuda, save, scene

on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("training")
    (root / "photos").mkdir()
    for n in range(6):
        photo = cv2.circle(scene(80, 80, seed=n), (40, 40), 24, (250, 20, 20) if n % 2 else (20, 20, 250), -1)
        save(root / "photos" / f"{n}.png", photo)
        (root / "photos" / f"{n}.txt").write_text(["a blue teapot", "a red teapot"][n % 2])
    (root / "photos" / "broken.jpg").write_bytes(b"not a photo")
    torch.manual_seed(0)
    save_file(ResNet18().state_dict(), root / "resnet.safetensors")
    (root / "pack").mkdir()
    write_pack(list_photos(root / "photos"), 72, root / "pack", lambda _: None)
    return root


@pytest.fixture
def one_thread():
    """Threads add gradients up in varying order."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def train(daftgan, folder, out, *more):
    quick = ["--size", 64, "--batch", 3, "--text-steps", 5, "--save-every", 2, "--device", "cpu"]
    return daftgan("train", folder / "photos", "-o", out, "--backbone", folder / "resnet.safetensors", *quick, *more)


def test_an_interrupted_run_ends_as_an_unbroken_one_does(daftgan, folder, tmp_path, monkeypatch, one_thread):
    status, errors = train(daftgan, folder, tmp_path / "whole", "--steps", 4)
    assert status == 0 and "broken.jpg: not a readable photo" in errors
    step = Trainer.step

    def interrupted(self, *arguments):
        if self.steps == 3:
            raise KeyboardInterrupt
        return step(self, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "step", interrupted)
        assert train(daftgan, folder, tmp_path / "parts", "--steps", 4)[0] == 130
    assert "at step 2" in train(daftgan, folder, tmp_path / "parts", "--steps", 4)[1]
    whole, parts = (load_file(tmp_path / run / "checkpoint.safetensors") for run in ("whole", "parts"))
    assert whole.pop("seconds") > 0 and parts.pop("seconds") > 0
    torch.testing.assert_close(whole, parts, atol=1e-6, rtol=1e-4)
    assert [json.loads(line)["step"] for line in (tmp_path / "parts" / "losses.jsonl").read_text().splitlines()] == [
        2,
        4,
    ]
    assert cv2.imread(str(tmp_path / "parts" / "sheets" / "0000004.png")).shape[1] == 3 * 64
    photo, hole = scene(), disc((96, 128))
    assert (Inpainter(tmp_path / "parts" / "weights.safetensors").fill(photo, hole, "red teapot") != photo)[hole].any()


@pytest.mark.parametrize(("steps", "moved"), [(2, False), (3, True)])
def test_going_on_from_weights_warms_up_the_critic_and_keeps_old_words(daftgan, folder, tmp_path, steps, moved):
    assert train(daftgan, folder, tmp_path, "--from", "shipped", "--critic-steps", 2, "--steps", steps)[0] == 0
    old, new = load_model(resources.WEIGHTS), load_model(tmp_path / "weights.safetensors")
    assert "teapot" in new.vocabulary and "teapot" not in old.vocabulary
    assert torch.equal(old.read(["red flower"]).sentence, new.read(["red flower"]).sentence)
    trained = load_file(tmp_path / "checkpoint.safetensors")["learner.generator.head.weight"]
    assert torch.equal(trained, old.generator.head.weight) != moved


def test_minutes_end_a_run_by_the_clock_and_count_what_it_has_had(daftgan, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "time", SimpleNamespace(monotonic=itertools.count(step=20).__next__))
    for options, steps in (
        (("--minutes", 1), 3),
        (("--minutes", 1), 3),
        (("--minutes", 1.5), 5),
        (("--minutes", 9, "--steps", 6), 6),
    ):
        assert train(daftgan, folder, tmp_path, *options)[0] == 0
        assert load_model(tmp_path / "weights.safetensors").samples == 3 * steps
    assert train(daftgan, folder, tmp_path, "--minutes", "nan")[0] == 2


def test_a_pack_trains_with_no_download_codec_library_or_compiled_module(folder, tmp_path):
    absent = "imagecodecs tifffile pillow_heif psd_tools huggingface_hub PySide6 daftgan_core.kernels".split()
    code = f"import sys; sys.modules.update(dict.fromkeys({absent})); "
    code += "from daftgan_core.cli.main import main; sys.exit(main())"
    options = "--from shipped --size 64 --batch 3 --text-steps 2 --critic-steps 1 --steps 2".split()
    assert (
        subprocess.run([sys.executable, "-c", code, "train", folder / "pack", "-o", tmp_path, *options]).returncode == 0
    )
    assert load_model(tmp_path / "weights.safetensors").vocabulary.subjects[0] == "teapot"


@needs_cuda
def test_a_run_moves_between_cuda_and_the_cpu(daftgan, folder, tmp_path):
    for steps, device in ((7, "cuda"), (8, "cpu"), (14, "cuda")):
        options = "--from", "shipped", "--critic-steps", 1, "--steps", steps, "--device", device
        assert train(daftgan, folder, tmp_path, *options)[0] == 0
    assert load_model(tmp_path / "weights.safetensors").samples == load_model(resources.WEIGHTS).samples + 13 * 3


def stored(folder):
    packed = Path(__file__).parents[1] / "networks" / "stored" / "format-2.safetensors.gz"
    (path := folder / "old.safetensors").write_bytes(gzip.decompress(packed.read_bytes()))
    return path


def test_training_goes_on_from_weights_of_format_2(daftgan, folder, tmp_path):
    old = stored(tmp_path)
    assert train(daftgan, folder, tmp_path / "run", "--from", old, "--critic-steps", 1, "--steps", 3)[0] == 0
    new = load_model(tmp_path / "run" / "weights.safetensors")
    assert "teapot" in new.vocabulary.subjects and new.finder and new.samples == load_model(old).samples + 6


def test_a_checkpoint_of_format_2_resumes_with_its_model_and_step(daftgan, folder, tmp_path):
    old = load_model(path := stored(tmp_path))
    with safe_open(path, "numpy") as file:
        state = old.state_dict(prefix="model.") | {"steps": torch.tensor([40, 0]), "critic.gone": torch.zeros(1)}
        save_file(state, tmp_path / "checkpoint.safetensors", file.metadata())
    status, said = train(daftgan, folder, tmp_path, "--critic-steps", 1, "--steps", 43)
    new = load_model(tmp_path / "weights.safetensors")
    assert status == 0 and "at step 40" in said and new.samples == old.samples + 6
    torch.testing.assert_close(new.generator.head.weight, old.generator.head.weight, atol=0.01, rtol=0)


def test_a_grown_model_draws_what_it_drew(tmp_path):
    old = load_model(stored(tmp_path))
    new = old.grown(dataclasses.replace(old.config, context=True, blocks=(1, 2)), old.vocabulary).eval()
    inputs = torch.rand(1, 3, 32, 32), torch.from_numpy(masks.centre(32)).float()[None, None], old.read(["red"])
    noise = old.prior.noise(old.prior.unposed(1, torch.Generator()), (16, 16), torch.Generator())
    assert torch.equal(old(*inputs, noise).image, new(*inputs, noise).image)


def batches(folder, model, recipe, device="cpu", side=64):
    photos = read_pack(folder / "pack")
    sampler, renderer = Sampler(photos, model.vocabulary, recipe, 0), Renderer(photos, side, torch.device(device))
    for samples, random in map(sampler.batch, itertools.count()):
        yield renderer.render(samples, random), [sample.prompt for sample in samples]


@on_each_device
def test_the_paper_preset_takes_a_step_with_the_papers_losses(folder, device):
    torch.manual_seed(0)
    model = Model(PRESETS["paper"], Vocabulary(["red", "blue"])).to(device).eval().requires_grad_(False)
    objective = PaperObjective(model, frozen(InceptionV3()), frozen(Vgg19())).to(device)
    trainer = Trainer(model, objective, recipe := dataclasses.replace(RECIPES["paper"], batch=2))
    generator = trainer.learner.generator
    watched = [generator.encoder[0].valid.weight, generator.head.weight, objective.critic.body[0].weight]
    before = [parameter.detach().clone() for parameter in watched]
    terms = trainer.step(
        *next(each for each in batches(folder, model, recipe, device, 256) if len(set(each[1])) == 2), 0
    )
    assert terms.keys() == {"perceptual", "adversarial", "attention", "damsm", "hinge", "penalty"}
    assert all(value.isfinite() and value != 0 for value in terms.values())
    assert not any(map(torch.equal, before, watched))


def test_muon_steps_against_the_gradient_equally_in_every_direction():
    torch.manual_seed(0)
    weight = torch.nn.Parameter(torch.zeros(6, 4, 3, 3))
    weight.grad = gradient = torch.randn(6, 4, 3, 3) * torch.logspace(0, -1.5, 6)[:, None, None, None]
    Muon([weight], torch.tensor(1.0), torch.float32).step()
    sizes = torch.linalg.svdvals(weight.detach().flatten(1))
    assert sizes.min() > 0.55 * sizes.max() and ((weight * gradient).sum((1, 2, 3)) < 0).all()
    assert weight.detach().square().mean().sqrt() == pytest.approx(0.2, rel=0.25)


def test_hinge_and_penalty_have_the_values_of_equation_13():
    assert losses.hinge(*torch.tensor([0.25, 0.5, -3])).item() == 0.75 + 1.5 / 2
    penalty = losses.matching_aware_penalty(
        lambda x, s: 0.5 * x.sum(1) + 2 * s[:, 0], torch.rand(3, 4), torch.rand(3, 2)
    )
    assert penalty.item() == pytest.approx(2 * (1 + 2) ** 6)


def test_damsm_prefers_matching_pairs_and_ignores_padding_and_alike_pairs():
    ideas, distinct = torch.eye(4), torch.zeros(4, 4, dtype=torch.bool)
    text = Text(ideas, torch.stack([ideas, torch.rand(4, 4)], 1), torch.tensor([[False, True]] * 4))
    regions = ideas[:, None].expand(4, 3, 4)
    matched = losses.damsm(regions, ideas, text, distinct)
    assert matched < 0.01 < 10 < losses.damsm(regions.roll(1, 0), ideas.roll(1, 0), text, distinct)
    assert matched == losses.damsm(regions, ideas, text._replace(words=torch.stack([ideas, -ideas], 1)), distinct)
    assert losses.damsm(regions.roll(1, 0), ideas, text, ~distinct) == 0


def test_irregular_masks_cover_20_to_50_percent():
    shares = [masks.irregular(128, np.random.default_rng(seed)).mean() for seed in range(40)]
    assert 0.2 <= min(shares) < 0.25 and 0.42 < max(shares) <= 0.5


def test_captions_are_read_as_people_save_them(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("sub/a.JPG", "b.png", "c.png", ".hidden.png"):
        (tmp_path / name).touch()
    (tmp_path / "b.TXT").write_bytes(b"\xef\xbb\xbfone\r\n\r\ntwo\r\n")
    (tmp_path / "metadata.jsonl").write_bytes(
        b'\xef\xbb\xbf\r\n{"File_Name": "sub\\\\a.JPG", "Caption": "caf\xc3\xa9"}\r\n\r\n'
    )
    assert {e.name: e.captions for e in list_photos(tmp_path)} == {
        "b.png": ("one", "two"),
        "c.png": (),
        "sub/a.JPG": ("café",),
    }
    (tmp_path / "metadata.jsonl").write_text('\n{"file_name": 3}')
    with pytest.raises(InputError, match=r"metadata\.jsonl, line 2"):
        list_photos(tmp_path)


TRAIN_AND_KEEP = """
import os, sys
from safetensors import safe_open
from safetensors.torch import save_file
from daftgan_core.cli.main import main
from daftgan_core.training import run

def train(job, report, train=run.train):
    save_file(train(job, report).state(), job.folder / f"rank-{os.environ['RANK']}.safetensors")

run.train = train
sys.exit(main())
"""


def test_two_processes_end_with_the_same_changed_weights(daftgan, folder, tmp_path):
    def torchrun(*arguments):
        launcher = "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"
        command = [sys.executable, "-m", *launcher, tmp_path / "train.py", *map(str, arguments)]
        return subprocess.run(command, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, timeout=240).returncode

    (tmp_path / "train.py").write_text(TRAIN_AND_KEEP)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = "--from", "shipped", "--critic-steps", 1, "--steps", 3
    assert train(torchrun, folder, tmp_path / "two", *options) == 0
    assert train(daftgan, folder, tmp_path / "one", *options)[0] == 0
    first, second = (load_file(tmp_path / "two" / f"rank-{rank}.safetensors") for rank in (0, 1))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    start, alone = load_model(resources.WEIGHTS), load_file(tmp_path / "one" / "checkpoint.safetensors")
    for name in ("generator.head.weight", "generator.from_noise.bias", "finder.embed.weight"):
        assert not torch.equal(first[f"learner.{name}"], start.state_dict()[name])
        assert not torch.equal(first[f"learner.{name}"], alone[f"learner.{name}"])  # the other's batches counted
    assert load_model(tmp_path / "two" / "weights.safetensors").samples == start.samples + 12
    assert len((tmp_path / "two" / "losses.jsonl").read_text().splitlines()) == 2


def started(folder, device="cpu"):
    """Return a trainer of the built-in model, and its batches."""
    torch.manual_seed(0)
    model, recipe = load_model(resources.WEIGHTS).to(device), dataclasses.replace(RECIPES["compact"], batch=6)
    trainer = Trainer(model, FeatureObjective(model, model.context).to(device), recipe)
    return trainer, batches(folder, model, recipe, device)


def test_mixed_precision_gives_nearly_the_same_losses(folder):
    results = []
    for mixed in (False, True):
        trainer, given = started(folder)
        trainer.mixed_precision = mixed
        results.append({name: float(value) for name, value in trainer.step(*next(given), 0).items()})
    assert results[0] != results[1] == pytest.approx(results[0], rel=0.15, abs=0.02)


@pytest.mark.parametrize("native", [False, True])
def test_a_cpu_trains_in_mixed_precision_only_if_it_has_the_instructions(folder, monkeypatch, native):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert started(folder)[0].mixed_precision is native


@on_each_device
def test_a_step_that_overflows_changes_nothing(folder, device):
    trainer, given = started(folder, device)
    trainer.step(*next(given), 0)
    trainer.objective.backbone.conv1.bias.fill_(torch.inf)
    learnt = [*trainer.learner.parameters(), *trainer.objective.critic.parameters()]
    before = [parameter.detach().clone() for parameter in learnt]
    assert not trainer.step(*next(given), 0)["perceptual"].isfinite()
    assert all(map(torch.equal, before, learnt))
    assert all(value.isfinite().all() for name, value in trainer.state().items() if name.startswith("optimizer"))


def test_a_step_could_be_recorded(folder):
    """It must read no tensor's value, make no tensor from Python's, and take the same shapes each time."""
    trainer, given = started(folder)
    trainer.step(*(first := next(given)), 0)
    (batch, prompts), called = next(given), set()
    assert [x.shape for x in batch] == [x.shape for x in first[0]]
    text, noise = trainer.model.read(prompts), noise_for(trainer.model, batch, torch.Generator())

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            called.add(function.__name__.split(".")[0])
            return function(*arguments, **options or {})

    with Watch():
        trainer._learn(batch, text, noise)
    assert "_fused_adam_" in called and not called & {"_local_scalar_dense", "nonzero", "lift_fresh", "rand"}


@needs_cuda
def test_recorded_steps_learn_what_plain_ones_do(folder):
    (recorded, given), (plain, same) = started(folder, "cuda"), started(folder, "cuda")
    plain.replay, start = None, plain.learner.generator.head.weight.detach().clone()
    for _ in range(14):
        with recorded.aside():
            batch = next(given)
        ours, theirs = recorded.step(*batch, 0), plain.step(*next(same), 0)
        torch.testing.assert_close(ours, theirs, rtol=0.05, atol=0.01)
    ours, theirs = ((each.learner.generator.head.weight.detach() - start).flatten() for each in (recorded, plain))
    assert recorded.replay.recording and (ours - theirs).norm() < 0.2 * theirs.norm()


def test_a_close_up_shows_the_hole_in_full_and_any_other_view_the_whole_halved(folder):
    model = load_model(resources.WEIGHTS)
    batch, _ = next(batches(folder, model, RECIPES["compact"], side=256))
    views = FeatureObjective(model, model.context).view(batch, batch.image)
    assert batch.close_up.any() and not batch.close_up.all() and views.hole.flatten(1).any(1).all()
    for image, seen, close_up, focus in zip(batch.image, views.real, batch.close_up, batch.focus, strict=True):
        (left, top), side = ((focus - 56).clamp(0, 144), 112) if close_up else (14 + focus % 4, 224)
        part = torch.nn.functional.avg_pool2d(image[:, top : top + side, left : left + side], side // 112)
        torch.testing.assert_close(seen, part, atol=1e-3, rtol=0)


@pytest.mark.parametrize("how", [[], ["--network-only"]])
def test_evaluate_prints_each_figure(folder, tmp_path, capsys, how):
    pytest.importorskip("torchmetrics")
    save_file(InceptionV3().state_dict(), weights := tmp_path / "inception.safetensors")
    options = "--limit", 3, "--no-prompts", "--inception", weights, "--sheet", tmp_path / "sheet.png"
    assert main(["evaluate", str(folder / "photos"), *map(str, options), *how]) == 0
    lines = re.findall(r"(\w+): FID \S+, KID x 100 \S+, PSNR (\S+), SSIM (\S+)", capsys.readouterr().out)
    (_, thin, alike), (_, central, _) = lines
    assert [line[0] for line in lines] == ["irregular", "centre"] and 0.7 < float(alike) < 1
    assert 20 < float(thin) < 50 and 10 < float(central) < 50 and thin != central
    sheet = cv2.imread(str(tmp_path / "sheet.png"))
    assert sheet.shape == (5 * 256, 3 * 256, 3)
    photos, webs, by_web, squares, by_square = (np.hsplit(row, 3) for row in np.vsplit(sheet, 5))
    assert webs[0][64:192, 64:192].any() and not squares[0][64:192, 64:192].any()
    for printed, fills in ((thin, by_web), (central, by_square)):
        assert float(printed) == pytest.approx(np.mean(list(map(cv2.PSNR, photos, fills))), abs=0.01)
