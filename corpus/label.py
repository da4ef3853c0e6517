"""Add to the public photos what the shipped model learns from besides their captions.

    python corpus/label.py CLONES PHOTOS

PHOTOS holds flowers/, birds/, scenes/ and metadata.jsonl. CLONES holds the git repositories that docs/model-card.md
lists. Everything is written into PHOTOS, and a second run replaces it.
"""

import json
import sys
from pathlib import Path

import colours
import cv2
import numpy as np
import outlines
import stuff
from clones import Clones
from names import Names

from daftgan_core.training.corpus import OUTLINE, list_photos

ROSE_WEIGHT = 12
"""No flower is asked for more often than a rose, or is harder to draw, and the photos hold few."""


def main(clones: Clones, photos: Path) -> None:
    if not (published := photos / ".published.jsonl").exists():
        published.write_bytes((photos / "metadata.jsonl").read_bytes())
    rows = {row["file_name"]: row for row in map(json.loads, published.read_bytes().splitlines())}
    entries = [entry for entry in list_photos(photos) if entry.group in ("flowers", "birds")]
    names = Names(clones)
    for entry, matte in outlines.of_all(entries):
        row = rows[entry.name]
        if not (row["text"] and matte.mean() > 0.02):
            continue
        cv2.imwrite(str(entry.path.with_suffix(OUTLINE)), matte * np.uint8(255))
        colour = colours.confirmed(colours.named(tuple(row["text"])), entry.read()[matte][::8])
        row["text"] += names.short_captions(entry, colour)
        row["paste"] = (ROSE_WEIGHT if row["text"][-1] == "rose" else 1) if entry.path.stem in outlines.LISTED else 0
    (photos / "stuff").mkdir(exist_ok=True)
    for name, rgb, captions in stuff.sheets(clones):
        cv2.imwrite(str(photos / "stuff" / f"{name}.jpg"), rgb[..., ::-1])
        rows[name] = {"file_name": f"stuff/{name}.jpg", "text": captions}
    (photos / "metadata.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows.values()), encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Clones(Path(sys.argv[1])), Path(sys.argv[2]))
