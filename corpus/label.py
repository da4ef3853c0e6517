"""Add to the public photos what the shipped model learns from besides their captions.

    python corpus/label.py CLONES PHOTOS

PHOTOS holds flowers/, birds/, scenes/ and metadata.jsonl. CLONES holds the git repositories that docs/model-card.md
lists. Everything is written into PHOTOS, and a second run replaces it.
"""

import json
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import colours
import cv2
import numpy as np
import outlines
import recolour
import stuff
from clones import Clones
from names import Names

from daftgan_core.training.corpus import OUTLINE, Entry, list_photos


class Added(NamedTuple):
    name: str
    rgb: np.ndarray
    captions: list[str]
    matte: np.ndarray | None = None


def main(clones: Clones, photos: Path) -> None:
    if not (published := photos / ".published.jsonl").exists():
        published.write_bytes((photos / "metadata.jsonl").read_bytes())
    rows = map(json.loads, published.read_bytes().splitlines())
    captions, names = {row["file_name"]: row["text"] for row in rows}, Names(clones)
    entries = [entry for entry in list_photos(photos) if entry.group != "scenes" and captions.get(entry.name)]
    subjects = outlines.of_subjects(entries)
    added = [Added(f"stuff/{name}.jpg", rgb, texts) for name, rgb, texts in stuff.sheets(clones)]
    dyed = []
    for entry in entries:
        named, matte = colours.named(tuple(captions[entry.name])), subjects.get(entry)
        colour = next(iter(named), "") if matte is None else colours.confirmed(named, entry.read()[matte])
        captions[entry.name] += names.short_captions(entry, colour)
        if matte is not None:
            _write_outline(entry.path, matte)
            dyed.append(dyed_copies(entry, matte, colour, names.short_captions(entry, "")[-1]))
            if entry.group == "birds" and colour in recolour.CHANGES:
                copy = recolour.recoloured(entry.read(), captions[entry.name], colour)
                added.append(Added(f"birds/{entry.path.stem}-recoloured.jpg", *copy, matte))
    for name, rgb, texts, matte in chain(added, *dyed):
        (photos / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(photos / name), rgb[..., ::-1])
        captions[name] = texts
        if matte is not None:
            _write_outline(photos / name, matte)
    lines = (json.dumps({"file_name": name, "text": texts}) + "\n" for name, texts in captions.items())
    (photos / "metadata.jsonl").write_text("".join(lines), encoding="utf-8")


def dyed_copies(entry: Entry, matte: np.ndarray, own_colour: str, kind: str) -> Iterator[Added]:
    """A subject gets every colour. With only its own, the generator could tell the colour from the pose."""
    # None is asked for more often than a rose, or is harder to draw. A folder gives it more of the training.
    rgb, folder = entry.read(), "roses" if kind == "rose" else f"dyed-{entry.group}"
    for colour in recolour.DYES:
        if colour != own_colour and (copy := recolour.dyed(rgb, matte, colour, entry.group)) is not None:
            captions = [f"{colour} {entry.group[:-1]}", f"{colour} {kind}"]
            yield Added(f"{folder}/{entry.path.stem}-{colour}.jpg", copy, captions, matte)


def _write_outline(photo: Path, matte: np.ndarray) -> None:
    cv2.imwrite(str(photo.with_suffix(OUTLINE)), matte * np.uint8(255))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Clones(Path(sys.argv[1])), Path(sys.argv[2]))
