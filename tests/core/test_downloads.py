import hashlib
from dataclasses import replace

import pytest

from daftgan_core import DaftganError
from daftgan_core.downloads import store
from daftgan_core.downloads.published import Published, pipeline_at
from daftgan_core.errors import Cancelled
from daftgan_core.tasks import Control

DATA = bytes(range(256)) * 400
MODEL = Published("small", "Small", "maker/small", "small.onnx", len(DATA), sha256=hashlib.sha256(DATA).hexdigest())


def download(model, folder=None, **control):
    store.download_all([model], folder, Control(**control))


def left(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size]


def test_a_download_is_found_and_can_be_removed(hub, no_models):
    hub.repositories, shares = {"maker/small": {"small.onnx": DATA}}, []
    download(MODEL, progress=shares.append)
    assert store.locate(MODEL).read_bytes() == DATA and shares[-1] == 1 and len(left(no_models)) == 1
    store.remove(MODEL)
    assert not store.locate(MODEL) and not left(no_models)


@pytest.mark.parametrize("ending", ["cut", "changed", "longer", "cancelled", "absent"])
def test_a_broken_download_leaves_nothing(hub, no_models, ending):
    hub.repositories = {} if ending == "absent" else {"maker/small": {"small.onnx": DATA}}
    hub.spoil = lambda data: {"cut": data[:999], "changed": data[::-1], "longer": data + b"x"}.get(ending, data)
    with pytest.raises(Cancelled if ending == "cancelled" else DaftganError):
        download(replace(MODEL, resumes=ending == "changed"), cancelled=lambda: ending == "cancelled")
    assert not left(no_models) and not store.locate(MODEL)


def test_a_large_model_resumes(hub, tmp_path):
    hub.repositories, hub.spoil = {"maker/small": {"small.onnx": DATA}}, lambda data: data[:999]
    with pytest.raises(DaftganError, match="connection broke"):
        download(MODEL, tmp_path)
    assert not store.locate(MODEL, tmp_path)
    hub.spoil = bytes
    download(MODEL, tmp_path)
    assert store.locate(MODEL, tmp_path).read_bytes() == DATA and hub.requests[-1][1] == 999


def test_of_a_pipeline_only_settings_and_the_smaller_safetensors_are_fetched(hub, no_models):
    wanted = ["model_index.json", "unet/config.json", "unet/a.fp16.safetensors", "vae/a.safetensors"]
    others = ["unet/a.safetensors", "unet/a.bin", "all.safetensors", "unet/code.py", "../out.json", "a/../../b.json"]
    hub.repositories = {
        "maker/draws": dict.fromkeys(wanted + others, b"12"),
        "maker/old": {wanted[0]: b"1", "a/b.bin": b"1"},
    }
    download(model := pipeline_at("maker/draws"))
    assert sorted(path.relative_to(store.home(model)).as_posix() for path in left(no_models.parent)) == sorted(wanted)
    assert store.other_pipelines() == [model]
    with pytest.raises(DaftganError, match="no safetensors"):
        download(pipeline_at("maker/old"))


@pytest.mark.parametrize("place", ["", "small", "huggingface/hub/models--maker--small/snapshots/1a"])
def test_a_model_is_found_in_the_users_folder(tmp_path, no_models, place):
    (folder := tmp_path / "mine" / place).mkdir(parents=True)
    (folder / "small.onnx").write_bytes(DATA[:-1])
    assert not store.locate(MODEL, tmp_path / "mine")
    (folder / "small.onnx").write_bytes(DATA)
    assert store.locate(MODEL, tmp_path / "mine") == folder / "small.onnx"
