"""What a photo's numbers mean, and the way to sRGB and back.

Only small copies are ever converted: the network's window, thumbnails and the display.
"""

import struct
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

import cv2
import imagecodecs
import numpy as np

Model = Literal["gray", "rgb", "cmyk"]

# Transfer functions, numbered as in ITU-T H.273.
LINEAR = 8
SRGB = 13
PQ = 16
HLG = 18

_TO_709 = {
    9: np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32),
    12: np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]], np.float32),
}
"""Linear light from BT.2020 and Display P3 primaries to sRGB's."""


def to_unit(pixels: np.ndarray) -> np.ndarray:
    """Return float32 values in which white is 1."""
    if pixels.dtype.kind == "f":
        return pixels.astype(np.float32)
    return np.multiply(pixels, np.float32(1 / np.iinfo(pixels.dtype).max), dtype=np.float32)


def from_unit(values: np.ndarray, dtype: np.dtype | type) -> np.ndarray:
    if np.dtype(dtype).kind == "f":
        return values.astype(dtype)
    top = np.iinfo(dtype).max
    return np.asarray((values * top + 0.5).clip(0, top), dtype)


def convert_depth(pixels: np.ndarray, dtype: np.dtype | type) -> np.ndarray:
    if pixels.dtype == dtype:
        return pixels
    out = np.empty(pixels.shape, dtype)
    for top in range(0, len(pixels), 256):  # in strips, since floats take four times the room
        out[top : top + 256] = from_unit(np.nan_to_num(to_unit(pixels[top : top + 256])), dtype)
    return out


@cache
def srgb_profile() -> bytes:
    return _undated(imagecodecs.cms_profile("srgb"))


@cache
def adobe_rgb_profile() -> bytes:
    return _undated(imagecodecs.cms_profile("adobergb"))


def rgb_profile(white: tuple[float, float], primaries: list[tuple[float, float]], gamma: float) -> bytes:
    """From chromaticities, as x and y."""
    corners = [number for x, y in primaries for number in (x, y, 1)]
    return _undated(imagecodecs.cms_profile("rgb", whitepoint=(*white, 1), primaries=corners, gamma=gamma))


def _undated(profile: bytes) -> bytes:
    """A profile says when it was made, which would make two results differ."""
    return bytes(profile[:24]) + struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + bytes(profile[36:])


def understands(primaries: int, transfer: int) -> bool:
    """Whether `ColourSpace` can show these code points. Video's transfer functions pass for sRGB's."""
    return primaries in (1, *_TO_709) and transfer in (1, 6, LINEAR, SRGB, 14, 15, PQ, HLG)


@dataclass(frozen=True)
class ColourSpace:
    """An ICC profile decides if there is one; else H.273 code points, which default to sRGB."""

    model: Model = "rgb"
    icc: bytes | None = None
    primaries: int = 1
    transfer: int = SRGB

    @property
    def channels(self) -> int:
        return {"gray": 1, "rgb": 3, "cmyk": 4}[self.model]

    @property
    def needs_code_points(self) -> bool:
        """Whether the pixels would look wrong in a file that names no colour space."""
        return not self.icc and (self.primaries in _TO_709 or self.transfer in (LINEAR, PQ, HLG))

    def to_srgb(self, values: np.ndarray) -> np.ndarray:
        """Map H x W x `channels` unit floats to H x W x 3 sRGB in [0, 1]."""
        if self.icc and _usable(self.icc, self.model):
            return _transform(values, self.icc, self.model, srgb_profile(), "rgb")
        if self.model == "cmyk":
            return np.asarray((1 - values[..., :3]) * (1 - values[..., 3:]))
        rgb = np.broadcast_to(values, (*values.shape[:2], 3))
        if self.needs_code_points:
            rgb = _encode(_decode(rgb, self.transfer) @ _TO_709.get(self.primaries, np.eye(3)).T, SRGB)
        return np.ascontiguousarray(rgb.clip(0, 1), np.float32)

    def from_srgb(self, rgb: np.ndarray) -> np.ndarray:
        if self.icc and _usable(self.icc, self.model):
            return _transform(rgb, srgb_profile(), "rgb", self.icc, self.model)
        rgb = rgb.clip(0, 1)
        if self.model == "cmyk":
            white = rgb.max(2, keepdims=True)
            return np.dstack([1 - (rgb + 1e-4) / (white + 1e-4), 1 - white])
        if self.needs_code_points:
            matrix = np.linalg.inv(_TO_709.get(self.primaries, np.eye(3)))
            rgb = _encode(_decode(rgb, SRGB) @ matrix.T, self.transfer)
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None] if self.model == "gray" else rgb


def _transform(values: np.ndarray, source: bytes, model: str, target: bytes, target_model: str) -> np.ndarray:
    out = imagecodecs.cms_transform(
        np.ascontiguousarray(from_unit(values[..., 0] if model == "gray" else values, np.uint16)),
        source,
        target,
        colorspace=model,
        outcolorspace=target_model,
        planar=False,
        outdtype=np.uint16,
        flags=0x100 if values.size < 50_000 else 0,  # on few pixels, building lookup tables costs more than it saves
    )
    return to_unit(out).reshape(*values.shape[:2], -1)


@lru_cache(16)
def _usable(icc: bytes, model: Model) -> bool:
    """Viewers ignore a profile that is damaged or is for other channels. It stays in the file all the same."""
    try:
        white = _transform(np.ones((1, 1, 3), np.float32), srgb_profile(), "rgb", icc, model)
        _transform(white, icc, model, srgb_profile(), "rgb")
    except (imagecodecs.CmsError, ValueError):
        return False
    return True


def _decode(values: np.ndarray, transfer: int) -> np.ndarray:
    """To linear light in which diffuse white is 1."""
    v = values.clip(0, None)
    if transfer == PQ:
        power = v.clip(0, 1) ** (1 / 78.84375)
        light = ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578) * (10_000 / 203)
    elif transfer == HLG:
        light = np.where(v < 0.5, v * v / 3, (np.exp((v - 0.55991073) / 0.17883277) + 0.28466892) / 12) / 0.265
    else:
        light = v if transfer == LINEAR else np.where(v < 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4)
    return np.asarray(light, np.float32)


def _encode(light: np.ndarray, transfer: int) -> np.ndarray:
    v = light.clip(0, None)
    if transfer == PQ:
        power = (v * (203 / 10_000)) ** 0.1593017578
        values = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    elif transfer == HLG:
        v = v * 0.265
        values = np.where(
            v < 1 / 12, (3 * v) ** 0.5, 0.17883277 * np.log((12 * v - 0.28466892).clip(1e-6)) + 0.55991073
        )
    else:
        values = v if transfer == LINEAR else np.where(v < 0.0031308, v * 12.92, 1.055 * v ** (1 / 2.4) - 0.055)
    return np.asarray(values, np.float32)
