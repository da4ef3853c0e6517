"""What replacing a file with its own edit would lose. The editor then asks, and the commands refuse."""

from daftgan_core.errors import InputError
from daftgan_core.formats import extras
from daftgan_core.formats.capabilities import FORMATS, beyond_format, check_holds, left_out, losses, recompresses
from daftgan_core.formats.source import Edit, Source
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo


def losses_in_place(photo: Photo, source: Source, name: str, edit: Edit, canvas: Box) -> list[str]:
    """`photo` need only have the result's depth, space and transparency."""
    lost = beyond_format(photo, source, name, edit)
    dropped = left_out(source, name, edit, canvas)
    if edit.strip_metadata:  # that asks for all but the picture to go
        dropped = [extra for extra in dropped if extra in (extras.LAYERS, extras.CHANNELS, extras.INFRARED)]
    else:
        dropped += source.metadata.refreshed(Photo(photo.pixels[:8, :8], photo.space), source.orientation)[1]
    lost += [f"{extra} would be left out" for extra in dict.fromkeys(dropped) if extras.is_the_users(extra)]
    if edit.size(canvas) != canvas:
        lost.append("it would be made smaller")
    if edit.depth and edit.depth < min(source.bits, FORMATS[name].bits):
        lost.append(f"it would have {edit.depth} bits a channel, not {source.bits}")
    if edit.quality is None and recompresses(source, name, edit, canvas):
        lost.append(f"the whole {name} would be compressed again, with some loss")
    return lost


def check_output(source: Source, name: str, edit: Edit, canvas: Box, in_place: bool) -> list[str]:
    """For a command, before any work: refuse an output that cannot be written or would lose something for good.

    Return the warnings for one that may go ahead.
    """
    check_holds(edit.size(canvas), name)
    if in_place and (lost := losses_in_place(source.photo, source, name, edit, canvas)):
        advice = "give --quality to accept that, or " if all("compressed again" in loss for loss in lost) else ""
        raise InputError(f"not overwritten, because {'; '.join(lost)}; {advice}choose another output")
    return [*source.notices, *losses(source.photo, source, name, edit, canvas)]
