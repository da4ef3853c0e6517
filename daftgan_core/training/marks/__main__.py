"""Train the network that marks damage, or the one that marks letters. docs/scans.md has the commands."""

import argparse
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from daftgan_core.training.marks.backdrops import Backdrops
from daftgan_core.training.marks.fitting import RATE, Drawer, fit
from daftgan_core.training.marks.lettering import Lettering
from daftgan_core.training.marks.network import Marker
from daftgan_core.training.marks.scans import Scans


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m daftgan_core.training.marks", description=__doc__)
    parser.add_argument("marks", choices=("damage", "letters"))
    parser.add_argument("photos", type=Path, nargs="+", help="folders of clean photos; each is used equally often")
    parser.add_argument("-o", "--output", type=Path, required=True, help="an .onnx; a .safetensors is put beside it")
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"), help="for letters")
    parser.add_argument("--steps", type=int, default=12_000)
    parser.add_argument("--start", type=Path, help="the .safetensors of an earlier run, to go on from")
    parser.add_argument("--rate", type=float, default=RATE, help="the highest learning rate")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    random = np.random.default_rng(options.seed)
    torch.manual_seed(options.seed)
    drawer: Drawer = Scans(random) if options.marks == "damage" else Lettering(random, options.fonts)
    network = Marker()
    if options.start:
        network.load_state_dict(load_file(options.start))

    def report(step: int, loss: float) -> None:
        print(f"step {step}: loss {loss:.5f}", flush=True)
        weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
        save_file(weights, options.output.with_suffix(".safetensors"))
        network.export(options.output)

    fit(network, Backdrops(options.photos, random), drawer, options.steps, random, report, options.rate)


if __name__ == "__main__":
    main()
