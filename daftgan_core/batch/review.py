"""A finished job as a document, so that its fill can be retouched."""

from pathlib import Path

from daftgan_core.batch.jobs import Job, Settings
from daftgan_core.batch.work import hole_for
from daftgan_core.document import canvas_edits, layer_edits
from daftgan_core.document.raster import Raster
from daftgan_core.document.state import Fill, State
from daftgan_core.formats.photos import read_photo
from daftgan_core.formats.projects.exchange import Opened
from daftgan_core.imaging.extend import new_area, parse_margins
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import feathered
from daftgan_core.imaging.patch import Patch

FRINGE = 16
"""How far beyond the mask a change counts as part of the fill. Further out it is only compression."""


def as_document(job: Job, settings: Settings) -> Opened:
    """The original, with what the batch changed as a layer that remembers its mask. In place, there is no original."""
    source = read_photo(Path(job.photo))
    photo = source.photo
    state = State.of(source.photo)
    if job.in_place:
        return Opened(source, state)
    margins = parse_margins(settings.extend or "0", photo.box)
    result = read_photo(Path(job.output)).photo
    canvas = margins.canvas(photo.box)
    if any(margins):
        state = canvas_edits.cropping(canvas.moved(-margins.top, -margins.left)).apply(state)
    hole = margins.around(hole_for(job, photo, settings)) | new_area(photo.box, margins)
    if (result.space, result.pixels.dtype) != (photo.space, photo.pixels.dtype):
        result = result.converted(photo.space, photo.pixels.dtype)
    near = feathered(hole, settings.feather + (FRINGE if settings.grow == "auto" else settings.grow), 0)
    if not (box := Box.around(near)).area:
        return Opened(source, state)
    pixels = (result.pixels if result.box == canvas else resize(result.pixels, canvas.shape))[box.slices]
    changed = hole[box.slices] | (
        pixels[..., : photo.space.channels] != state.read(box)[..., : photo.space.channels]
    ).any(2)
    fill = Fill(Raster.of_hole(hole), state.source, job.prompt, job.seed, state.sketch)
    layer = layer_edits.fill_layer(state, fill, [Patch(box, pixels, near[box.slices] * changed)])
    return Opened(source, layer_edits.add(state, layer))
