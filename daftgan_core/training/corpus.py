"""A folder of photos and their captions."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from daftgan_core.errors import InputError

SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"}
OUTLINE = ".mask.png"
CAPTION_KEYS = ("text", "caption", "captions", "prompt")


@dataclass(frozen=True)
class Entry:
    name: str
    """Path below the folder, with forward slashes."""
    path: Path
    captions: tuple[str, ...]
    stuff: bool = False
    """The whole photo is one material, such as grass, and not a subject on a background."""
    outline: Path | None = None
    """A picture that is white on the subject."""
    paste: float = 1
    """How often, beside the others in its subfolder, the subject is pasted into another photo."""

    @property
    def group(self) -> str:
        """The first subfolder."""
        return "".join(PurePosixPath(self.name).parts[:-1][:1])

    def read(self) -> np.ndarray:
        """Return the upright photo as 8-bit RGB."""
        try:
            data = np.fromfile(self.path, np.uint8)
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from error
        rgb = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if data.size else None
        if rgb is None:
            raise InputError(f"{self.path}: not a readable photo")
        return rgb


@dataclass
class _Row:
    captions: list[str] = field(default_factory=list)
    paste: float = 1


def list_photos(folder: Path, backgrounds: Sequence[str] = (), stuff: Sequence[str] = ()) -> list[Entry]:
    """List the photos under `folder`. Those in the `backgrounds` subfolders lose their captions."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    for name in (*backgrounds, *stuff):
        if not (folder / name).is_dir():
            raise InputError(f"{folder / name}: no such folder")
    paths = sorted(p for p in folder.rglob("*") if not any(x.startswith(".") for x in p.relative_to(folder).parts))
    listed = {k: v for p in paths if p.name.lower() == "metadata.jsonl" for k, v in _read_metadata(p).items()}
    beside = {p.with_suffix(""): p for p in paths if p.suffix.lower() == ".txt"}
    outlines = {p.with_name(p.name[: -len(OUTLINE)]): p for p in paths if p.name.lower().endswith(OUTLINE)}
    entries = []
    for path in (p for p in paths if p.suffix.lower() in SUFFIXES and not p.name.lower().endswith(OUTLINE)):
        text = beside.get(path.with_suffix("")) or beside.get(path)
        row = listed.pop(path, _Row())
        captions = row.captions or (_read_lines(text) if text else [])
        if any(path.is_relative_to(folder / name) for name in backgrounds):
            captions = []
        entries.append(
            Entry(
                path.relative_to(folder).as_posix(),
                path,
                tuple(caption for caption in captions if caption.strip()),
                any(path.is_relative_to(folder / name) for name in stuff),
                outlines.get(path.with_suffix("")) or outlines.get(path),
                row.paste,
            )
        )
    # A listed photo that is missing stays in, so that it is named when it fails to read.
    entries += [Entry(path.as_posix(), path, tuple(row.captions)) for path, row in listed.items()]
    if not entries:
        raise InputError(f"{folder}: holds no photos")
    return entries


def _read_lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def _read_metadata(path: Path) -> dict[Path, _Row]:
    rows: dict[Path, _Row] = {}
    for number, line in enumerate(_read_lines(path), 1):
        if not line.strip():
            continue
        try:
            row = {key.strip().lower(): value for key, value in json.loads(line).items()}
            photo = path.parent / PurePosixPath(row["file_name"].replace("\\", "/"))
            text = next(row[key] for key in CAPTION_KEYS if key in row) or []
            listed = rows.setdefault(photo, _Row())
            listed.captions.extend(t.strip() for t in ([text] if isinstance(text, str) else text))
        except (ValueError, KeyError, AttributeError, TypeError, StopIteration) as error:
            raise InputError(f'{path}, line {number}: expected {{"file_name": "...", "text": "..."}}') from error
        listed.paste = row.get("paste", listed.paste)
        if not (isinstance(listed.paste, int | float) and 0 <= listed.paste < math.inf):
            raise InputError(f'{path}, line {number}: "paste" must be a number, 0 or more')
    return rows
