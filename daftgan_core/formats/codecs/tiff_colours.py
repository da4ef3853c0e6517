"""Lab and YCbCr samples, which are edited as RGB."""

from functools import cache

import numpy as np

from daftgan_core.formats.metadata.ifd import SHORT, Directory
from daftgan_core.imaging.colour import from_unit, rgb_profile, to_unit

YCBCR = 6
CIELAB = 8
ICCLAB = 9
_WHITE = np.array([0.96422, 1, 0.82521])
_FROM_PROPHOTO = np.array([[0.797675, 0.135192, 0.031353], [0.288040, 0.711874, 0.000086], [0, 0, 0.82521]])


@cache
def lab_profile() -> bytes:
    """Lab is edited in ProPhoto's primaries, which hold every colour of a real scene."""
    return rgb_profile((0.3457, 0.3585), [(0.7347, 0.2653), (0.1596, 0.8404), (0.0366, 0.0001)], 1.8)


def to_rgb(samples: np.ndarray, root: Directory) -> np.ndarray:
    """From H x W x 3 unsigned samples. Lab gives 16 bits."""
    photometric = root.numbers(262)[0]
    out = np.empty(samples.shape, samples.dtype if photometric == YCBCR else np.uint16)
    for top in range(0, len(samples), 256):
        strip = samples[top : top + 256]
        if photometric == YCBCR:
            matrix, black = _ycbcr(root, strip.dtype)
            rgb = (strip - black) @ np.linalg.inv(matrix).T
        else:
            lightness = (100 * to_unit(strip[..., :1]) + 16) / 116
            signed = strip[..., 1:] if photometric == CIELAB else strip[..., 1:] ^ _half(strip.dtype)
            a, b = np.moveaxis(signed.view(f"i{strip.itemsize}") / _half(strip.dtype) * 128, 2, 0)
            f = lightness + np.dstack([a / 500, np.zeros_like(a), -b / 200])
            xyz = np.where(f > 6 / 29, f**3, (f - 4 / 29) * 108 / 841) * _WHITE
            rgb = (xyz @ np.linalg.inv(_FROM_PROPHOTO).T).clip(0, 1) ** (1 / 1.8)
        out[top : top + 256] = from_unit(rgb, out.dtype)
    return out


def from_offset_lab(samples: np.ndarray) -> np.ndarray:
    """From Lab whose a and b are neutral at half their range, as Photoshop's files have it."""
    described = Directory(">")
    described.set(262, SHORT, ICCLAB)
    return to_rgb(samples, described)


def from_rgb(pixels: np.ndarray, root: Directory, dtype: np.dtype) -> np.ndarray:
    """From N x 3 pixels to samples of `dtype`."""
    rgb = to_unit(pixels)
    photometric = root.numbers(262)[0]
    top = np.iinfo(dtype).max
    if photometric == YCBCR:
        matrix, black = _ycbcr(root, dtype)
        return np.rint(rgb @ matrix.T + black).clip(0, top).astype(dtype)
    xyz = rgb**1.8 @ _FROM_PROPHOTO.T / _WHITE
    x, y, z = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * 841 / 108 + 4 / 29).T
    half = int(_half(dtype))
    opponents = np.rint(np.column_stack([500 * (x - y), 200 * (y - z)]) * half / 128 + half).clip(0, top).astype(dtype)
    return np.column_stack([from_unit((116 * y - 16) / 100, dtype), opponents ^ half * (photometric == CIELAB)])


def _half(dtype: np.dtype) -> np.integer:
    return dtype.type(1 << (8 * dtype.itemsize - 1))


def _ycbcr(root: Directory, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrix from unit RGB to samples, and the samples of black."""

    def fractions(code: int, usual: list[float]) -> np.ndarray:
        numbers = np.array(root.numbers(code), float)
        return numbers[::2] / numbers[1::2] if len(numbers) == 2 * len(usual) else np.array(usual)

    top = np.iinfo(dtype).max
    half = int(_half(dtype))
    luma, (black, white) = (
        fractions(529, [0.299, 0.587, 0.114]),
        fractions(532, [0, top, *[half, top] * 2]).reshape(3, 2).T,
    )
    matrix = np.array([luma, ([0, 0, 1] - luma) / (1 - luma[2]), ([1, 0, 0] - luma) / (1 - luma[0])])
    return matrix * ((white - black) * [1, *[top / 2 / (half - 1)] * 2])[:, None], black
