"""Growing seeds into regions. Labels are int32, 0 is unclaimed, and nothing crosses a parent."""

import cv2
import numpy as np
from numba import njit

from limbtrack.regions.jvalue import LARGEST_J
from limbtrack.regions.patches import Patches, find_patches, mean_and_deviation

_LEVELS = 1024
_CLAIMED = np.float32(np.inf)


def fill_holes(labels: np.ndarray, parents: np.ndarray) -> None:
    """Give each unclaimed patch that touches just one seed to that seed."""
    holes = find_patches(labels.astype(np.float32), parents, np.zeros(parents.max() + 1))
    _attach(holes, labels, parents)


def attach_valleys(labels: np.ndarray, parents: np.ndarray, j: np.ndarray) -> None:
    """The same for the unclaimed patches whose J is at most the mean of their parent's."""
    free = j.copy()
    np.copyto(free, _CLAIMED, where=labels != 0)
    _attach(find_patches(free, parents, mean_and_deviation(free, parents)[0]), labels, parents)


def flood(labels: np.ndarray, parents: np.ndarray, relief: np.ndarray) -> np.ndarray:
    """Hand out the unclaimed pixels, lowest `relief` first. A piece with no seed stays 0."""
    levels = np.minimum(relief, LARGEST_J) / LARGEST_J
    np.sqrt(levels, out=levels)  # finest in the valleys
    levels *= _LEVELS - 1
    # The frame belongs to no parent, which spares the kernel its bounds checks.
    framed, owners, levels = map(_framed, (labels, parents, levels.astype(np.uint16)))
    _flood(framed.ravel(), owners.ravel(), levels.ravel(), framed.shape[1])
    return framed[1:-1, 1:-1]


def _framed(picture: np.ndarray) -> np.ndarray:
    return cv2.copyMakeBorder(picture, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=-1)


def _attach(patches: Patches, labels: np.ndarray, parents: np.ndarray) -> None:
    touched = np.zeros(len(patches.sizes), np.int32)
    _find_touched(patches.runs, labels, parents, touched)
    patches.paint(np.maximum(touched, 0), labels)


@njit(cache=True, nogil=True)
def _find_touched(
    runs: np.ndarray, labels: np.ndarray, parents: np.ndarray, touched: np.ndarray
) -> None:
    """For each patch, the one seed beside it, or 0 for none, or -1 for several."""
    for run in range(len(runs)):
        y, start, stop, patch = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        for row in range(max(y - 1, 0), min(y + 2, len(labels))):
            beyond = row == y
            for x in range(max(start - beyond, 0), min(stop + beyond, labels.shape[1])):
                seed = labels[row, x]
                if seed and seed != touched[patch] and parents[row, x] == parents[y, start]:
                    touched[patch] = -1 if touched[patch] else seed
            if touched[patch] < 0:
                break


@njit(cache=True, nogil=True)
def _flood(labels: np.ndarray, parents: np.ndarray, levels: np.ndarray, width: int) -> None:
    """A first-in, first-out queue for each level, chained through `following`."""
    size = len(labels)
    following = np.zeros(size + _LEVELS, np.int32)  # the last entries head the queues
    tails = np.zeros(_LEVELS, np.int32)
    for level in range(_LEVELS):
        tails[level] = size + level
    for i in range(width, size - width):
        if labels[i] > 0 and not (
            labels[i - 1] and labels[i + 1] and labels[i - width] and labels[i + width]
        ):
            following[tails[levels[i]]] = i
            tails[levels[i]] = i
    for level in range(_LEVELS):
        i = following[size + level]
        while i:
            for n in (i - width, i - 1, i + 1, i + width):
                if not labels[n] and parents[n] == parents[i]:
                    labels[n] = labels[i]
                    queue = max(levels[n], level)
                    following[tails[queue]] = n
                    tails[queue] = n
            i = following[i]
