"""J-images: how far the classes around each pixel lie apart (thesis 4.2, Deng and Manjunath 2001).

With positions z measured from the window's centre and memberships that sum to 1,

    S_T = sum |z|^2 - |sum z|^2 / N        S_W = sum |z|^2 - sum_c |sum mu_c z|^2 / sum mu_c

so equations 4.8 to 4.12, 4.20 and 4.21 need three linear filters a class.
"""

from functools import lru_cache

import numpy as np
from numba import njit

from limbtrack.regions.membership import MARGIN, ClassMap

HALF_WIDTHS = (1, 3, 3, 4, 4, 4, 3, 3, 1)
WINDOW = np.abs(np.arange(-MARGIN, MARGIN + 1)) <= np.array(HALF_WIDTHS)[:, None]
LARGEST_J = 2.0

_TINY = np.float32(1e-6)
_TWO, _THREE, _FOUR = np.float32(2), np.float32(3), np.float32(4)


def stride_of(scale: int) -> int:
    return 1 << (scale - 1)


def j_image(
    classes: ClassMap, frame: int = 0, scale: int = 1, parents: np.ndarray | None = None
) -> np.ndarray:
    """J on the grid of `scale`: near 0 inside a colour or a texture, and high on its border.

    With `parents`, labels on the same grid, a window leaves out other regions' samples.
    """
    planes = classes.planes(frame, stride_of(scale))
    if parents is None:
        return j_and_counts(planes)[0]
    return j_ratio(*_sum_within(planes, np.pad(parents, MARGIN, constant_values=-1), WINDOW))


