"""Everything a batch will do, worked out from names alone before any photo is touched."""

import os
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from daftgan_core.batch import pairing, prompts
from daftgan_core.batch.jobs import Item, Result, Status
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
from daftgan_core.job import Settings
from daftgan_core.recolouring.wording import thing_to_recolour
from daftgan_core.selection.things.words import read_words

CORRECTED = "the result was changed after the batch wrote it, and is left as it is"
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
    keep: Path | None = None
    """A folder of masks of what to keep, or one for every photo."""

    @property
    def words(self) -> list[str]:
        """Each phrase that the finder will be given."""
        thing = "" if self.masks or self.settings.remove else thing_to_recolour(self.prompt or "")
        return [*self.settings.words, *filter(None, [thing])]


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
    def waiting(self) -> list[Item]:
        return [result.item for result in self.results if result.status == Status.WAITING]

    def refusal(self, item: Item) -> Result | None:
        """What becomes of the item if the file now at its output may not be replaced."""
        if self.request.overwrite or not os.path.lexists(item.output) or self.ledger.wrote(item.output):
            return None
        if entries := self.ledger.entries(item.output):
            return Result(self.ledger.with_result(item, entries[-1]), Status.KEPT, notes=[CORRECTED])
        error = f"{item.output} exists, and this batch did not write it; add --overwrite to replace it"
        return Result(item, Status.FAILED, error=error)


def make_plan(request: BatchRequest) -> Plan:
    images, masks, output = (os.path.realpath(p) if p else "" for p in (request.images, request.masks, request.output))
    parse_margins(request.settings.extend or "0", Box(0, 0, 1, 1))
    for words in request.words:
        request.settings.finder.check(read_words(words))
    if request.settings.scale_mask and request.settings.anchor not in anchors.PLACES:
        raise InputError("--scale-mask needs a corner or the centre as --anchor")
    for given in (request.images, request.masks, request.keep):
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
    keeps = _keep_masks(plan, photos, {images, masks, output})
    rows: dict[str, prompts.Row] = {}
    if request.table:
        rows, unused = prompts.assign(request.table, photos)
        plan.notes += unused
    inputs = {fold(file.path) for file in photos} | {fold(mask.path) for found in candidates + keeps for mask in found}
    outputs = [photo.name.removesuffix(photo.suffix) + (suffix or default_suffix(photo.suffix)) for photo in photos]
    writers = defaultdict(list)
    begun = os.path.exists(output)
    for photo, name, found in zip(photos, outputs, candidates, strict=True):
        if found:
            writers[fold(name)].append(photo.name)

    for photo, name, found, keep in zip(photos, outputs, candidates, keeps, strict=True):
        if not found:
            plan.results.append(Result(Item(photo.name, photo.path), Status.NO_MASK))
            continue
        item = Item(photo.name, photo.path, found[0].path, os.path.join(output, *name.split("/")), seed=request.seed)
        try:
            for fitting in (found, keep):
                if len(fitting) > 1:
                    raise InputError(f"more than one mask fits it: {', '.join(mask.name for mask in fitting)}")
            if keep:
                item = replace(item, keep=keep[0].path)
            if len(rivals := writers[fold(name)]) > 1:
                raise InputError(f"{' and '.join(rivals)} would both be written to {name}")
            if fold(item.output) in inputs and not (request.overwrite and item.output == item.photo):
                advice = (
                    "add --overwrite to replace it" if item.output == item.photo else "choose another output folder"
                )
                raise InputError(f"{item.output} is one of the input files; {advice}")
            if request.settings.concat and item.in_place:
                raise InputError("--concat would replace the photo with a comparison; choose another output folder")
            if row := rows.get(photo.name):
                seed = item.seed if row.seed is None else row.seed
                item = replace(item, prompt=row.prompt, seed=seed, prompt_from=os.path.basename(request.table or ""))
            elif request.prompt is not None:
                item = replace(item, prompt=request.prompt, prompt_from="--prompt")
            elif text := texts.get(photo.stem + fold(photo.suffix)) or texts.get(photo.stem):
                item = replace(item, prompt=" ".join(prompts.read_text(Path(text)).split()))
                item = replace(item, prompt_from=os.path.basename(text))
            if item.mask or request.words:
                check_prompt(item.prompt)
            plan.results.append(_resume(plan, item) if begun else Result(item, Status.WAITING))
        except InputError as error:
            plan.results.append(Result(item, Status.FAILED, error=str(error)))
    return plan


def _gather(plan: Plan, images: str, masks: str, output: str) -> tuple[list[File], list[list[File]], dict[str, str]]:
    """Return the photos, the masks that fit each, and the text files beside them by stem."""
    request = plan.request
    single = os.path.isfile(images)
    folder = os.path.dirname(images) if single else images
    keep = os.path.realpath(request.keep) if request.keep else ""
    listed = list(scan(folder, request.recursive and not single, {masks, keep, output}))
    texts = {file.stem: file.path for file in listed if file.suffix.lower() == ".txt"}
    if request.settings.remove:  # such a file is then a caption of the photo, and names what is to go
        texts = {}
    photos = _pictures(plan, listed)
    mask_files: list[File] = []
    if masks == folder:
        photos, mask_files = pairing.split_shared_folder(photos)
    elif os.path.isdir(masks):
        mask_files = _pictures(plan, list(scan(masks, request.recursive, {images, keep, output})))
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


def _keep_masks(plan: Plan, photos: list[File], other_folders: set[str]) -> list[list[File]]:
    """Return those that fit each photo. A photo needs none."""
    request = plan.request
    if not request.keep:
        return [[]] * len(photos)
    keep = os.path.realpath(request.keep)
    if not os.path.isdir(keep):
        return [[File.at(keep, os.path.basename(keep))]] * len(photos)
    if keep in other_folders:
        raise InputError(f"{request.keep}: the masks of what to keep need a folder of their own")
    files = _pictures(plan, list(scan(keep, request.recursive, other_folders)))
    fitting, orphans = pairing.pair(photos, files, shared_folder=False)
    if not request.images.is_file():
        plan.notes += [f"{mask.name}: this mask of what to keep has no photo" for mask in orphans]
    return fitting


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


def _resume(plan: Plan, item: Item) -> Result:
    if entries := plan.ledger.entries(item.output):
        current = plan.ledger.wrote(item.output, item.in_place)
        done = plan.ledger.with_result(item, current or entries[-1])
        same_photo = current and (item.in_place or current.photo == stamp(item.photo))
        if current and same_photo and plan.ledger.recipes.matches(current.recipe, item):
            return Result(done, Status.FINISHED)
        if item.in_place and plan.request.settings.extend:  # its original is gone, and doing it again would add to it
            if current and (current.extended or not current.digest):
                return Result(done, Status.FINISHED)
            if entries[-1].extended and entries[-1].extended == list(read_shape(Path(item.output))):
                return Result(done, Status.KEPT, notes=[CORRECTED])
        if current:
            return Result(done, Status.WAITING)
    return plan.refusal(item) or Result(item, Status.WAITING)
