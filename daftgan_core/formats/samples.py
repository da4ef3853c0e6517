"""Between the samples that files store and the full-range pixels of a `Photo`."""

import numpy as np

from daftgan_core.imaging.colour import Model


def model_of(pixels: np.ndarray) -> Model:
    return "gray" if pixels.shape[2] < 3 else "rgb"


def widen(samples: np.ndarray, bits: int) -> np.ndarray:
    """Scale `bits`-bit samples to fill uint8 or uint16. `narrow` undoes it exactly."""
    dtype = np.uint8 if bits <= 8 else np.uint16
    if bits in (8, 16):
        return samples.astype(dtype, copy=False)
    table = np.rint(np.linspace(0, np.iinfo(dtype).max, 1 << bits)).astype(dtype)
    return np.asarray(table[samples.astype(dtype, copy=False)])


def narrow(pixels: np.ndarray, bits: int) -> np.ndarray:
    if bits == 8 * pixels.itemsize:
        return pixels
    table = np.rint(np.linspace(0, (1 << bits) - 1, np.iinfo(pixels.dtype).max + 1)).astype(pixels.dtype)
    return np.asarray(table[pixels])


def to_indices(pixels: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """Return each pixel's nearest palette entry."""
    keys = np.zeros(pixels.shape[:2], np.uint64 if pixels.itemsize > 1 else np.uint32)
    for channel in range(pixels.shape[2]):
        keys = keys << (8 * pixels.itemsize) | pixels[..., channel]
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    colours, entries = pixels.reshape(-1, pixels.shape[2])[first].astype(np.float32), palette.astype(np.float32)
    nearest = [
        np.square(colours[start : start + 4096, None] - entries).sum(2).argmin(1)
        for start in range(0, len(colours), 4096)
    ]
    return np.asarray(np.concatenate(nearest).astype(np.uint8)[inverse.reshape(keys.shape)])


def pack_bits(samples: np.ndarray, bits: int) -> np.ndarray:
    """Pack rows of H x N samples, most significant bit first, into H rows of bytes."""
    if bits == 8:
        return samples.astype(np.uint8)
    planes = samples[..., None] >> np.arange(bits - 1, -1, -1, dtype=samples.dtype) & 1
    return np.packbits(planes.reshape(len(samples), -1), axis=1)
