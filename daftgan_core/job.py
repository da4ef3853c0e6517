"""One photo's way through the program, for the commands, the batch, the editor, the pipe and the library.

    read -> check -> find -> fill -> extend -> encode

A caller that has pixels and no file makes a `Job` itself, and calls its `find` and `fill`.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daftgan_core.engines import catalogue
from daftgan_core.engines.interface import Engine
from daftgan_core.engines.sampling import Sampling
from daftgan_core.fill import pipeline
from daftgan_core.fill.options import Grow, Options, Wrap, wrap_of
from daftgan_core.fill.result import FillResult
from daftgan_core.formats.capabilities import format_for
from daftgan_core.formats.export import Export
from daftgan_core.formats.in_place import check_output
from daftgan_core.formats.photos import blaming, blaming_input, encode_photo, plain_source, read_mask, read_photo
from daftgan_core.formats.sensor import sensor_orientation
from daftgan_core.formats.source import Edit, Source
from daftgan_core.formats.stamps import stamp
from daftgan_core.imaging import anchors, side_by_side
from daftgan_core.imaging.extend import Margins, new_area, padded, parse_margins, within_margins
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import check_fit
from daftgan_core.imaging.orientation import upright
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Photo, Readable
from daftgan_core.imaging.placement import Placement
from daftgan_core.imaging.shot import Shot
from daftgan_core.inference.control import Control
from daftgan_core.recolouring.wording import thing_to_recolour
from daftgan_core.selection.finder import Finder
from daftgan_core.selection.marks import USUAL_STRENGTH, DamageLimits
from daftgan_core.selection.things.words import read_words


@dataclass(frozen=True, kw_only=True)
class Settings(Export):
    """All that can be the same for many photos. The fields are the commands' options, and are plain JSON."""

    # The mask's file.
    invert_mask: bool = False
    anchor: str | None = None
    """What one mask for all is fixed to: the `upright` picture, the `sensor`, a corner or the centre."""
    scale_mask: str | None = None
    """The side of the photo that an anchored mask scales with: `short`, `long` or `width`."""
    resize_mask: bool = False
    """Whether a mask of another size is stretched over the photo, as IOPaint does."""

    # Finding.
    remove: str | None = None
    """Words for what to find and fill."""
    keep_words: str | None = None
    """Words for what to find and keep."""
    strength: float = USUAL_STRENGTH
    largest: float | None = None

    # Filling.
    grow: Grow = "auto"
    feather: float = 0
    wrap: Wrap = False
    extend: str | None = None
    concat: bool = False
    """Whether to write the photo, the hole and the result side by side."""

    # The models.
    model: str | None = None
    """A file or a folder, or None for the built-in model."""
    model_dir: str | None = None
    device: str = "auto"
    steps: int | None = None
    guidance: float | None = None
    negative_prompt: str | None = None

    @property
    def sampling(self) -> Sampling:
        return Sampling.of(self.steps, self.guidance, self.negative_prompt)

    @property
    def words(self) -> list[str]:
        """Each phrase that the finder will be given."""
        return [words for words in (self.remove, self.keep_words) if words]

    @property
    def damage_limits(self) -> DamageLimits:
        return DamageLimits(self.strength, self.largest)

    @property
    def finder(self) -> Finder:
        return Finder(Path(self.model_dir) if self.model_dir else None, self.device)

    def open_engine(self) -> Engine:
        """The built-in model waits until a prompt needs it. Any other choice is loaded, and so checked, now."""
        engine = catalogue.open_engine(self.model, self.device, self.sampling)
        if self.model or self.device not in ("auto", "cpu"):
            engine.load()
        return engine

    def margins(self, photo: Box) -> Margins:
        return parse_margins(self.extend or "0", photo)

    def edit(self, photo: Box) -> Edit:
        """As far as it is known before the fill."""
        margins = self.margins(photo)
        return Edit(placement=Placement.shift(margins.top, margins.left), **self.choices)


class Retouched(NamedTuple):
    photo: Photo
    """On the extended canvas."""
    hole: np.ndarray
    """Boolean, over that canvas: every pixel that was filled or added."""
    by_model: bool = False


