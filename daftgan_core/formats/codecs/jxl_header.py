"""The start of a JPEG XL codestream (ISO/IEC 18181-1), which says what the decoder's pixels mean."""

from typing import NamedTuple

from daftgan_core.imaging.colour import HLG, LINEAR, PQ, SRGB, rgb_profile

_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_ENUMERATION = ((0, 0), (0, 1), (4, 2), (6, 18))
_WHITES = {1: (0.3127, 0.3290), 10: (1 / 3, 1 / 3), 11: (0.314, 0.351)}
_PRIMARIES = {
    1: [(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)],
    9: [(0.708, 0.292), (0.170, 0.797), (0.131, 0.046)],
    11: [(0.680, 0.320), (0.265, 0.690), (0.150, 0.060)],
}
_GREY = 1
_XYB = 2
_CUSTOM = 2
_ALPHA = 0
_SPOT_COLOUR = 2
_SENSOR = 5


class Header(NamedTuple):
    width: int
    height: int
    bits: int = 8
    lossy: bool = True
    animated: bool = False
    channels: tuple[int, ...] = ()
    """The kinds of the extra channels. 0 is alpha."""
    has_profile: bool = False
    """An ICC profile follows."""
    colours: tuple[bytes | None, int, int] = (None, 1, SRGB)
    """Otherwise: a profile made from its description, or code points for its primaries and transfer."""
    depth_at: int = 0
    end: int = 0
    """These count bits. The last four before the end name the transfer, if it has a name."""


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._left = int.from_bytes(data[2:4096], "little")
        self.used = 16

    def __call__(self, count: int = 1) -> int:
        value = self._left % (1 << count)
        self._left = self._left >> count
        self.used += count
        return value

    def chosen(self, *forms: tuple[int, int]) -> int:
        """Two bits choose among four forms, each a number of further bits and an offset."""
        count, offset = forms[self(2)]
        return self(count) + offset


def read_header(codestream: bytes) -> Header:
    bits = _Bits(codestream)
    width, height = _size(bits)
    if bits():
        return Header(width, height)
    animated = bool(bits()) and _further_fields(bits)
    depth_at = bits.used
    depth = _depth(bits)
    bits()
    channels = tuple(_channel(bits) for _ in range(bits.chosen((0, 0), (0, 1), (4, 2), (12, 1))))
    header = Header(width, height, depth, bool(bits()), animated, channels, depth_at=depth_at)
    if bits():
        return header
    return header._replace(has_profile=True) if bits() else header._replace(colours=_colours(bits), end=bits.used)


def labelled_srgb(codestream: bytes) -> bytes:
    """For one that is labelled as linear. Both labels have the same length."""
    return _added(codestream, SRGB - LINEAR, read_header(codestream).end - 4)


def labelled_12_bits(codestream: bytes) -> bytes:
    """For a lossy one that is labelled as 8 bits. Its samples have no depth: the label only sets the decoder's."""
    return _added(codestream, 2, read_header(codestream).depth_at + 1)


def _added(codestream: bytes, number: int, bit: int) -> bytes:
    length = bit // 8 + 2
    start = int.from_bytes(codestream[:length], "little") + (number << bit)
    return start.to_bytes(length, "little") + codestream[length:]


def _size(bits: _Bits) -> tuple[int, int]:
    small = bits()

    def side() -> int:
        return 8 * (bits(5) + 1) if small else bits.chosen((9, 1), (13, 1), (18, 1), (30, 1))

    height = side()
    ratio = bits(3)
    return height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side(), height


def _further_fields(bits: _Bits) -> bool:
    """Skip the orientation, which the decoder applies, and other sizes. Return whether it is an animation."""
    bits(3)
    if bits():
        _size(bits)
    if bits():  # a preview
        forms = ((0, 16), (0, 32), (5, 1), (9, 33)) if bits() else ((6, 1), (8, 65), (10, 321), (12, 1345))
        bits.chosen(*forms)
        if not bits(3):
            bits.chosen(*forms)
    if animated := bits():
        bits.chosen((0, 100), (0, 1000), (10, 1), (30, 1))
        bits.chosen((0, 1), (0, 1001), (8, 1), (10, 1))
        bits.chosen((0, 0), (3, 0), (16, 0), (32, 0))
        bits()
    return bool(animated)


def _depth(bits: _Bits) -> int:
    if not bits():
        return bits.chosen((0, 8), (0, 10), (0, 12), (6, 1))
    bits.chosen((0, 32), (0, 16), (0, 24), (6, 1))
    bits(4)
    return 32


def _channel(bits: _Bits) -> int:
    if bits():
        return _ALPHA
    kind = bits.chosen(*_ENUMERATION)
    _depth(bits)
    bits.chosen((0, 0), (0, 3), (0, 4), (3, 1))
    bits(8 * bits.chosen((0, 0), (4, 0), (5, 16), (10, 48)))  # its name
    bits({_ALPHA: 1, _SPOT_COLOUR: 64}.get(kind, 0))
    if kind == _SENSOR:
        bits.chosen((0, 1), (2, 0), (4, 3), (8, 19))
    return kind


def _colours(bits: _Bits) -> tuple[bytes | None, int, int]:
    def point() -> tuple[float, float]:
        x, y = (bits.chosen((19, 0), (19, 1 << 19), (20, 1 << 20), (21, 1 << 21)) for _ in range(2))
        return (x >> 1 ^ -(x & 1)) / 1e6, (y >> 1 ^ -(y & 1)) / 1e6

    if (model := bits.chosen(*_ENUMERATION)) == _XYB:
        return None, 1, SRGB
    white = point() if (named_white := bits.chosen(*_ENUMERATION)) == _CUSTOM else _WHITES[named_white]
    named = 1 if model == _GREY else bits.chosen(*_ENUMERATION)
    primaries = [point(), point(), point()] if named == _CUSTOM else _PRIMARIES[named]
    gamma, transfer = (1e7 / bits(24), 0) if bits() else (0, bits.chosen(*_ENUMERATION))
    if model == _GREY or (named_white == 1 and named != _CUSTOM and transfer in (SRGB, LINEAR, PQ, HLG)):
        return None, 12 if named == 11 else named, transfer or SRGB
    return rgb_profile(white, primaries, gamma or {LINEAR: 1, 17: 2.6}.get(transfer, 2.2)), 1, SRGB
