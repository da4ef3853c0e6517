"""Add to the public photos what the shipped model learns from besides their captions.

    python corpus/label.py CLONES PHOTOS

PHOTOS holds flowers/, birds/, scenes/ and metadata.jsonl. CLONES holds the git repositories that docs/model-card.md
lists. Everything is written into PHOTOS, and a second run replaces it.
"""

import json
import sys
from collections import Counter
from itertools import cycle
from pathlib import Path

import colours
import cv2
import numpy as np
import outlines
import recolour
import stuff
from clones import Clones
from names import Names

from daftgan_core.training.corpus import OUTLINE, Entry, list_photos
from daftgan_core.training.cutouts import cut_out


def main(clones: Clones, photos: Path) -> None:
    if not (published := photos / ".published.jsonl").exists():
        published.write_bytes((photos / "metadata.jsonl").read_bytes())
    rows = map(json.loads, published.read_bytes().splitlines())
    captions, names = {row["file_name"]: row["text"] for row in rows}, Names(clones)
    entries = [entry for entry in list_photos(photos) if entry.group != "scenes" and captions.get(entry.name)]
    named = {entry: colours.named(tuple(captions[entry.name])) for entry in entries}
    colour = {entry: next(iter(words), "") for entry, words in named.items()}

    def add(name: str, rgb: np.ndarray, texts: list[str], matte: np.ndarray | None = None) -> None:
        (photos / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(photos / name), rgb[..., ::-1])
        captions[name] = texts
        if matte is not None:
            outline(name, matte)

    def outline(name: str, matte: np.ndarray) -> None:
        cv2.imwrite(str((photos / name).with_suffix(OUTLINE)), matte * np.uint8(255))

    def short(entry: Entry, colour: str) -> list[str]:
        return names.short_captions(entry.path.stem, entry.group[:-1], colour)

    for name, rgb, texts in stuff.sheets(clones):
        add(f"stuff/{name}.jpg", rgb, texts)
    birds = outlines.of_birds({entry: colour[entry] for entry in entries if entry.group == "birds"})
    for bird, matte in birds.items():
        outline(bird.name, matte)
        colour[bird] = colours.confirmed(named[bird], (rgb := bird.read())[_over(rgb, matte)])
    for entry in entries:
        captions[entry.name] += short(entry, colour[entry])
    for bird in (bird for bird in birds if colour[bird] in recolour.CHANGES):
        copy = recolour.recoloured(bird.read(), captions[bird.name], colour[bird])
        add(f"birds/{bird.path.stem}-recoloured.jpg", *copy, birds[bird])

    def dye(entry: Entry, matte: np.ndarray | None, colour: str) -> bool:
        rgb = entry.read()
        if matte is None or (copy := recolour.dyed(rgb, _over(rgb, matte), colour)) is None:
            return False
        texts = [text for text in short(entry, colour) if colour in text.split()]
        add(f"dyed/{entry.path.stem}-{colour}.jpg", copy, [*texts[-3:], f"this {entry.group[:-1]} is {colour}"], matte)
        return True

    kinds = {entry: short(entry, "")[-1] for entry in entries if entry.group == "flowers"}
    flowers = {entry: cut_out(entry.read()) for entry, kind in kinds.items() if kind != "flower"}
    for group, subjects in (("birds", birds), ("flowers", flowers)):
        dyes = list(Counter(recolour.COPIES[group]).elements())
        for entry, matte in subjects.items():
            if dyes and dye(entry, matte, dyes[-1]):
                dyes.pop()
    # No flower is asked for more often than a rose, and the photos hold few.
    for rose, other in zip((entry for entry in flowers if kinds[entry] == "rose"), cycle(["pink", "white", "yellow"])):
        dye(rose, flowers[rose], "red")
        dye(rose, flowers[rose], other)
    lines = (json.dumps({"file_name": name, "text": texts}) + "\n" for name, texts in captions.items())
    (photos / "metadata.jsonl").write_text("".join(lines), encoding="utf-8")


def _over(rgb: np.ndarray, matte: np.ndarray) -> np.ndarray:
    return cv2.resize(matte.astype(np.float32), rgb.shape[1::-1]) > 0.5


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Clones(Path(sys.argv[1])), Path(sys.argv[2]))