@dataclass(frozen=True, eq=False)
class Job:
    """A photo, and what is to be done to it. Every array is the photo's size."""

    settings: Settings
    photo: Readable
    mask: np.ndarray
    """Boolean, or a uint8 coverage. It may be empty if the job finds or extends."""
    prompt: str = ""
    keep: np.ndarray | None = None
    """Boolean: what is never changed, copied from, or continued into the hole."""
    texture_mask: np.ndarray | None = None
    """Boolean: where texture may be taken from, if not everywhere."""
    guide: Photo | None = None
    """A picture of the whole result, at any size."""
    other_shots: Sequence[Shot] = ()
    """Photos of the same scene, which show what is behind the mask."""
    infrared: np.ndarray | None = None
    """A scanner's channel, in which dust is dark."""
    no_data: float | None = None
    """The value of a pixel that says nothing about the picture, as in a GeoTIFF."""

    @property
    def box(self) -> Box:
        return Box.of(self.mask)

    @property
    def margins(self) -> Margins:
        return self.settings.margins(self.box)

    @property
    def to_recolour(self) -> str:
        """The words for what the prompt recolours, if there is no other mask: "the car" of "make the car red"."""
        thing = "" if self.settings.remove else thing_to_recolour(self.prompt)
        return thing if thing and not self.mask.any() else ""

    @property
    def words(self) -> list[str]:
        """Each phrase that the finder will be given."""
        return [*self.settings.words, *filter(None, [self.to_recolour])]

    def whole_photo(self) -> Photo:
        return self.photo if isinstance(self.photo, Photo) else Photo(self.photo.read(self.box), self.photo.space)

    def find(self, control: Control) -> "Job":
        """Return the job with what its words name added to its mask, and to what it keeps."""
        job, settings = self, self.settings
        if not self.words:
            return job
        photo = self.whole_photo()
        searches = len(self.words) + (len(self.other_shots) if settings.remove else 0)
        parts = (control.part(n / searches, (n + 1) / searches) for n in range(searches))
        if thing := self.to_recolour:
            job = replace(job, mask=settings.finder.outlines(photo, thing, next(parts)))
        if settings.keep_words:
            named = settings.finder.outlines(photo, settings.keep_words, next(parts))
            job = replace(job, keep=_joined(job.keep, named) if named.any() else job.keep)
        if settings.remove:
            job = job._with_things_to_remove(photo, settings.remove, next(parts))
            if job.mask.any():
                shots = [_searched(shot, settings.remove, settings, next(parts)) for shot in job.other_shots]
                job = replace(job, other_shots=shots)
        return job

    def _with_things_to_remove(self, photo: Photo, words: str, control: Control) -> "Job":
        """Whoever is spared is kept, except where the user's own mask says otherwise."""
        settings = self.settings
        found = settings.finder.masks(photo, words, control, settings.damage_limits, self.infrared, self.keep)
        mask, spared = found.remove, found.keep
        if self.keep is not None and self.keep[mask].all():
            mask = np.zeros_like(mask)
        if self.mask.any():
            mask = _joined(self.mask, mask)
            spared = None if spared is None else spared & (self.mask == 0)
        elif found.exact and settings.grow == "auto":
            settings = replace(settings, grow=0)
        keep = self.keep if spared is None else _joined(self.keep, spared)
        return replace(self, settings=settings, mask=mask, keep=keep)

    def fill(self, engine: Engine, seeds: Sequence[int], control: Control) -> Iterator[FillResult]:
        """Yield each seed's patches as soon as they are ready. Only the windows around the mask are read."""
        settings = self.settings
        guide = self.guide and within_margins(self.guide, self.box, self.margins)
        options = Options(
            grow=settings.grow,
            feather=settings.feather,
            source=self.texture_mask,
            guide=guide,
            other_shots=self.other_shots,
            keep=self.keep,
            wrap=settings.wrap,
            no_data=self.no_data,
        )
        return pipeline.fill(engine, self.photo, self.mask, self.prompt, seeds, options, control)

    def filled(self, engine: Engine, seeds: Sequence[int], control: Control) -> Iterator[Retouched]:
        """Yield each seed's whole photo."""
        photo = self.whole_photo()
        # A fill starts on one thread, so another makes the first copy.
        with control.meanwhile(partial(_copy, photo.pixels, control.alone())) as first_copy:
            for index, result in enumerate(self.fill(engine, seeds, control)):
                pixels = _copy(photo.pixels, control) if index else first_copy()
                control.bands(partial(_compose, photo, result.patches, pixels), len(pixels), 1024)
                yield Retouched(Photo(pixels, photo.space), result.hole, result.by_model)

    def retouch(self, engine: Engine, seeds: Sequence[int], control: Control) -> Iterator[Retouched]:
        """Yield each seed's photo, filled if there is a mask and then extended if there are margins."""
        margins = self.margins
        fills = self.filled(engine, seeds, control) if self.mask.any() else None
        for seed in seeds:
            inner = next(fills) if fills else Retouched(self.whole_photo(), np.zeros(self.box.shape, bool))
            if any(margins):
                outer = self._extended(inner.photo, engine, seed, control)
                yield Retouched(outer.photo, margins.around(inner.hole) | outer.hole, inner.by_model or outer.by_model)
            else:
                yield inner

    def _extended(self, photo: Photo, engine: Engine, seed: int, control: Control) -> Retouched:
        """Return the filled `photo` on a larger canvas, with the new area filled too."""
        margins = self.margins
        larger = padded(photo, margins)
        job = Job(Settings(grow=0), larger, new_area(photo.box, margins), guide=self.guide, no_data=self.no_data)
        return next(job.filled(engine, [seed], control))


