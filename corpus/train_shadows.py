"""Train resources/shadows.safetensors. It takes about 16 minutes on one core that has bfloat16.

    python corpus/train_shadows.py GROUNDS PENN_FUDAN SCENES_FILE

GROUNDS is a folder of photos. The shipped weights had 5,000 from the corpus's scenes: Flickr8k's whose captions name
some kind of ground, BSDS500's training and validation photos, and the Houses data set's fronts and bedrooms.
PENN_FUDAN is the Penn-Fudan pedestrian set (Wang, Shi, Song and Shen, 2007), whose people are pasted on them.
SCENES_FILE keeps the drawn scenes and their features, 2 GB, for the next run.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from shadow_scenes import Scenes, pedestrians
from torch import Tensor
from tqdm import trange

from daftgan_core.downloads.published import SEGMENT_ANYTHING
from daftgan_core.networks.devices import CPU, quickly
from daftgan_core.selection.sam import Features
from daftgan_core.selection.things.shadow_network import WEIGHTS, ShadowNetwork, boxes_of, features_of
from daftgan_core.system import reusing_memory
from daftgan_core.training.muon import Muon

SCENES = 2700
STEPS = 3000
BATCH = 12
LOOKED_AT_ONCE = 4
RATE = 6e-3
SMALLEST = 40
"""A thing with fewer pixels in sight is not asked about."""


def draw_scenes(scenes: Scenes) -> dict[str, Tensor]:
    """The pictures and features have a row for each scene, and the rest a row for each thing."""
    segmenter = Path(hf_hub_download(SEGMENT_ANYTHING.repository, SEGMENT_ANYTHING.file))
    rows: dict[str, list[Tensor]] = {name: [] for name in ("rgb", *Features._fields, "scene", "outline", "shade")}
    for start in trange(0, SCENES, LOOKED_AT_ONCE, desc="drawing", mininterval=20):
        drawn = [scenes.draw() for _ in range(LOOKED_AT_ONCE)]
        rgb = torch.from_numpy(np.stack([picture for picture, _, _ in drawn])).permute(0, 3, 1, 2)
        rows["rgb"].append(rgb)
        for name, level in features_of(rgb.float(), segmenter, "cpu")._asdict().items():
            rows[name].append(level.bfloat16())
        for number, (_, outlines, shades) in enumerate(drawn, start):
            asked = outlines.sum((1, 2)) >= SMALLEST
            own_and_any = np.stack(np.broadcast_arrays(shades, shades.any(0)), 1)[asked]
            rows["scene"].append(torch.full((asked.sum(),), number))
            rows["outline"].append(torch.from_numpy(outlines[asked]))
            rows["shade"].append(F.avg_pool2d(torch.from_numpy(own_and_any).float(), 2).mul(4).byte())
    return {name: torch.cat(parts).contiguous() for name, parts in rows.items()}


def loss_of(logits: Tensor, shade: Tensor, outline: Tensor) -> Tensor:
    """Cross-entropy, and Dice's overlap so that a thin shadow counts as much as a broad one."""
    counted = 1 - F.avg_pool2d(outline, 2)
    entropy = F.binary_cross_entropy_with_logits(logits, shade, counted, reduction="none").mean((0, 2, 3))
    chances, own = logits[:, :1].sigmoid() * counted, shade[:, :1]
    overlap = (2 * (chances * own).sum((1, 2, 3)) + 20) / ((chances + own).sum((1, 2, 3)) + 20)
    return 12 * entropy[0] + 3 * entropy[1] + 1 - overlap.mean()


def train(rows: dict[str, Tensor]) -> ShadowNetwork:
    network = ShadowNetwork().to(memory_format=torch.channels_last)
    torch.nn.init.constant_(network.marks.bias, -4)
    matrices = [each for name, each in network.named_parameters() if each.ndim > 1 and "marks" not in name]
    others = [each for name, each in network.named_parameters() if each.ndim == 1 or "marks" in name]
    rate = torch.tensor(RATE)
    optimisers = Muon(matrices, rate, torch.bfloat16), torch.optim.Adam(others, rate, fused=True)
    boxes = boxes_of(rows["outline"].numpy())
    mean_loss = 0.0
    for step in (bar := trange(STEPS, desc="training", mininterval=20)):
        rate.fill_(RATE * min((step + 1) / 40, 1, 1.6 * (1 - step / STEPS)))
        things = torch.randint(len(boxes), (BATCH,))
        scene = rows["scene"][things]
        batch = [rows[name][scene] for name in ("rgb", *Features._fields)]
        batch += [rows["outline"][things, None], rows["shade"][things]]
        places = boxes[things]
        if step % 2:
            batch = [each.flip(3) for each in batch]
            places = torch.tensor([0, 1, 0, 1]) + places[:, [0, 3, 2, 1]] * torch.tensor([1, -1, 1, -1])
        rgb, *features, outline, shade = batch
        outline = outline.float()
        if step % 3 == 0:  # real outlines are a little off
            outline = outline.roll(torch.randint(-1, 2, (2,)).tolist(), (2, 3))
        with quickly(CPU):
            logits = network(rgb.float(), outline, places, Features(*features))
        loss = loss_of(logits, shade / 4, outline)
        loss.backward()
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        mean_loss += (loss.item() - mean_loss) / min(step + 1, 100)
        bar.set_postfix(loss=mean_loss, refresh=False)
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("grounds", "penn_fudan", "scenes_file"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    torch.manual_seed(0)
    with reusing_memory():
        if not args.scenes_file.exists():
            scenes = Scenes(sorted(args.grounds.iterdir()), pedestrians(args.penn_fudan))
            save_file(draw_scenes(scenes), args.scenes_file)
        weights = train(load_file(args.scenes_file)).state_dict()
    save_file({name: value.half().contiguous() for name, value in weights.items()}, WEIGHTS)
