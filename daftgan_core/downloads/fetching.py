"""Downloading a model. Nothing here runs unless the user asks.

huggingface_hub's own download starts afresh after a break, and cannot be cancelled from a window.
"""

import hashlib
import json
import re
import shutil
import ssl
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit
from urllib.request import HTTPRedirectHandler, HTTPSHandler, Request, build_opener

import certifi
from filelock import FileLock, Timeout
from huggingface_hub import constants, get_token

from daftgan_core.downloads import pipelines
from daftgan_core.downloads.published import PIPELINE_INDEX, Published
from daftgan_core.errors import DaftganError, InputError
from daftgan_core.inference.control import Control
from daftgan_core.system import bytes_in

_PIPELINE_PART = re.compile(r"\w+/\w[\w.-]*\.(json|txt|model|safetensors)")
_NO_LISTING = "the hub's answer is not a list of files"


class File(NamedTuple):
    name: str
    size: int
    sha256: str
    """The hub has none for a small file."""


def download(model: Published, scratch: Path, home: Path, control: Control) -> None:
    """The files gather in the folder `scratch`, and move to `home` once all have arrived."""
    try:
        home.parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(home.with_name(".download.lock"), timeout=0):
            try:
                _download(model, scratch, home, control)
            except InputError:  # there is nothing worth going on with
                shutil.rmtree(scratch, ignore_errors=True)
                raise
            finally:
                if not model.resumes or not bytes_in(scratch):
                    shutil.rmtree(scratch, ignore_errors=True)
    except Timeout as error:
        raise DaftganError(f"another program is downloading a model to {home.parent}") from error
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error, HTTPError) and error.code in (401, 403):
            raise DaftganError(
                f"{model.title} could not be downloaded: the hub refused. Check its name; if its page asks you to "
                "accept a licence, do so and set HF_TOKEN"
            ) from error
        raise DaftganError(f"{model.title} could not be downloaded: {getattr(error, 'reason', error)}") from error


def _download(model: Published, scratch: Path, home: Path, control: Control) -> None:
    files = [File(model.file, model.size, model.sha256)] if model.sha256 else _listing(model)
    total = max(sum(file.size for file in files), 1)
    done = 0
    for file in files:
        _fetch(model.repository, file, scratch / file.name, control.part(done / total, (done + file.size) / total))
        done += file.size
        if file.name == PIPELINE_INDEX:
            pipelines.class_of(scratch, model.title)
    for file in sorted(files, key=lambda file: file.name == model.file):
        (home / file.name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / file.name).replace(home / file.name)
    shutil.rmtree(scratch)


def _listing(model: Published) -> list[File]:
    """Of a pipeline, only settings and safetensors are taken, and those at half precision where there is the choice."""
    with _open(f"api/models/{model.repository}/tree/main?recursive=true") as answer:
        files = _files_in(answer.read())
    if not (main := [file for file in files if file.name == model.file]):
        raise ValueError(f"{model.repository} has no {model.file}")
    parts = [file for file in files if model.file == PIPELINE_INDEX and _PIPELINE_PART.fullmatch(file.name)]
    weights = [file for file in parts if ".safetensors" in file.name and "non_ema" not in file.name]
    if model.file == PIPELINE_INDEX and not weights:
        raise ValueError("it has no safetensors weights, and other kinds can run code")
    halved = {file.name.partition("/")[0] for file in weights if ".fp16" in file.name}
    chosen = [file for file in weights if (".fp16" in file.name) == (file.name.partition("/")[0] in halved)]
    return main + [file for file in parts if ".safetensors" not in file.name] + chosen


def _files_in(listing: bytes) -> list[File]:
    """A proxy, a mirror or a hotel's login page may answer with anything."""
    try:
        entries = [entry for entry in json.loads(listing) if entry["type"] == "file"]
        files = {File(entry["path"], entry["size"], (entry.get("lfs") or {}).get("oid", "")) for entry in entries}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ValueError(_NO_LISTING) from error
    if any(tuple(map(type, file)) != (str, int, str) or not 0 <= file.size < 1 << 50 for file in files):
        raise ValueError(_NO_LISTING)
    return sorted(files)


def _fetch(repository: str, file: File, path: Path, control: Control) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as out:
        if not file.sha256:  # nothing could tell that an earlier piece still fits
            out.truncate(out.seek(0))
        if out.tell() < file.size:
            with _open(f"{repository}/resolve/main/{quote(file.name)}", out.tell()) as answer:
                if answer.status != 206:
                    out.truncate(out.seek(0))
                while out.tell() <= file.size and (piece := answer.read1(1 << 20)):
                    out.write(piece)
                    control.reached(min(out.tell() / file.size, 1))
        if out.tell() < file.size:
            raise ValueError("the connection broke")
    with path.open("rb") as whole:
        sha256 = file.sha256 and hashlib.file_digest(whole, "sha256").hexdigest()
    if (path.stat().st_size, sha256) != (file.size, file.sha256):
        path.unlink()
        raise ValueError(f"{file.name} arrived damaged")


class _Redirects(HTTPRedirectHandler):
    """The token follows a redirect within the hub, and never one to another host."""

    def redirect_request(self, request: Request, *answer: Any) -> Request | None:
        onward = super().redirect_request(request, *answer)
        token = request.get_header("Authorization")
        if onward and token and urlsplit(onward.full_url)[:2] == urlsplit(request.full_url)[:2]:
            onward.add_unredirected_header("Authorization", token)
        return onward


def _open(address: str, start: int = 0) -> HTTPResponse:
    request = Request(f"{constants.ENDPOINT}/{address}", headers={"Range": f"bytes={start}-"} if start else {})
    if token := get_token():  # for a pipeline whose licence must be accepted first
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # a frozen program on macOS finds none of the system's
    return build_opener(HTTPSHandler(context=context), _Redirects).open(request, timeout=20)
