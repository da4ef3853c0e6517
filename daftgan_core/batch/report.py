"""What happened to each photo, as a line, a table or a page of pictures."""

import base64
import csv
import html
import io
import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from PIL import Image

from daftgan_core.batch.jobs import Item, Result, Status
from daftgan_core.batch.plan import Plan
from daftgan_core.batch.previews import close_up, focus, mask_of
from daftgan_core.errors import DaftganError, InputError
from daftgan_core.formats.atomic import check_writable, replacing
from daftgan_core.formats.photos import read_photo, read_shape
from daftgan_core.imaging.geometry import Box
from daftgan_core.job import Settings

COLUMNS = ("file", "status", "seconds", "error", "notes", "prompt", "seed", "mask", "output")
HAS_OUTPUT = (Status.FILLED, Status.COPIED, Status.FINISHED, Status.KEPT)
_HEADS = {
    ".csv": "\ufeff" + ",".join(COLUMNS),
    ".json": '{"daftgan_report": 1',
    ".html": '<!doctype html><meta charset="utf-8"><title>DAFT-GAN batch</title>',
}
_STYLE = (
    "<style>body{font:15px sans-serif;margin:2em}h2{font-size:1em}img{display:block}"
    "a{display:inline-block;overflow:hidden;margin-right:6px;vertical-align:top}</style>"
)
_SHOWN_BY_BROWSERS = (".jpg", ".jpeg", ".png", ".webp", ".avif", ".gif", ".bmp")
SIDE = 480
"""The longer side of a picture on the page."""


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
            file.writelines(_page(plan, path.parent.resolve()))


def _row(result: Result) -> dict[str, object]:
    item = result.item
    output = result.item.output if result.status in HAS_OUTPUT else ""
    cells = (
        item.name,
        result.status,
        round(result.seconds, 3),
        result.error,
        "; ".join(result.notes),
        item.prompt,
        item.seed,
    )
    return dict(zip(COLUMNS, (*cells, item.mask, output), strict=True))


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _page(plan: Plan, folder: Path) -> Iterator[str]:
    """The page may be handed on with the results, so it holds pictures of those only."""
    yield f"{_STYLE}<h1>{summary(plan)}</h1>\n"
    yield "<p>Before and after. The originals are linked, and show only on a computer that has them.</p>\n"
    yield from (f"<p>{html.escape(note)}</p>\n" for note in plan.notes)
    for result in plan.results:
        details = [f"{result.status}, {result.seconds:.1f} s", result.item.prompt, remarks(result)]
        yield f"<h2>{html.escape(result.item.name)}</h2><p>{html.escape(' | '.join(filter(None, details)))}</p>\n"
        if result.status in HAS_OUTPUT:
            try:
                yield _before_and_after(result.item, plan.request.settings, folder)
            except DaftganError as error:
                yield f"<p>{html.escape(str(error))}</p>\n"


def _before_and_after(item: Item, settings: Settings, folder: Path) -> str:
    whole = Box(0, 0, *read_shape(Path(item.photo)))
    box = focus(mask_of(item, whole, settings), settings, SIDE)
    Image.fromarray(close_up(read_photo(Path(item.output)).photo, box, SIDE)).save(
        jpeg := io.BytesIO(), "JPEG", quality=85
    )
    picture = f'<img alt="after" src="data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}">'
    after = f'<a href="{_link(item.output, folder)}">{picture}</a>\n'
    return after if item.in_place else _original(_link(item.photo, folder), whole, box or whole) + after


def _original(link: str, whole: Box, part: Box) -> str:
    """A link that shows `part` of the file, if it is of a kind that browsers show."""
    if not link.lower().endswith(_SHOWN_BY_BROWSERS):
        return f'<a href="{link}">The original</a>\n'
    scale = min(1, SIDE / max(part.shape))
    frame = f"width:{part.width * scale:.0f}px;height:{part.height * scale:.0f}px"
    place = f"width:{whole.width * scale:.1f}px;margin:{-part.top * scale:.1f}px 0 0 {-part.left * scale:.1f}px"
    return f'<a href="{link}" style="{frame}"><img alt="before" loading="lazy" src="{link}" style="{place}"></a>\n'


def _link(path: str, folder: Path) -> str:
    try:
        return quote(os.fsencode(Path(os.path.relpath(path, folder)).as_posix()))
    except ValueError:  # on another drive
        return Path(path).as_uri()
