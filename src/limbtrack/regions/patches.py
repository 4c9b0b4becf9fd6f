"""Connected pieces of low value within each parent region, as runs along the rows.

Seeds and growing look for such pieces a dozen times a scale, and mostly only count them.
"""

from typing import NamedTuple

import numpy as np
from numba import njit


class Patches(NamedTuple):
    runs: np.ndarray  # int32 (runs, 4): row, first column, the column after the last, patch
    sizes: np.ndarray  # of each patch
    parents: np.ndarray  # of each patch

    def paint(self, values: np.ndarray, picture: np.ndarray) -> np.ndarray:
        """Write each patch's value into `picture`, int32, and return it."""
        _paint(self.runs, values.astype(np.int32), picture)
        return picture


def find_patches(values: np.ndarray, parents: np.ndarray, limits: np.ndarray) -> Patches:
    """The 4-connected pieces of one parent where `values` are at most that parent's limit."""
    runs = np.empty((values.size, 4), np.int32)
    roots, sizes, owners = np.empty((3, values.size), np.int32)
    count = _find_runs(values, parents, limits.astype(np.float32), runs, roots)
    patches = _number_patches(runs[:count], roots, sizes, owners)
    return Patches(runs[:count], sizes[:patches].copy(), owners[:patches].copy())


def mean_and_deviation(values: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each parent's finite `values`."""
    sums = np.zeros((3, parents.max() + 1))
    _sum_powers(values.ravel(), parents.ravel(), sums)
    mean, square = sums[1:] / np.maximum(sums[0], 1)
    return mean, np.sqrt(np.maximum(square - mean**2, 0))


@njit(cache=True, nogil=True)
def unite(roots: np.ndarray, a: int, b: int) -> None:
    """Join two sets of a forest in which every member points to a lower one, or to itself."""
    while roots[a] != a:
        roots[a] = roots[roots[a]]
        a = roots[a]
    while roots[b] != b:
        roots[b] = roots[roots[b]]
        b = roots[b]
    roots[max(a, b)] = min(a, b)


@njit(cache=True, nogil=True)
def _find_runs(
    values: np.ndarray, parents: np.ndarray, limits: np.ndarray, runs: np.ndarray, roots: np.ndarray
) -> int:
    rows, columns = values.shape
    one, width = np.uint64(1), np.uint64(columns)  # unsigned, so that Numba skips its wraparound
    count = above = 0
    for y in range(rows):
        first_of_row, x = count, np.uint64(0)
        while x < width:
            parent = parents[y, x]
            limit, start = limits[parent], np.int64(x)
            if values[y, x] > limit:
                while x < width and values[y, x] > limit and parents[y, x] == parent:
                    x += one
                continue
            x += one
            while x < width and values[y, x] <= limit and parents[y, x] == parent:
                x += one
            runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3] = y, start, x, parent
            roots[count] = count
            while above < first_of_row and runs[above, 2] <= start:
                above += 1
            for other in range(above, first_of_row):
                if runs[other, 1] >= runs[count, 2]:
                    break
                if runs[other, 3] == parent:
                    unite(roots, other, count)
            count += 1
        above = first_of_row
    return count


@njit(cache=True, nogil=True)
def _number_patches(
    runs: np.ndarray, roots: np.ndarray, sizes: np.ndarray, parents: np.ndarray
) -> int:
    """Put each run's patch in place of its parent, and count the patches."""
    count = 0
    for run in range(len(runs)):
        if roots[run] == run:
            sizes[count], parents[count], runs[run, 3] = 0, runs[run, 3], count
            count += 1
        else:
            runs[run, 3] = runs[roots[run], 3]
        sizes[runs[run, 3]] += runs[run, 2] - runs[run, 1]
    return count


@njit(cache=True, nogil=True)
def _paint(runs: np.ndarray, values: np.ndarray, picture: np.ndarray) -> None:
    for run in range(len(runs)):
        y, value = runs[run, 0], values[runs[run, 3]]
        for x in range(np.uint64(runs[run, 1]), np.uint64(runs[run, 2])):
            picture[y, x] = value


@njit(cache=True, nogil=True)
def _sum_powers(values: np.ndarray, parents: np.ndarray, sums: np.ndarray) -> None:
    count = total = squares = 0.0
    for i in range(len(values)):
        if values[i] < np.inf:
            count += 1
            total += values[i]
            squares += np.float64(values[i]) ** 2
        if i + 1 == len(values) or parents[i + 1] != parents[i]:
            sums[0, parents[i]] += count
            sums[1, parents[i]] += total
            sums[2, parents[i]] += squares
            count = total = squares = 0.0
