"""Trains resources/car_paint.onnx, which tells a car's paint from its glass, tyres and trim where colour cannot.

    python corpus/train_car_paint.py CARS OTHERS resources/car_paint.onnx

CARS is a folder of photos each cropped to one car; the shipped network saw the training half of Stanford Cars. OTHERS
holds photos of anything else. Nobody labels them: a vivid car's paint is told by its colour. The network sees only
grey. In its weakest channel a red car is a black one, with true reflections, and in its strongest a silver one.
"""

import argparse
import io
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnx
import torch
import torch.nn.functional as F
from onnx import helper, numpy_helper
from torch import Tensor, nn

from daftgan_core.imaging.geometry import Box
from daftgan_core.networks.backbones import ResNet18, pretrained, standardise
from daftgan_core.networks.devices import CPU, quickly

HEIGHT, WIDTH = 128, 224
BATCH = 16
UNKNOWN = 128
"""In a label, where 255 is paint and 0 is not."""
HELD_OUT = 96


class Example(NamedTuple):
    rgb: np.ndarray
    label: np.ndarray
    is_car: bool


def labelled(rgb: np.ndarray) -> Example | None:
    """None unless a vivid colour fills much of the photo's middle, and little of its rim."""
    hue, saturation, value = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV).astype(np.int16))
    middle = Box.of(rgb).grown(-min(hue.shape) // 4).slices
    vivid = (saturation > 150) & (value > 60)
    counts = np.bincount(hue[middle][vivid[middle]], minlength=180)
    gap = np.abs((hue - np.argmax(sum(np.roll(counts, shift) for shift in range(-4, 5))) + 90) % 180 - 90)
    if (vivid & (gap < 8))[middle].mean() < 0.18:
        return None
    chroma = saturation.astype(np.int32) * value // 255
    paint = (gap < 11) & (saturation > 75) & (chroma > 22)
    if np.concatenate([paint[0], paint[-1], paint[:, 0], paint[:, -1]]).mean() > 0.04:
        return None
    # Paint that mirrors the sky or the sun has little of its colour left.
    near = cv2.morphologyEx(paint.view(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)) > 0
    doubtful = ((gap < 30) & (saturation > 25) & (value > 110)) | (near & (value > 170))
    return Example(rgb, np.where(paint, 255, doubtful * UNKNOWN).astype(np.uint8), True)


def unlabelled(rgb: np.ndarray, is_car: bool) -> Example:
    return Example(rgb, np.full(rgb.shape[:2], UNKNOWN, np.uint8), is_car)


def read(path: Path) -> np.ndarray:
    rgb = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    return cv2.resize(rgb, Box.of(rgb).shape_at(min(1, 400 / max(rgb.shape)))[::-1], interpolation=cv2.INTER_AREA)


def seen(example: Example, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A loose crop in grey, and its label."""
    box = Box.of(example.rgb)
    slack = random.uniform(-0.07, 0.05, 4) if example.is_car else random.uniform(-0.35, 0.03, 4)
    top, left, bottom, right = box + slack * [-box.height, -box.width, box.height, box.width]
    if random.random() < 0.5:
        left, right = right, left
    tilt = random.normal(0, 0.025) * box.width
    corners = np.float32([[left, top - tilt], [right, top + tilt], [left, bottom - tilt]])
    matrix = cv2.getAffineTransform(corners, np.float32([[0, 0], [WIDTH, 0], [0, HEIGHT]]))
    rgb = cv2.warpAffine(example.rgb, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    label = cv2.warpAffine(example.label, matrix / 2, (WIDTH // 2, HEIGHT // 2), flags=cv2.INTER_NEAREST)
    red, green, blue = cv2.split(rgb)
    weakest, strongest = (np.float32(pick(pick(red, green), blue)) / 255 for pick in (np.minimum, np.maximum))
    share = np.clip(random.uniform(-0.6, 1.7), 0.04, 1)
    grey = weakest + share * (strongest - weakest)
    if share == 1:  # white paint is lighter than any channel of a vivid one
        grey += np.minimum(random.uniform(0, 1.6) * (strongest - weakest), 0.85) * (1 - grey)
    return np.float32(grey ** np.exp(random.normal(0, 0.15)) * random.uniform(0.85, 1.1)).clip(0, 1), label


def block(inputs: int, outputs: int, size: int = 3, spacing: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, padding=spacing * (size // 2), dilation=spacing, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU())


class CarPaint(nn.Module):
    """A small U-Net on the first five blocks of a frozen ResNet-18."""

    def __init__(self) -> None:
        super().__init__()
        self.resnet = pretrained(ResNet18())
        del self.resnet.layer3[1]
        self.narrow = block(256, 64, 1)
        self.wide = nn.ModuleList(block(64, 64, 3, spacing) for spacing in (1, 2, 4))
        self.whole = nn.Sequential(nn.Conv2d(256, 64, 1), nn.ReLU())
        self.is_car = nn.Conv2d(128, 1, 1)
        self.skips = nn.ModuleList([block(128, 64, 1), block(64, 40, 1)])
        self.ups = nn.ModuleList([block(64, 40), block(40, 16)])
        self.edges = nn.Conv2d(1, 16, 4, 2, 1)
        self.head = nn.Sequential(block(16, 8), nn.Conv2d(8, 1, 1))

    def forward(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        """Log odds: that each pixel is paint, at half size, and that the picture is of a car."""
        fine, middle, coarse = self.resnet(torch.cat([2 * grey - 1] * 3, 1))
        whole = self.whole(coarse.mean((2, 3), keepdim=True))
        x = self.narrow(coarse) + whole
        for layer in self.wide:
            x = x + layer(x)
        is_car = self.is_car(torch.cat([whole, x.mean((2, 3), keepdim=True)], 1))
        for features, skip, up in zip((middle, fine), self.skips, self.ups, strict=True):
            x = up(doubled(x) + skip(features))
        return self.head(doubled(x) + self.edges(4 * grey - 2).relu()), is_car


def doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")


def batch_of(examples: list[Example], random: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
    greys, labels = zip(*(seen(example, random) for example in examples), strict=True)
    cars = torch.tensor([float(example.is_car) for example in examples])
    return torch.from_numpy(np.stack(greys))[:, None], torch.from_numpy(np.stack(labels))[:, None], cars


def export(network: CarPaint, path: Path) -> None:
    """The weights are stored in half precision."""
    written = io.BytesIO()
    example = (torch.zeros(1, 1, HEIGHT, WIDTH),)
    standardise(example[0])  # so that its constants are made before the trace
    torch.onnx.export(network.eval(), example, written, output_names=["paint", "is_car"], dynamo=False)
    model = onnx.load_from_string(written.getvalue())
    for tensor in model.graph.initializer:
        name = tensor.name
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"{name}.half"))
        model.graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    onnx.save(model, path)


def report(network: CarPaint, examples: list[Example]) -> str:
    grey, label, cars = batch_of(examples, np.random.default_rng(1))
    with torch.no_grad():
        paint, is_car = network.eval()(grey)
    marked, true = (paint > 0) & (label != UNKNOWN), label == 255
    right = ((is_car.flatten() > 0) == cars).float().mean()
    return f"IoU of paint {(marked & true).sum() / (marked | true).sum():.3f}, car or not {right:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("cars", "others", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=2000)
    options = parser.parse_args()
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    vivid, plain = [], []
    for path in sorted(options.cars.glob("*.jpg")):
        if example := labelled(rgb := read(path)):
            vivid.append(example)
        elif len(plain) < len(vivid) // 2:
            plain.append(unlabelled(rgb, True))
    others = [unlabelled(read(path), False) for path in random.permutation(sorted(options.others.glob("*.jpg")))]
    print(f"{len(vivid)} vivid cars, {len(plain)} other cars, {len(others)} other photos", flush=True)

    network = CarPaint().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW([each for each in network.parameters() if each.requires_grad], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=options.steps, pct_start=0.1)
    for step in range(1, options.steps + 1):
        groups = (vivid, BATCH - 4), (plain, 1), (others, 3)
        chosen = [group[n] for group, count in groups for n in random.integers(HELD_OUT, len(group), count)]
        grey, label, cars = batch_of(chosen, random)
        with quickly(CPU):
            paint, is_car = network.train()(grey)
        weight = (label != UNKNOWN) + 0.6 * (label == 255)  # a patch that is missed shows more than one too many
        loss = F.binary_cross_entropy_with_logits(paint.float(), (label == 255).float(), weight)
        loss += 0.15 * F.binary_cross_entropy_with_logits(is_car.float().flatten(), cars)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 500 == 0 or step == options.steps:
            print(step, report(network, vivid[:HELD_OUT] + others[:HELD_OUT]), flush=True)
            export(network, options.output)


if __name__ == "__main__":
    main()
