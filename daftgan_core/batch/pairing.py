"""Which mask goes with which photo."""

import re
from collections import defaultdict

from daftgan_core.batch.scan import File, fold

_MASK_ENDING = re.compile(r"[-_ .]mask\d*$")


def split_shared_folder(files: list[File]) -> tuple[list[File], list[File]]:
    """Tell photos from masks in one folder. A photo of a face_mask is a photo if it has a mask of its own."""
    masked = {_MASK_ENDING.sub("", file.stem) for file in files if _MASK_ENDING.search(file.stem)}
    photos, masks = list[File](), list[File]()
    for file in files:
        (masks if _MASK_ENDING.search(file.stem) and file.stem not in masked else photos).append(file)
    return photos, masks


def pair(photos: list[File], masks: list[File], shared_folder: bool) -> tuple[list[list[File]], list[File]]:
    """Return the candidate masks of each photo, and the masks that fit no photo."""
    names = {photo.stem for photo in photos} | {photo.stem + fold(photo.suffix) for photo in photos}
    by_name = defaultdict[str, list[File]](list)
    orphans = list[File]()
    for mask in masks:
        name = mask.stem if mask.stem in names and not shared_folder else _MASK_ENDING.sub("", mask.stem)
        (by_name[name] if name in names else orphans).append(mask)
    # A mask that names the extension too, as in a.jpg.png, is the more particular.
    return [by_name.get(photo.stem + fold(photo.suffix)) or by_name.get(photo.stem, []) for photo in photos], orphans
