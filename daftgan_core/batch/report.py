"""What happened to each photo, as a line, a table or a page of pictures."""

import base64
import csv
import html
import io
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from daftgan_core.batch.jobs import Result, Status
from daftgan_core.batch.plan import Plan
from daftgan_core.batch.previews import previews
from daftgan_core.errors import DaftganError, InputError
from daftgan_core.formats.atomic import check_writable, replacing

COLUMNS = ("file", "status", "seconds", "error", "notes", "prompt", "seed", "mask", "output")
HAS_OUTPUT = (Status.FILLED, Status.COPIED, Status.FINISHED, Status.KEPT)
_HEADS = {
    ".csv": "\ufeff" + ",".join(COLUMNS),
    ".json": '{"daftgan_report": 1',
    ".html": '<!doctype html><meta charset="utf-8"><title>DAFT-GAN batch</title>',
}
_STYLE = "<style>body{font:15px sans-serif;margin:2em}img{margin:0 6px 0 0;vertical-align:top}h2{font-size:1em}</style>"


def summary(plan: Plan) -> str:
    counts = Counter(result.status for result in plan.results)
    return ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])


def remarks(result: Result) -> str:
    return "; ".join(filter(None, [result.error, *result.notes]))


def check_report(path: Path, plan: Plan) -> None:
    """Refuse, before any work, a report that could not be written or would replace something else."""
    if (head := _HEADS.get(path.suffix.lower())) is None:
        raise InputError(f"{path}: a report's name must end in .csv, .json or .html")
    if path.parent.resolve() != Path(plan.ledger.folder) or path.parent.exists():
        check_writable(path)
    if path.exists():
        if plan.request.table and path.samefile(plan.request.table):
            raise InputError(f"{path}: is the prompts file; give the report another name")
        with path.open("rb") as file:
            if file.read(len(head.encode())) != head.encode() and not plan.request.overwrite:
                raise InputError(f"{path}: exists, and is not an earlier report; add --overwrite to replace it")


def write_report(path: Path, plan: Plan) -> None:
    kind = path.suffix.lower()
    rows = map(_row, plan.results)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write(_HEADS[kind])
        if kind == ".csv":
            csv.writer(file).writerows([[], *([_inert(cell) for cell in row.values()] for row in rows)])
        elif kind == ".json":
            file.write("," + json.dumps({"notes": plan.notes, "files": list(rows)}, indent=1)[1:] + "\n")
        else:
            file.writelines(_page(plan))


def _row(result: Result) -> dict[str, object]:
    job = result.job
    output = result.job.output if result.status in HAS_OUTPUT else ""
    cells = (
        job.name,
        result.status,
        round(result.seconds, 3),
        result.error,
        "; ".join(result.notes),
        job.prompt,
        job.seed,
    )
    return dict(zip(COLUMNS, (*cells, job.mask, output), strict=True))


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _page(plan: Plan) -> Iterator[str]:
    yield f"{_STYLE}<h1>{summary(plan)}</h1><p>This page shows the originals. Each row: the mask, before, after.</p>\n"
    yield from (f"<p>{html.escape(note)}</p>\n" for note in plan.notes)
    for result in plan.results:
        job = result.job
        details = [f"{result.status}, {result.seconds:.1f} s", result.job.prompt, remarks(result)]
        yield f"<h2>{html.escape(job.name)}</h2><p>{html.escape(' | '.join(filter(None, details)))}</p>\n"
        if result.status in HAS_OUTPUT:
            try:
                masked, before, after = previews(job, plan.request.settings, 320, done=True)
            except DaftganError as error:
                yield f"<p>{html.escape(str(error))}</p>\n"
                continue
            pictures = (
                {"after": after} if job.output == job.photo else {"mask": masked, "before": before, "after": after}
            )
            yield from (_picture(label, pixels) for label, pixels in pictures.items() if pixels is not None)


def _picture(label: str, pixels: np.ndarray) -> str:
    Image.fromarray(pixels).save(out := io.BytesIO(), "JPEG", quality=85)
    return f'<img alt="{label}" src="data:image/jpeg;base64,{base64.b64encode(out.getvalue()).decode()}">\n'
