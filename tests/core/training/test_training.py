import gzip
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.utils._python_dispatch import TorchDispatchMode

from daftgan_core import Inpainter, InputError, resources
from daftgan_core.cli.main import main
from daftgan_core.networks.backbones import Panel, ResNet18, Vgg16, Vgg19, frozen
from daftgan_core.networks.config import PRESETS
from daftgan_core.networks.damsm import Text
from daftgan_core.networks.inception import InceptionV3
from daftgan_core.networks.model import Model, load_model
from daftgan_core.networks.vocabulary import Vocabulary
from daftgan_core.training import losses, masks
from daftgan_core.training.batches import Sample, Stack
from daftgan_core.training.corpus import list_photos
from daftgan_core.training.objectives import Emphasis, FeatureObjective, PaperObjective
from daftgan_core.training.recipe import RECIPES, THOROUGH
from daftgan_core.training.trainer import Trainer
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
    save_file(Vgg16().state_dict(), root / "vgg.safetensors")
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
    trained = load_file(tmp_path / "checkpoint.safetensors")["generator.head.weight"]
    assert torch.equal(trained, old.generator.head.weight) != moved


def test_a_run_keeps_the_recipe_that_it_began_with(daftgan, folder, tmp_path):
    options = "--vgg", folder / "vgg.safetensors", "--steps"
    assert train(daftgan, folder, tmp_path, *options, 1, "--thorough")[0] == 0
    assert train(daftgan, folder, tmp_path, *options, 2)[0] == 0
    state = load_file(tmp_path / "checkpoint.safetensors")
    assert state["steps"][0] == 2 and "critic.outputs.5.weight" in state
    assert train(daftgan, folder, tmp_path / "quick", *options, 1)[0] == 0
    status, errors = train(daftgan, folder, tmp_path / "quick", *options, 2, "--thorough")
    assert status != 0 and "was begun without --thorough" in errors


@needs_cuda
@pytest.mark.parametrize("how", [[], ["--thorough"]])
def test_a_run_moves_between_cuda_and_the_cpu(daftgan, folder, tmp_path, how):
    options = *how, "--from", "shipped", "--critic-steps", 1, "--vgg", folder / "vgg.safetensors"
    for steps, device in ((7, "cuda"), (8, "cpu"), (14, "cuda")):
        assert train(daftgan, folder, tmp_path, *options, "--steps", steps, "--device", device)[0] == 0
    assert load_model(tmp_path / "weights.safetensors").samples == load_model(resources.WEIGHTS).samples + 13 * 3
    assert ("critic.outputs.5.weight" in load_file(tmp_path / "checkpoint.safetensors")) == bool(how)


def test_training_goes_on_from_weights_of_format_1(daftgan, folder, tmp_path):
    stored = Path(__file__).parents[1] / "networks" / "stored" / "format-1.safetensors.gz"
    (old := tmp_path / "old.safetensors").write_bytes(gzip.decompress(stored.read_bytes()))
    assert train(daftgan, folder, tmp_path / "run", "--from", old, "--critic-steps", 1, "--steps", 3)[0] == 0
    new = load_model(tmp_path / "run" / "weights.safetensors")
    assert "teapot" in new.vocabulary and new.samples == load_model(old).samples + 6


@on_each_device
def test_the_paper_preset_takes_a_step_with_the_papers_losses(device):
    torch.manual_seed(0)
    model = Model(PRESETS["paper"], Vocabulary(["red", "blue"])).to(device).eval().requires_grad_(False)
    objective = PaperObjective(model, frozen(InceptionV3()), frozen(Vgg19())).to(device)
    trainer, hole = Trainer(model, objective, RECIPES["paper"]), masks.centre(256)
    watched = [
        trainer.generator.encoder[0].valid.weight,
        trainer.generator.head.weight,
        objective.critic.body[0].weight,
    ]
    before = [parameter.detach().clone() for parameter in watched]
    terms = trainer.step(
        Stack.of([Sample(scene(256, 256, seed=n), hole, hole, p) for n, p in enumerate(["red", "blue"])]), 0
    )
    assert terms.keys() == {"perceptual", "adversarial", "attention", "damsm", "hinge", "penalty"}
    assert all(value.isfinite() and value != 0 for value in terms.values())
    assert not any(map(torch.equal, before, watched))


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


def test_two_processes_train_as_one_on_both_their_batches(daftgan, folder, tmp_path):
    def torchrun(*arguments):
        launcher = "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"
        command = [sys.executable, "-m", *launcher, "-m", "daftgan_core.cli.main", *map(str, arguments)]
        return subprocess.run(command, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, timeout=240).returncode

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    assert train(torchrun, folder, tmp_path / "two", "--steps", 2) == 0
    assert train(daftgan, folder, tmp_path / "one", "--steps", 2)[0] == 0
    one, two = (load_model(tmp_path / run / "weights.safetensors") for run in ("one", "two"))
    assert (one.samples, two.samples) == (6, 12) and not torch.equal(
        one.generator.head.weight, two.generator.head.weight
    )
    assert (
        len((tmp_path / "two" / "losses.jsonl").read_text().splitlines()) == 1
        and (tmp_path / "two" / "losses.png").exists()
    )


