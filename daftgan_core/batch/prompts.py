"""Prompts from a spreadsheet's CSV, or from text files."""

import csv
import io
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from daftgan_core.batch.scan import File, fold
from daftgan_core.errors import InputError

_FILE_HEADINGS = ("file", "filename", "file name", "file_name", "image", "photo")
MOST_BYTES = 64 << 20


class Row(NamedTuple):
    line: int
    file: str
    prompt: str
    seed: int | None


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path}: larger than {MOST_BYTES >> 20} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{path}: not UTF-8 text; save it as "UTF-8" or "CSV UTF-8"') from error


def read_table(path: Path) -> list[Row]:
    """The header is the first row, under any separator, that names both columns. Anything above it is a title."""
    text = read_text(path)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                headings = ["file" if h in _FILE_HEADINGS else h for h in (cell.strip().lower() for cell in cells)]
                if "file" in headings and "prompt" in headings:
                    if doubled := [name for name in ("file", "prompt", "seed") if headings.count(name) > 1]:
                        raise ValueError(f"there are two {doubled[0]} columns")
                    rows = (_row(reader.line_num, headings, cells, separator) for cells in reader)
                    return [row for row in rows if row]
        except (ValueError, csv.Error) as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}") from error
    raise InputError(f"{path}: no header row with the columns file and prompt")


def _row(line: int, headings: list[str], cells: list[str], separator: str) -> Row | None:
    if any(cell.strip() for cell in cells[len(headings) :]):
        raise ValueError(f'more cells than the header has; put quotes around a prompt that holds a "{separator}"')
    values = dict(zip(headings, cells, strict=False))
    if any("\n" in cell and separator in cell.split("\n", 1)[1] and cell.endswith("\n") for cell in cells[-1:]):
        raise ValueError("a quotation mark is never closed")
    file, prompt, seed = (
        " ".join(values.get(k, "").split()) if k == "prompt" else values.get(k, "").strip()
        for k in ("file", "prompt", "seed")
    )
    if not (file or prompt) or (file.lower() in _FILE_HEADINGS and prompt.lower() == "prompt"):
        return None
    if not file:
        raise ValueError(f'the prompt "{prompt}" has no file')
    # "7.00" is seven anywhere, but "7.000" is seven thousand in half the world.
    if seed and not (number := re.fullmatch(r"\+?(\d{1,18})(?:[.,]00?)?", seed)):
        raise ValueError(f'the seed "{seed}" is not a plain whole number; write only its digits')
    return Row(line, file, prompt, int(number[1]) if seed and number else None)


def assign(table: Path, photos: list[File]) -> tuple[dict[str, Row], list[str]]:
    """Return each photo's row by name, and a note for each row that fits no photo.

    A row may give the path below the image folder or the bare name, with or without its extension.
    """
    exact, bare = defaultdict(list), defaultdict(list)
    for photo in photos:
        for key in (photo.stem + fold(photo.suffix), photo.stem):
            exact[key].append(photo)
            bare[key.rpartition("/")[2]].append(photo)
    rows = dict[str, Row]()
    notes = []
    for row in read_table(table):
        parts = fold(row.file).replace("\\", "/").split("/")
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        found = next((exact[tail] for tail in tails if tail in exact), None) or bare.get("/".join(parts), [])
        if len({photo.stem for photo in found}) > 1:
            raise InputError(f'{table}, line {row.line}: "{row.file}" could be {found[0].name} or {found[-1].name}')
        if not found:
            notes.append(f'{table.name}, line {row.line}: no photo is called "{row.file}"')
        for photo in found:
            if (first := rows.setdefault(photo.name, row))[2:] != row[2:]:
                raise InputError(f"{table}, lines {first.line} and {row.line}: both are for {photo.name}")
    return rows, notes