def j_and_counts(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """J over whole windows, and each class's weight in each window, which J_t needs."""
    shape = (planes.shape[1] - 2 * MARGIN, planes.shape[2] - 2 * MARGIN)
    explained, counts = np.zeros(shape, np.float32), np.zeros((len(planes), *shape), np.float32)
    _sum_whole(planes, planes.any(axis=2), explained, counts)
    return j_ratio(explained, *_window_moments(shape)), counts


def j_ratio(explained: np.ndarray, off_centre: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Equation 4.12 from sum_c |sum mu_c z|^2 / sum mu_c, |sum z|^2 / N and sum |z|^2."""
    return np.clip((explained - off_centre) / np.maximum(squares - explained, 1e-3), 0, LARGEST_J)


def temporal_j(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Equations 4.13 to 4.17, from two frames' class counts: high where the classes changed."""
    total, within = np.zeros((2, *before.shape[1:]), np.float32)
    _sum_temporal(*(a.reshape(len(a), -1) for a in (before, after)), total.ravel(), within.ravel())
    return np.clip(total / 4 / np.maximum(within, _TINY) - 1, 0, LARGEST_J)


@lru_cache(maxsize=8)
def _window_moments(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """|sum z|^2 / N and sum |z|^2 for each window, as the picture's edges cut it."""
    offsets = np.arange(-MARGIN, MARGIN + 1)
    # Only the rows and columns near an edge differ, so sum over each kind of window once.
    (rows, row_kinds), (columns, column_kinds) = (
        np.unique(
            np.clip([np.arange(n), np.arange(n)[::-1]], 0, MARGIN), axis=1, return_inverse=True
        )
        for n in shape
    )
    down, across = (
        (-e[0, :, None] <= offsets) & (offsets <= e[1, :, None]) for e in (rows, columns)
    )
    inside = WINDOW & down[:, None, :, None] & across[None, :, None, :]
    y, x = inside * offsets[:, None], inside * offsets
    off_centre = (y.sum((2, 3)) ** 2 + x.sum((2, 3)) ** 2) / inside.sum((2, 3))
    squares = (y**2 + x**2).sum((2, 3))
    kinds = np.ix_(row_kinds.ravel(), column_kinds.ravel())
    return off_centre.astype(np.float32)[kinds], squares.astype(np.float32)[kinds]


@njit(cache=True, nogil=True, error_model="numpy")
def _sum_whole(
    planes: np.ndarray, present: np.ndarray, explained: np.ndarray, counts: np.ndarray
) -> None:
    """The window's columns hold 3, 7 or 9 samples: sum each kind once, then add across."""
    width = planes.shape[2]
    sum3, sum7 = np.empty(width, np.float32), np.empty(width, np.float32)
    sum9, down3 = np.empty(width, np.float32), np.empty(width, np.float32)
    down7, down9 = np.empty(width, np.float32), np.empty(width, np.float32)
    across = np.empty(width, np.float32)
    for c in range(len(planes)):
        p = planes[c]
        for y in range(len(explained)):
            needed = False
            for row in range(9):
                needed |= present[c, y + row]
            if not needed:
                continue
            for x in range(width):
                sum3[x] = p[y + 3, x] + p[y + 4, x] + p[y + 5, x]
                down3[x] = p[y + 5, x] - p[y + 3, x]
            for x in range(width):
                a, b, d, e = p[y + 1, x], p[y + 2, x], p[y + 6, x], p[y + 7, x]
                sum7[x] = sum3[x] + a + b + d + e
                down7[x] = down3[x] + _TWO * (d - b) + _THREE * (e - a)
            for x in range(width):
                a, b = p[y, x], p[y + 8, x]
                sum9[x] = sum7[x] + a + b
                down9[x] = down7[x] + _FOUR * (b - a)
            for x in range(width - 8):
                a, b, d, e = sum7[x + 1], sum7[x + 2], sum7[x + 6], sum7[x + 7]
                left, right, first, last = sum9[x + 3], sum9[x + 5], sum3[x], sum3[x + 8]
                counts[c, y, x] = first + a + b + left + sum9[x + 4] + right + d + e + last
                across[x] = (
                    right - left + _TWO * (d - b) + _THREE * (e - a) + _FOUR * (last - first)
                )
            for x in range(width - 8):
                down = down3[x] + down7[x + 1] + down7[x + 2] + down9[x + 3] + down9[x + 4]
                down += down9[x + 5] + down7[x + 6] + down7[x + 7] + down3[x + 8]
                explained[y, x] += (across[x] * across[x] + down * down) / (counts[c, y, x] + _TINY)


def _sum_within(
    planes: np.ndarray, parents: np.ndarray, window: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The three terms of `j_ratio`, over the samples that share their centre's parent."""
    # One class that holds everything explains just |sum z|^2 / N.
    planes = np.concatenate([planes, np.ones_like(planes[:1])])
    sums = np.zeros((3, *(side - 2 * MARGIN for side in parents.shape)), np.float32)
    _sum_masked(planes, planes.any(axis=2), parents, window, sums)
    return sums[0], sums[1], sums[2]


@njit(cache=True, nogil=True, error_model="numpy")
def _sum_masked(
    planes: np.ndarray,
    present: np.ndarray,
    parents: np.ndarray,
    window: np.ndarray,
    sums: np.ndarray,
) -> None:
    width = sums.shape[2]
    same = np.empty((9, 9, width), np.float32)
    count, across = np.empty(width, np.float32), np.empty(width, np.float32)
    down = np.empty(width, np.float32)
    for y in range(sums.shape[1]):
        for i in range(9):
            for j in range(9):
                square, used = np.float32((i - 4) ** 2 + (j - 4) ** 2), window[i, j]
                for x in range(width):
                    same[i, j, x] = used & (parents[y + i, x + j] == parents[y + 4, x + 4])
                    sums[2, y, x] += square * same[i, j, x]
        for c in range(len(planes)):
            for x in range(width):
                count[x] = across[x] = down[x] = 0
            for i in range(9):
                if not present[c, y + i]:
                    continue
                row, weights = planes[c, y + i], same[i]
                for x in range(width):
                    total = moment = np.float32(0)
                    for j in range(9):
                        share = weights[j, x] * row[x + j]
                        total += share
                        moment += np.float32(j - 4) * share
                    count[x] += total
                    across[x] += moment
                    down[x] += np.float32(i - 4) * total
            term = sums[(c + 1) // len(planes), y]
            for x in range(width):
                term[x] += (across[x] * across[x] + down[x] * down[x]) / (count[x] + _TINY)


@njit(cache=True, nogil=True, error_model="numpy")
def _sum_temporal(
    before: np.ndarray, after: np.ndarray, total: np.ndarray, within: np.ndarray
) -> None:
    for c in range(len(before)):
        for i in range(len(total)):
            both = before[c, i] + after[c, i]
            total[i] += both
            within[i] += before[c, i] * after[c, i] / (both + _TINY)
