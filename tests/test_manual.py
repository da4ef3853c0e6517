"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from daftgan_core import resources
from daftgan_core.cli import evaluate, train
from daftgan_core.downloads import store
from daftgan_core.downloads.published import FOR_FINDING, MIGAN, STABLE_DIFFUSION
from daftgan_core.formats.photos import read_photo
from tests.helpers import disc, published, save
from tests.small_models import onnx_file

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]}
IMAGE = read_photo(resources.samples()[1]).photo.preview(480)
MASK = disc(IMAGE.shape, radius=30)


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[name].read_text(encoding="utf-8"), re.DOTALL)


def commands(name):
    lines = "".join(blocks(name, "sh")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("daftgan ")]


@pytest.mark.parametrize("name", [name for name in PAGES if commands(name)])
def test_commands(name, daftgan, tmp_path, monkeypatch, request):
    """Training takes hours, so only its options are checked. Small models stand in for those that fill."""
    for module in (train, evaluate):
        monkeypatch.setattr(module, "run", lambda options: 0)
    if any("people" in word for command in commands(name) for word in command):
        list(map(published, FOR_FINDING))
    if name == "models.md":
        pipeline = request.getfixturevalue("small_pipeline")
        request.getfixturevalue("hub").repositories = {
            MIGAN.repository: {MIGAN.file: onnx_file(tmp_path / "small.onnx", "migan").read_bytes()},
            STABLE_DIFFUSION.repository: {
                p.relative_to(pipeline).as_posix(): p.read_bytes() for p in pipeline.rglob("*.*")
            },
        }
        assert not store.locate(MIGAN)
    monkeypatch.chdir(tmp_path)
    for folder in ("shoot", "masks", "run"):
        Path(folder).mkdir()
    Path("run/weights.safetensors").write_bytes(resources.WEIGHTS.read_bytes())
    for path in ("photo.jpg", "sketch.png", "shoot/a.jpg", "shoot/b.jpg", "shoot/c.jpg"):
        save(Path(path), IMAGE)
    save(Path("later.jpg"), np.roll(IMAGE, 5, 1))
    for path in ("mask.png", "masks/a.png"):
        save(Path(path), MASK)
    save(Path("subject.png"), np.roll(MASK, 40, 1))
    for command in commands(name):
        status, said = daftgan(*(word.replace("teapot", "rose") for word in command))
        assert status == 0, said


@pytest.mark.filterwarnings("ignore:nothing was found")
@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "python")])
def test_python(name):
    exec("\n".join(blocks(name, "python")), names := {"image": IMAGE, "mask": MASK})
    assert (names["filled"] != IMAGE)[MASK].any()


@pytest.mark.parametrize("name", PAGES)
def test_links(name):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[name].read_text(encoding="utf-8")):
        target = PAGES[name].parent / (file or name)
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
