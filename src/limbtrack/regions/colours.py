"""Colour spaces, and the palette on which every colour computation runs."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

_CIE = {"luv": cv2.COLOR_RGB2Luv, "lab": cv2.COLOR_RGB2Lab}


def convert(rgb: np.ndarray, space: str) -> np.ndarray:
    """RGB from 0 to 255, (..., 3), as float32 in a space where black to white is 100."""
    unit = (rgb.astype(np.float32) / 255).reshape(1, -1, 3)
    if space in _CIE:
        converted = cv2.cvtColor(unit, _CIE[space])
    elif space == "yuv":
        converted = 100 * cv2.cvtColor(unit, cv2.COLOR_RGB2YUV)
    else:
        converted = unit * np.float32(100 / 3**0.5)
    return converted.reshape(rgb.shape)


@dataclass(frozen=True, eq=False)
class Palette:
    """The distinct colours of a stack. There are thousands of them to its million pixels."""

    index: np.ndarray  # int32 (frames, rows, columns): each pixel's entry
    rgb: np.ndarray  # (entries, 3): the mean of an entry's pixels
    counts: np.ndarray  # float (entries,): how many pixels


def make_palette(stack: np.ndarray, bits: int) -> Palette:
    """Pixels of `stack` that agree in the top `bits` bits of each channel share an entry."""
    index, sums = _enter_pixels(writable(stack).reshape(-1, 3), bits)
    counts = sums[:, 3].astype(float)
    return Palette(index.reshape(stack.shape[:3]), sums[:, :3] / counts[:, None], counts)


def writable(array: np.ndarray) -> np.ndarray:
    """A read-only or strided array is a new type to Numba, which would compile again."""
    return np.require(array, requirements=["C", "W"])


def weighted_means(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean of `points` (n, d) for each label; 0 for a label without weight."""
    sums = np.stack([np.bincount(labels, weights * axis) for axis in points.T], axis=1)
    return sums / np.maximum(np.bincount(labels, weights), 1e-300)[:, None]


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The number of the centre nearest to each point."""
    # Not a matrix product: BLAS's own threads would fight ours.
    _, found = cv2.batchDistance(
        points.astype(np.float32), centres.astype(np.float32), -1, normType=cv2.NORM_L2SQR, K=1
    )
    return found[:, 0]


@njit(cache=True, nogil=True)
def _enter_pixels(pixels: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    drop = 8 - bits
    entries = np.zeros(1 << 3 * bits, np.int32)  # from 1
    index = np.empty(len(pixels), np.int32)
    sums = np.empty((min(len(pixels), len(entries)), 4), np.int64)
    count = 0
    for i in range(len(pixels)):
        red, green, blue = np.int64(pixels[i, 0]), np.int64(pixels[i, 1]), np.int64(pixels[i, 2])
        key = (red >> drop << bits | green >> drop) << bits | blue >> drop
        if not entries[key]:
            sums[count, 0] = sums[count, 1] = sums[count, 2] = sums[count, 3] = 0
            count += 1
            entries[key] = count
        entry = index[i] = entries[key] - 1
        sums[entry, 0] += red
        sums[entry, 1] += green
        sums[entry, 2] += blue
        sums[entry, 3] += 1
    return index, sums[:count]
