"""Makes the cases that the other benchmarks read, from public git repositories.

    python benchmarks/cases.py CLONES CASES

CLONES holds clones of the five repositories that docs/benchmarks.md names. CASES gets a folder for each set, with
images/ and masks/. White is the hole.
"""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

CAMERA = (
    "beacon-street-sunset canyon-wren extreme-desert-hike oakland-zoo-otters perched-osprey roman-colosseum tea-gardens"
)
WIRES = "04_2220 04_585 06_5355 08_1890 53_00231 54_00451 58_00376"


class Repository:
    def __init__(self, clones, name):
        self.folder = next(path.parent for path in sorted(clones.glob(f"*{name}*/**/HEAD"), key=lambda p: len(p.parts)))

    def git(self, *arguments):
        return subprocess.check_output(["git", "--git-dir", self.folder, *arguments])

    def names(self, folder):
        return [Path(line) for line in self.git("ls-tree", "--name-only", "HEAD", f"{folder}/").decode().splitlines()]

    def read(self, path):
        return self.git("show", f"HEAD:{Path(path).as_posix()}")

    def picture(self, path, flags=cv2.IMREAD_COLOR):
        return cv2.imdecode(np.frombuffer(self.read(path), np.uint8), flags)


def camera(clones, random):
    """One lump of 0.1 to 0.8 MP, anywhere."""
    source = Repository(clones, "budgie-backgrounds")
    for name, area in zip(CAMERA.split(), random.permutation(np.geomspace(1e5, 8e5, 7)), strict=True):
        photo = source.picture(f"backgrounds/{name}.jpg")
        angles = np.linspace(0, 2 * np.pi, 90)
        radii = (area / np.pi) ** 0.5 * (1 + sum(0.12 * np.sin(n * angles + random.uniform(0, 7)) for n in (2, 3, 5)))
        outline = random.uniform(0.25, 0.75, 2) * photo.shape[1::-1] + (radii * [np.cos(angles), np.sin(angles)]).T
        yield (
            name,
            {"images": photo, "masks": cv2.fillPoly(np.zeros(photo.shape[:2], np.uint8), [np.int32(outline)], 255)},
        )


def built(clones, random):
    """Every fourth photo of Urban100, with the shape of a passer-by."""
    source = Repository(clones, "SelfExSR")
    for number in range(4, 101, 4):
        photo = source.picture(f"data/Urban100/image_SRF_2/img_{number:03}_SRF_2_HR.png")
        mask = np.zeros(photo.shape[:2], np.uint8)
        tall = random.uniform(0.3, 0.45) * min(photo.shape[:2])
        middle = random.uniform((0.25, 0.45), (0.75, 0.7)) * photo.shape[1::-1]
        limbs = (
            (0, -0.42, 0, -0.4, 0.17),
            (0, -0.2, 0, 0, 0.3),
            (-0.06, 0, -0.09, 0.44, 0.14),
            (0.06, 0, 0.1, 0.44, 0.14),
        )
        for *ends, width in limbs:
            cv2.line(mask, *np.int32(middle + tall * np.reshape(ends, (2, 2))).tolist(), 255, round(tall * width))
        yield f"{number:03}", {"images": photo, "masks": mask}


def migan_examples(folder):
    def examples(clones, random):
        source = Repository(clones, "MI-GAN")
        for path in source.names(f"{folder}/images"):
            photo = source.picture(path)
            mask = source.picture(f"{folder}/masks/{path.stem}.png", cv2.IMREAD_GRAYSCALE)
            hole = mask > 0 if "object" in folder else mask < 255
            result = source.picture(f"{folder}/results/migan/{path.stem}.png")
            yield path.stem, {"images": photo, "masks": hole * np.uint8(255), "migan": result}

    return examples


def people(clones, random):
    """The validation photos that have any."""
    source = Repository(clones, "coco128_yolo")
    folder = "panoptic_segmentation/annotations"
    labels = json.loads(source.read(f"{folder}/panoptic_val2017.json"))
    person = next(category["id"] for category in labels["categories"] if category["name"] == "person")
    for entry in labels["annotations"]:
        if wanted := [segment["id"] for segment in entry["segments_info"] if segment["category_id"] == person]:
            numbers = source.picture(f"{folder}/panoptic_val2017/{entry['file_name']}") @ [65_536, 256, 1]
            name = Path(entry["file_name"]).stem
            photo = source.picture(f"images/val2017/{name}.jpg")
            yield name, {"images": photo, "masks": np.isin(numbers, wanted) * np.uint8(255)}


def wires(clones, random):
    """At half their size. Each cable has a number of its own in cables/."""
    source = Repository(clones, "Power-Line-Segmentation")
    for path in source.names("TTPLA_Processing/data_sample"):
        if path.suffix == ".jpg" and path.stem in WIRES.split():
            photo = cv2.resize(source.picture(path), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            shapes = json.loads(source.read(path.with_suffix(".json")))["shapes"]
            cables = np.zeros_like(photo[..., 0])
            for number, shape in enumerate((shape for shape in shapes if shape["label"] == "cable"), 1):
                cv2.fillPoly(cables, [np.int32(8 * np.array(shape["points"]))], number, shift=4)
            yield path.stem, {"images": photo, "masks": (cables > 0) * np.uint8(255), "cables": cables}


SETS = {
    "camera": camera,
    "built": built,
    "freeform": migan_examples("examples/places2_512_freeform"),
    "objects": migan_examples("examples/places2_512_object"),
    "people": people,
    "wires": wires,
}

if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    for title, make in SETS.items():
        for name, pictures in make(Path(sys.argv[1]), np.random.default_rng(0)):
            for kind, picture in pictures.items():
                (folder := Path(sys.argv[2], title, kind)).mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(folder / f"{name}.png"), picture)
