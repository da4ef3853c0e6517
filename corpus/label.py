"""Add to the public photos what the shipped model learns from besides their captions.

    python corpus/label.py CLONES PHOTOS

PHOTOS holds flowers/, birds/, scenes/ and metadata.jsonl. CLONES holds the git repositories that docs/model-card.md
lists. Everything is written into PHOTOS, and a second run replaces it.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import outlines
import recolour
import stuff
from clones import Clones
from names import Names, main_colour
from tqdm import tqdm

from daftgan_core.training.corpus import OUTLINE, list_photos


def main(clones: Clones, photos: Path) -> None:
    if not (published := photos / ".published.jsonl").exists():
        published.write_bytes((photos / "metadata.jsonl").read_bytes())
    rows = map(json.loads, published.read_bytes().splitlines())
    captions, names, colours = {row["file_name"]: row["text"] for row in rows}, Names(clones), {}
    entries = [entry for entry in list_photos(photos) if entry.group != "scenes" and captions.get(entry.name)]
    for entry in entries:
        colours[entry] = main_colour(tuple(captions[entry.name]))
        captions[entry.name] += names.short_captions(entry.path.stem, entry.group[:-1], colours[entry])

    def add(name: str, rgb: np.ndarray, texts: list[str]) -> None:
        (photos / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(photos / name), rgb[..., ::-1])
        captions[name] = texts

    for name, rgb, texts in stuff.sheets(clones):
        add(f"stuff/{name}.jpg", rgb, texts)
    outliner = outlines.Outliner()
    for bird in tqdm(outlines.candidates({e: c for e, c in colours.items() if e.group == "birds"}), "birds"):
        if (matte := outlines.trusted(*outliner.look(bird))) is None:
            continue
        copies = [bird.name]
        if colours[bird] in recolour.CHANGES:
            copies.append(f"birds/{bird.path.stem}-recoloured.jpg")
            add(copies[1], *recolour.recoloured(bird.read(), captions[bird.name], colours[bird]))
        for name in copies:
            cv2.imwrite(str((photos / name).with_suffix(OUTLINE)), matte * np.uint8(255))
    lines = (json.dumps({"file_name": name, "text": texts}) + "\n" for name, texts in captions.items())
    (photos / "metadata.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Clones(Path(sys.argv[1])), Path(sys.argv[2]))