class JobFiles(NamedTuple):
    """An empty name means that there is none."""

    photo: str
    mask: str = ""
    keep: str = ""
    texture_mask: str = ""
    guide: str = ""
    other_shots: Sequence[str] = ()


def read_job(files: JobFiles, settings: Settings, prompt: str, control: Control) -> tuple[Source, Job]:
    """Return the photo's file, which is needed to write the result, and its job."""
    original = read_photo(Path(files.photo))
    box = original.photo.box
    return original, Job(
        replace(settings, wrap=settings.wrap or wrap_of(original.metadata)),
        original.photo,
        read_job_mask(files, box, settings, control),
        prompt,
        keep=read_mask(Path(files.keep), box) if files.keep else None,
        texture_mask=read_mask(Path(files.texture_mask), box) if files.texture_mask else None,
        guide=read_photo(Path(files.guide)).photo if files.guide else None,
        other_shots=[Shot(read_photo(Path(shot)).photo) for shot in files.other_shots],
        infrared=original.infrared,
        no_data=original.no_data,
    )


def read_job_mask(files: JobFiles, photo: Box, settings: Settings, control: Control) -> np.ndarray:
    """Return the mask as it lands on the photo. With no file, it is empty."""
    if not files.mask:
        return np.zeros(photo.shape, bool)
    mask = shared_mask(files.mask, stamp(files.mask), settings.invert_mask)
    with blaming_input(files.mask):
        if settings.anchor and settings.anchor in anchors.PLACES:
            return anchors.placed(mask, photo, settings.anchor, settings.scale_mask)
        if settings.anchor == "sensor":
            mask = upright(mask, sensor_orientation(files.photo) or 1)
        check_mask_size(mask.shape, photo, settings)
    if mask.shape == photo.shape:
        return mask
    control.notify(f"the mask is resized from {mask.shape[1]} x {mask.shape[0]} to {photo.width} x {photo.height}")
    return anchors.scaled(mask, photo.shape)


@lru_cache(1)
def shared_mask(path: str, changed: str | None, invert: bool) -> np.ndarray:
    """One mask for many photos is read once. `changed` is the file's stamp."""
    return read_mask(Path(path), invert=invert)


def check_mask_size(shape: tuple[int, ...], photo: Box, settings: Settings) -> None:
    """A mask that lies on its side is never resized, since it would mark the wrong place."""
    if not settings.resize_mask or shape[::-1] == photo.shape:
        check_fit(shape, photo.shape)


def is_same_file(path: str | Path, other: str | Path) -> bool:
    """By any name."""
    return path == other or (os.path.exists(path) and os.path.exists(other) and os.path.samefile(path, other))


def check_destination(original: Source, settings: Settings, output: Path, in_place: bool) -> list[str]:
    """Before any work, refuse an output that cannot be written or would lose something. Return any warnings."""
    box = original.photo.box
    name = format_for(output, original)
    with blaming_input(output):
        return check_output(original, name, settings.edit(box), settings.margins(box).canvas(box), in_place)


def encode_result(original: Source, result: Retouched, settings: Settings, output: Path, control: Control) -> bytes:
    """Return the file that is to be written as `output`."""
    name = format_for(output, original)
    photo = result.photo
    edit = replace(settings.edit(original.photo.box), mask=result.hole, generated=result.by_model)
    if settings.concat:
        photo = side_by_side.joined(padded(original.photo, settings.margins(original.photo.box)), result.hole, photo)
        original, edit = plain_source(photo), Edit(**settings.choices)
    with blaming(output, "cannot be encoded"):
        data, dropped = encode_photo(photo, original, name, edit)
    if dropped:
        control.notify(f"left out, since it could show what was removed: {'; '.join(dropped)}")
    return data


def _searched(shot: Shot, words: str, settings: Settings, control: Control) -> Shot:
    """Mark as unusable all of the kinds that `words` name. A main subject of that shot must not be pasted in either."""
    kinds = " and ".join(sorted(read_words(words).kinds))
    found = settings.finder.masks(shot.photo, kinds, replace(control, notify=lambda _: None), settings.damage_limits)
    unusable = _joined(found.keep, found.remove)
    return Shot(shot.photo, _joined(shot.unusable, unusable))


def _joined(mask: np.ndarray | None, found: np.ndarray) -> np.ndarray:
    if mask is None:
        return found
    return mask | found if mask.dtype == bool else np.where(found, np.uint8(255), mask)


def _copy(pixels: np.ndarray, control: Control) -> np.ndarray:
    out = np.empty(pixels.shape, pixels.dtype)
    control.bands(lambda first, last: np.copyto(out[first:last], pixels[first:last]), len(out), 256)
    return out


def _compose(photo: Photo, patches: Sequence[Patch], out: np.ndarray, first: int, last: int) -> None:
    for patch in patches:
        patch.lay_on(out[first:last], Box(first, 0, last, photo.box.width), photo.has_alpha)
