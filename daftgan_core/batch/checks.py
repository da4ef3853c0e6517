"""What a plan's files show to be wrong, found without filling anything. A run finds the same, photo by photo."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from daftgan_core.batch.jobs import Item, Status
from daftgan_core.batch.plan import Plan
from daftgan_core.errors import InputError
from daftgan_core.formats.capabilities import check_holds, format_for
from daftgan_core.formats.photos import blaming_input, read_photo, read_shape
from daftgan_core.formats.sensor import sensor_orientation
from daftgan_core.formats.stamps import stamp
from daftgan_core.imaging import anchors
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import check_fit
from daftgan_core.job import Settings, check_destination, check_mask_size, shared_mask


def check_files(plan: Plan) -> None:
    """Mark as failed the waiting items that would be refused, and note where an anchored mask lands."""
    settings = plan.request.settings
    shape_of_mask = lru_cache(1)(read_shape)
    for number, result in enumerate(plan.results):
        if result.status == Status.WAITING:
            item = result.item
            try:
                if item.mask and settings.anchor in anchors.PLACES:
                    plan.results[number] = replace(result, notes=_landing(item, settings))
                    _check(item, settings, None)
                else:
                    _check(item, settings, shape_of_mask(Path(item.mask)) if item.mask else None)
            except InputError as error:
                plan.results[number] = replace(result, status=Status.FAILED, error=str(error))


def _landing(item: Item, settings: Settings) -> list[str]:
    mask = shared_mask(item.mask, stamp(item.mask), settings.invert_mask)
    canvas = Box(0, 0, *read_shape(Path(item.photo)))
    if not (painted := Box.around(mask)).area:
        return []
    with blaming_input(item.mask):
        whole = anchors.landing(painted, Box.of(mask), canvas, settings.anchor or "", settings.scale_mask)
    box = whole & canvas
    place = f"x {box.left} to {box.right} of {canvas.width}, y {box.top} to {box.bottom} of {canvas.height}"
    return [f"the mask lands at {place}" + (", and is cut by the edge" if box != whole else "")]


def _check(item: Item, settings: Settings, mask: tuple[int, int] | None) -> None:
    box = Box(0, 0, *read_shape(Path(item.photo)))
    if mask:
        turned = settings.anchor == "sensor" and (sensor_orientation(item.photo) or 1) > 4
        with blaming_input(item.mask):
            check_mask_size(mask[::-1] if turned else mask, box, settings)
    if item.keep:
        keep = read_shape(Path(item.keep))
        with blaming_input(item.keep):
            check_fit(keep, box.shape)
    if item.in_place:
        check_destination(read_photo(Path(item.photo)), settings, Path(item.output), in_place=True)
    else:
        check_holds(settings.size(settings.margins(box).canvas(box)), format_for(Path(item.output)))
