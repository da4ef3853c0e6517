"""Everything a batch will do, worked out from names alone before any photo is touched."""

import os
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from daftgan_core.batch import pairing, prompts
from daftgan_core.batch.jobs import Job, Result, Settings, Status
from daftgan_core.batch.ledger import Ledger
from daftgan_core.batch.scan import File, fold, scan
from daftgan_core.engines import catalogue
from daftgan_core.errors import InputError
from daftgan_core.fill.request import read_request
from daftgan_core.formats.capabilities import CHOICES, READABLE_SUFFIXES, WRITABLE_SUFFIXES, default_suffix
from daftgan_core.formats.photos import read_shape
from daftgan_core.formats.sensor import sensor_orientation
from daftgan_core.formats.stamps import stamp
from daftgan_core.imaging import anchors
from daftgan_core.imaging.extend import parse_margins
from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.things.words import read_words

FOUND = ".daftgan-found"
_READABLE = frozenset(READABLE_SUFFIXES)


@dataclass(frozen=True)
class BatchRequest:
    images: Path
    masks: Path | None
    """A folder, one mask for every photo, or none when the batch only finds or extends."""
    output: Path
    prompt: str | None = None
    """If given, even empty, it outranks a text file beside a photo."""
    seed: int = 0
    table: Path | None = None
    format: str | None = None
    recursive: bool = False
    overwrite: bool = False
    settings: Settings = field(default_factory=Settings)


@dataclass
class Plan:
    request: BatchRequest
    ledger: Ledger
    results: list[Result]
    """One a photo, in order. Running the plan replaces those that are waiting."""
    notes: list[str]
    """Masks and prompts that fit no photo."""
    slow_engine: bool = False

    @property
    def waiting(self) -> list[Job]:
        return [result.job for result in self.results if result.status == Status.WAITING]

    def blocked(self, job: Job) -> str:
        """Why the file now at the job's output may not be replaced, if it may not."""
        if self.request.overwrite or not os.path.lexists(job.output) or self.ledger.wrote(job.output):
            return ""
        return f"{job.output} exists, and this batch did not write it; add --overwrite to replace it"


def make_plan(request: BatchRequest) -> Plan:
    images, masks, output = (os.path.realpath(p) if p else "" for p in (request.images, request.masks, request.output))
    parse_margins(request.settings.extend or "0", Box(0, 0, 1, 1))
    if request.settings.remove:
        request.settings.finder.check(read_words(request.settings.remove))
    if request.settings.scale_mask and request.settings.anchor not in anchors.PLACES:
        raise InputError("--scale-mask needs a corner or the centre as --anchor")
    for given in (request.images, request.masks):
        if given and not given.exists():
            raise InputError(f"{given}: no such file or folder")
    if os.path.isfile(output):
        raise InputError(f"{request.output}: is a file; the output must be a folder")
    suffix = request.format and "." + request.format.lower().lstrip(".")
    if suffix and suffix not in WRITABLE_SUFFIXES:
        raise InputError(f"cannot write the format {request.format}: choose one of {CHOICES}")
    model = request.settings.model and os.path.abspath(request.settings.model)
    engine = catalogue.open_engine(model, "auto", request.settings.sampling)
    check_prompt = cache(partial(read_request, engine=engine))
    request = replace(request, settings=replace(request.settings, model=model))
    plan = Plan(request, Ledger(output, request.settings, engine.fingerprint), [], [], engine.slow)

    photos, candidates, texts = _gather(plan, images, masks, output)
    rows: dict[str, prompts.Row] = {}
    if request.table:
        rows, unused = prompts.assign(request.table, photos)
        plan.notes += unused
    inputs = {fold(file.path) for file in photos} | {fold(mask.path) for found in candidates for mask in found}
    outputs = [photo.name.removesuffix(photo.suffix) + (suffix or default_suffix(photo.suffix)) for photo in photos]
    writers = defaultdict(list)
    begun = os.path.exists(output)
    for photo, name, found in zip(photos, outputs, candidates, strict=True):
        if found:
            writers[fold(name)].append(photo.name)

    for photo, name, found in zip(photos, outputs, candidates, strict=True):
        if not found:
            plan.results.append(Result(Job(photo.name, photo.path), Status.NO_MASK))
            continue
        job = Job(photo.name, photo.path, found[0].path, os.path.join(output, *name.split("/")), seed=request.seed)
        if request.settings.remove:
            job = replace(job, found=os.path.join(output, FOUND, *f"{name}.png".split("/")))
        try:
            if len(found) > 1:
                raise InputError(f"more than one mask fits it: {', '.join(mask.name for mask in found)}")
            if len(rivals := writers[fold(name)]) > 1:
                raise InputError(f"{' and '.join(rivals)} would both be written to {name}")
            if fold(job.output) in inputs and not (request.overwrite and job.output == job.photo):
                advice = "add --overwrite to replace it" if job.output == job.photo else "choose another output folder"
                raise InputError(f"{job.output} is one of the input files; {advice}")
            if request.settings.concat and job.in_place:
                raise InputError("--concat would replace the photo with a comparison; choose another output folder")
            if row := rows.get(photo.name):
                seed = job.seed if row.seed is None else row.seed
                job = replace(job, prompt=row.prompt, seed=seed, prompt_from=os.path.basename(request.table or ""))
            elif request.prompt is not None:
                job = replace(job, prompt=request.prompt, prompt_from="--prompt")
            elif text := texts.get(photo.stem + fold(photo.suffix)) or texts.get(photo.stem):
                job = replace(job, prompt=" ".join(prompts.read_text(Path(text)).split()))
                job = replace(job, prompt_from=os.path.basename(text))
            if job.mask or job.found:
                check_prompt(job.prompt)
            plan.results.append(_resume(plan, job) if begun else Result(job, Status.WAITING))
        except InputError as error:
            plan.results.append(Result(job, Status.FAILED, error=str(error)))
    return plan


