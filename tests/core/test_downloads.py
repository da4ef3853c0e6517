import hashlib
import json
import os
from dataclasses import replace

import pytest

from daftgan_core import DaftganError
from daftgan_core.downloads import store
from daftgan_core.downloads.published import Published, pipeline_at
from daftgan_core.errors import Cancelled
from daftgan_core.inference.control import Control
from tests.hub import Hub

DATA = bytes(range(256)) * 400
MODEL = Published("small", "Small", "maker/small", "small.onnx", len(DATA), sha256=hashlib.sha256(DATA).hexdigest())
INDEX = b'{"_class_name": "StableDiffusionInpaintPipeline"}'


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
        "maker/draws": dict.fromkeys(wanted + others, INDEX),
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


def test_a_damaged_model_of_the_right_size_is_named_and_downloaded_again(hub):
    hub.repositories = {"maker/small": {"small.onnx": DATA}}
    download(MODEL)
    (path := store.locate(MODEL)).write_bytes(DATA[::-1])
    os.utime(path, (1, 1))  # the clock may not have ticked
    assert not store.locate(MODEL) and f"{path} is damaged" in store.described(MODEL)
    download(MODEL)
    assert store.locate(MODEL).read_bytes() == DATA


@pytest.mark.parametrize(
    "listing",
    [
        b"<html>Welcome to the hotel</html>",
        b"\xff\xfe\x00",
        b"null",
        b'{"error": "busy"}',
        b"[1]",
        b'[{"type": "file"}]',
        b'[{"type": "file", "path": "model_index.json", "size": "2"}]',
        b'[{"type": "file", "path": 3, "size": 2}]',
        b'[{"type": "file", "path": "model_index.json", "size": 2, "lfs": 1}]',
    ],
)
def test_an_odd_answer_from_the_hub_is_an_error_with_its_cause(hub, no_models, listing):
    hub.listing = listing
    with pytest.raises(DaftganError, match="not a list of files"):
        download(pipeline_at("maker/draws"))
    assert not left(no_models)


def test_a_pipeline_that_cannot_be_run_is_refused_before_its_weights_are_fetched(hub, no_models):
    index = json.dumps({"_class_name": "KandinskyV22InpaintPipeline"}).encode()
    hub.repositories = {"maker/draws": {"unet/a.safetensors": DATA, "model_index.json": index}}
    with pytest.raises(DaftganError, match="maker/draws: a KandinskyV22InpaintPipeline cannot be run"):
        download(pipeline_at("maker/draws"))
    assert hub.requests[-1][0].endswith("model_index.json") and not left(no_models)


def test_the_token_follows_redirects_within_the_hub_and_no_further(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    with Hub() as storage:
        path = "/maker/small/resolve/main/small.onnx"
        hub.redirects = {path: "/moved", "/moved": storage.address + path}
        storage.repositories = {"maker/small": {"small.onnx": DATA}}
        download(MODEL)
    assert hub.tokens == ["Bearer made-up"] * 2 and storage.tokens == [None] and store.locate(MODEL)