def test_mixed_precision_gives_nearly_the_same_losses():
    hole, results = masks.centre(64), []
    batch = Stack.of(
        [Sample(scene(64, 64, seed=n), hole, hole, p) for n, p in enumerate(["red flower", "blue bird", ""])]
    )
    for mixed in (False, True):
        torch.manual_seed(0)
        model = load_model(resources.WEIGHTS)
        trainer = Trainer(model, FeatureObjective(model, frozen(ResNet18())), RECIPES["compact"])
        trainer.mixed_precision = mixed
        results.append({name: float(value) for name, value in trainer.step(batch, 0).items()})
    assert results[0] != results[1] == pytest.approx(results[0], rel=0.15, abs=0.02)


def thorough_trainer(device):
    torch.manual_seed(0)
    model = load_model(resources.WEIGHTS).to(device)
    objective = FeatureObjective(model, Panel(frozen(Vgg16()), frozen(ResNet18())))
    return Trainer(model, objective.to(device), THOROUGH)


@pytest.mark.parametrize("native", [False, True])
def test_a_cpu_trains_in_mixed_precision_only_if_it_has_the_instructions(monkeypatch, native):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert thorough_trainer("cpu").mixed_precision is native


def stack_of(prompts, step=0):
    hole = masks.centre(64)
    return Stack.of([Sample(scene(64, 64, seed=step + n), hole, hole, p) for n, p in enumerate(prompts)], (step % 3, 1))


@on_each_device
def test_a_step_that_overflows_changes_nothing(device):
    trainer, stack = thorough_trainer(device), stack_of(["red flower", "blue bird", ""])
    trainer.step(stack, 0)
    trainer.objective.backbone.vgg.features[0].bias.fill_(torch.inf)
    learnt = [*trainer.generator.parameters(), *trainer.objective.critic.parameters()]
    before = [parameter.detach().clone() for parameter in learnt]
    assert not trainer.step(stack, 0)["perceptual"].isfinite()
    assert all(map(torch.equal, before, learnt))


def test_a_thorough_step_could_be_recorded():
    """It must read no tensor's value, and make no tensor from Python's."""
    trainer, stack = thorough_trainer("cpu"), stack_of(["red flower", "blue bird", ""])
    trainer.step(stack, 0)
    batch, text, called = stack.opened(), trainer.model.read(stack.prompts), set()
    noise = trainer.noise(batch, text, torch.Generator())

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            called.add(function.__name__.split(".")[0])
            return function(*arguments, **options or {})

    with Watch():
        trainer._learn(batch, text, noise)
    assert "_fused_adam_" in called and not called & {"_local_scalar_dense", "nonzero", "lift_fresh", "rand"}


@needs_cuda
def test_recorded_steps_learn_what_plain_ones_do():
    recorded, plain = thorough_trainer("cuda"), thorough_trainer("cuda")
    plain._replay, start = None, plain.generator.head.weight.detach().clone()
    for step in range(14):
        stack = stack_of(["red flower", "blue bird", "grass" * (step % 2), ""], step)
        ours, theirs = ({k: float(v) for k, v in each.step(stack, 0).items()} for each in (recorded, plain))
        assert ours == pytest.approx(theirs, rel=0.05, abs=0.01)
    ours, theirs = ((each.generator.head.weight.detach() - start).flatten() for each in (recorded, plain))
    assert len(recorded._replay._recordings) == 2 and (ours - theirs).norm() < 0.2 * theirs.norm()


def test_each_close_up_shows_its_own_subject_wherever_that_is():
    mattes = [disc((256, 256), centre, 12) for centre in ((40, 40), (215, 215), (40, 215))]
    batch = Stack.of(
        [Sample(np.dstack([matte * np.uint8(255)] * 3), matte.view(np.uint8), matte, "bird") for matte in mattes]
    ).opened()
    objective = FeatureObjective(load_model(resources.WEIGHTS), frozen(ResNet18()), Emphasis(close_ups=1))
    views = objective.view(batch, -torch.ones_like(batch.image), torch.Generator().manual_seed(0))
    assert views.close_up and (views.real_features[0] != views.fake_features[0]).flatten(1).any(1).all()


@pytest.mark.parametrize("how", [[], ["--network-only"]])
def test_evaluate_prints_each_figure(folder, tmp_path, capsys, how):
    pytest.importorskip("torchmetrics")
    save_file(InceptionV3().state_dict(), weights := tmp_path / "inception.safetensors")
    options = "--limit", 3, "--no-prompts", "--inception", weights, "--sheet", tmp_path / "sheet.png"
    assert main(["evaluate", str(folder / "photos"), *map(str, options), *how]) == 0
    lines = re.findall(r"(\w+): FID \S+, KID x 100 \S+, PSNR (\S+), SSIM (\S+)", capsys.readouterr().out)
    (_, thin, alike), (_, central, _) = lines
    assert [line[0] for line in lines] == ["irregular", "centre"] and 0.7 < float(alike) < 1
    assert 25 < float(thin) < 50 and 15 < float(central) < 50 and thin != central
    sheet = cv2.imread(str(tmp_path / "sheet.png"))
    assert sheet.shape == (5 * 256, 3 * 256, 3)
    photos, webs, by_web, squares, by_square = (np.hsplit(row, 3) for row in np.vsplit(sheet, 5))
    assert webs[0][64:192, 64:192].any() and not squares[0][64:192, 64:192].any()
    for printed, fills in ((thin, by_web), (central, by_square)):
        assert float(printed) == pytest.approx(np.mean(list(map(cv2.PSNR, photos, fills))), abs=0.01)