def _gather(plan: Plan, images: str, masks: str, output: str) -> tuple[list[File], list[list[File]], dict[str, str]]:
    """Return the photos, the masks that fit each, and the text files beside them by stem."""
    request = plan.request
    single = os.path.isfile(images)
    folder = os.path.dirname(images) if single else images
    listed = list(scan(folder, request.recursive and not single, {masks, output}))
    texts = {file.stem: file.path for file in listed if file.suffix.lower() == ".txt"}
    photos = _pictures(plan, listed)
    mask_files: list[File] = []
    if masks == folder:
        photos, mask_files = pairing.split_shared_folder(photos)
    elif os.path.isdir(masks):
        mask_files = _pictures(plan, list(scan(masks, request.recursive, {images, output})))
    if single:
        photos = [File.at(images, os.path.basename(images))]
    if not photos:
        raise InputError(
            f"{request.images}: holds no photos"
            + (" (--recursive looks in subfolders)" if not request.recursive else "")
        )
    if not os.path.isdir(masks):
        _check_anchor(photos if masks else [], request.settings)
        return photos, [[File.at(masks, os.path.basename(masks))]] * len(photos), texts
    candidates, orphans = pairing.pair(photos, mask_files, shared_folder=masks == folder)
    plan.notes += [f"{mask.name}: this mask has no photo" for mask in orphans if not single]
    if request.settings.remove:  # a photo needs no mask of its own
        candidates = [found or [File.at("", "")] for found in candidates]
    return photos, candidates, texts


def _pictures(plan: Plan, files: list[File]) -> list[File]:
    """Leave out sidecars, and results that an earlier run wrote among the inputs."""
    ledger = plan.ledger
    pictures = [file for file in files if file.suffix.lower() in _READABLE]
    if pictures and pictures[0].path == os.path.join(ledger.folder, *pictures[0].name.split("/")):
        return [file for file in pictures if all(entry.name == file.name for entry in ledger.entries(file.path))]
    return pictures


def _check_anchor(photos: list[File], settings: Settings) -> None:
    seen: dict[int, str] = {}
    for photo in photos if settings.anchor is None else ():
        if orientation := sensor_orientation(photo.path):
            seen.setdefault(orientation, photo.name)
        if len(seen) > 1:
            raise InputError(
                f"{' and '.join(seen.values())} were shot in different orientations; say what the mask is fixed to: "
                "--anchor upright or a corner (a watermark), or --anchor sensor (dust)"
            )


def _resume(plan: Plan, job: Job) -> Result:
    if entries := plan.ledger.entries(job.output):
        current = plan.ledger.wrote(job.output, job.in_place)
        recipe = plan.ledger.recipe(job)
        photo = stamp(job.photo)
        if current and current.recipe == recipe and (current.photo == photo or job.in_place):
            return Result(job, Status.FINISHED)
        if job.in_place and plan.request.settings.extend:  # its original is gone, and doing it again would add to it
            if current and (current.extended or not current.digest):
                return Result(job, Status.FINISHED)
            if entries[-1].extended and entries[-1].extended == list(read_shape(Path(job.output))):
                return Result(job, Status.KEPT, notes=["the result was changed after the batch wrote it"])
        unchanged = (entries[-1].recipe, entries[-1].photo) == (recipe, photo)
        if unchanged and plan.blocked(job):
            return Result(job, Status.KEPT, notes=["the result was changed after the batch wrote it"])
    if reason := plan.blocked(job):
        raise InputError(reason)
    return Result(job, Status.WAITING)
