"""Things in a file, besides its picture, that could show what was removed. A project stores these names."""

GAIN_MAP = "the HDR gain map"
CHANNELS = "extra channels"
INFRARED = "the scan's infrared"
LAYERS = "Photoshop's layers"
VIDEO = "the motion photo's video"
FURTHER_PICTURES = "depth maps or further pictures"
IN_XMP = "pictures or depth maps inside the XMP"
CREDENTIALS = "the content credentials"
TRAILER = "the camera's notes after the picture"
UNKNOWN_TRAILER = "unknown data after the picture"
PREVIEWS = "reduced-size previews"
NOTE_PREVIEW = "the maker note's preview"


def private_segment(number: int) -> str:
    return f"a private APP{number} segment"


def is_the_users(extra: str) -> bool:
    """Whether dropping it loses something. A preview, or a camera's working data, can go."""
    return extra not in (PREVIEWS, TRAILER, NOTE_PREVIEW, "thumbnails", *map(private_segment, range(16)))


def holds_no_picture(data: bytes) -> bool:
    """Whether data of an unknown kind is too small to show anything, and so can be kept."""
    return len(data) <= 1024 and b"\xff\xd8\xff" not in data and b"\x89PNG" not in data


def private_parts(parts: dict[bytes, bytes], kind: str) -> list[str]:
    """Name those of a file's unknown chunks or boxes that are large enough to be missed."""
    large = [name for name, body in parts.items() if any(body) and not holds_no_picture(body)]
    return [f"the private {name.decode('latin-1').strip()} {kind}" for name in large]
