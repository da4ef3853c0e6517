"""From what a user names to an engine."""

import os
import re
from pathlib import Path

from daftgan_core import resources
from daftgan_core.downloads import store
from daftgan_core.downloads.published import FOR_FILLING, PIPELINE_INDEX, STABLE_DIFFUSION, Published, pipeline_at
from daftgan_core.engines.daftgan.engine import DaftGan
from daftgan_core.engines.interface import Engine
from daftgan_core.engines.outside.diffusion_engine import DiffusionEngine
from daftgan_core.engines.outside.onnx_engine import OnnxEngine
from daftgan_core.engines.sampling import Sampling
from daftgan_core.errors import InputError
from daftgan_core.inference.control import Control

IOPAINT_ERASERS = ("lama", "migan", "anime-lama", "mat", "zits", "fcf", "ldm", "manga", "cv2")
IOPAINT_UNRUNNABLE = (
    "fantasy-studio/paint-by-example",
    "timbrooks/instruct-pix2pix",
    "sanster/powerpaint-v1-stable-diffusion-inpainting",
    "sanster/anytext",
    "kandinsky-community/kandinsky-2-2-decoder-inpaint",
)
"""They need IOPaint's own code, a second repository, or other inputs than a mask and a prompt."""
IOPAINT_PIPELINES = (
    "runwayml/stable-diffusion-inpainting",
    "stabilityai/stable-diffusion-2-inpainting",
    "diffusers/stable-diffusion-xl-1.0-inpainting-0.1",
    "uminosachi/realisticvisionv51_v51vae-inpainting",
    "redstonehero/dreamshaper-inpainting",
    "sanster/anything-4.0-inpainting",
    "sanster/realistic_vision_v1.4-inpainting",
    "rundiffusion/juggernaut-xi-v11",
    "sg161222/realvisxl_v5.0",
    "eienmojiki/anything-xl",
)
_NAMES = {
    **{name.lower(): model for model in FOR_FILLING for name in (model.name, model.title, model.repository)},
    IOPAINT_PIPELINES[0]: STABLE_DIFFUSION,  # it has moved
}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_SUFFIXES = (".onnx", ".safetensors")
_PICKLED = (".pt", ".pth", ".ckpt", ".bin", ".pkl")


def resolve(
    model: str | os.PathLike[str] | None,
    folder: Path | None,
    download: bool,
    control: Control,
    substitute: bool = False,
) -> Path | None:
    """Return the file or folder that a name or a path means. None is the built-in model, which may `substitute`."""
    name = os.fspath(model or "daftgan")
    key = name.strip().lower()
    if key == "daftgan":
        return None
    if os.path.isfile(name) or (os.path.isdir(name) and key not in (*_NAMES, *IOPAINT_ERASERS)):
        return Path(name)
    if key in (*IOPAINT_ERASERS, *IOPAINT_UNRUNNABLE) and key not in _NAMES:
        lack = f"{name} is a model of IOPaint's that cannot be run here"
    elif published := published_as(name):
        found = store.locate(published, folder) or ("/" in name and store.locate(pipeline_at(name), folder))
        if not found and download:
            store.download_all([published], folder, control)
            found = store.locate(published, folder)
        if found:
            return found.parent if found.name == PIPELINE_INDEX else found
        lack = (
            f"{store.described(published, folder)} is not installed: --download (in Python, download=True) fetches it"
        )
    else:
        names = ", ".join(each.name for each in FOR_FILLING)
        raise InputError(f"{name}: no such file or folder; a model can also be {names}, or OWNER/NAME at the hub")
    if not (substitute and key in (*IOPAINT_ERASERS, *IOPAINT_UNRUNNABLE, *IOPAINT_PIPELINES)):
        raise InputError(lack)
    control.notify(f"{lack}. The built-in model is used")
    return None


def published_as(name: str) -> Published | None:
    if _HUB_NAME.fullmatch(name) and not name.lower().endswith(_SUFFIXES + _PICKLED):
        return _NAMES.get(name.lower()) or pipeline_at(name)
    return _NAMES.get(name.strip().lower())


def title_of(path: Path) -> str:
    return next((model.title for model in FOR_FILLING if path.name in (model.file, model.name)), path.name)


def open_engine(
    model: str | os.PathLike[str] | None = None, device: str = "auto", sampling: Sampling | None = None
) -> Engine:
    """`model` is a file or a folder. Nothing large is read."""
    path = Path(model or resources.WEIGHTS)
    if (path / PIPELINE_INDEX).is_file() or (path.name == PIPELINE_INDEX and path.is_file()):
        return DiffusionEngine(path if path.is_dir() else path.parent, device, sampling or Sampling())
    if path.is_dir():
        files = [file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES]
        if len(files) != 1:
            raise InputError(f"{path}: holds {len(files)} models, and no {PIPELINE_INDEX}; name one file")
        path = files[0]
    if path.suffix.lower() == ".onnx":
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        return OnnxEngine(path, device)
    if path.suffix.lower() in _PICKLED:
        raise InputError(f"{path}: a pickled model can run code, so it is not opened; use ONNX or safetensors")
    return DaftGan(path, device)
