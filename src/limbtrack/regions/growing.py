"""Growing seeds into regions. Labels are int32, 0 is unclaimed, and nothing crosses a parent."""

import numpy as np
from numba import njit

from limbtrack.regions.jvalue import LARGEST_J

_LEVELS = 1024


def mean_by_parent(values: np.ndarray, parents: np.ndarray, where: np.ndarray) -> np.ndarray:
    """For each pixel, the mean of `values` over its parent's pixels that are `where`."""
    sums = np.zeros((parents.max() + 1, 2))
    _sum_where(values.ravel(), parents.ravel(), where.ravel(), sums)
    return (sums[:, 0] / np.maximum(sums[:, 1], 1)).astype(np.float32).take(parents)


def fill_holes(labels: np.ndarray, parents: np.ndarray) -> None:
    """Give each unclaimed patch that touches just one seed to that seed."""
    _attach(labels, parents, *find_patches(parents, labels == 0))


def attach_valleys(labels: np.ndarray, parents: np.ndarray, j: np.ndarray) -> None:
    """The same for the unclaimed patches whose J is under the mean of their parent's."""
    free = labels == 0
    _attach(labels, parents, *find_patches(parents, free & (j < mean_by_parent(j, parents, free))))


def flood(labels: np.ndarray, parents: np.ndarray, relief: np.ndarray) -> np.ndarray:
    """Hand out the unclaimed pixels, lowest `relief` first. A piece with no seed stays 0."""
    levels = np.sqrt(np.minimum(relief / LARGEST_J, 1)) * (_LEVELS - 1)  # finest in the valleys
    # The frame belongs to no parent, which spares the kernel its bounds checks.
    framed, owners = np.pad(labels, 1, constant_values=-1), np.pad(parents, 1, constant_values=-1)
    levels = np.pad(levels.astype(np.uint16), 1)
    _flood(framed.ravel(), owners.ravel(), levels.ravel(), framed.shape[1])
    return framed[1:-1, 1:-1]


@njit(cache=True, nogil=True)
def find_patches(parents: np.ndarray, where: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number from 1 the 4-connected pieces of `where` within each parent, and give their sizes."""
    rows, columns = where.shape
    patches = np.zeros((rows, columns), np.int32)
    roots = np.empty(rows * columns + 1, np.int32)  # for each run of a row, an earlier or itself
    runs = 0
    for y in range(rows):
        run = joined = 0
        for x in range(columns):
            if not where[y, x]:
                run = 0
                continue
            if not run or parents[y, x] != parents[y, x - 1]:
                runs += 1
                run = roots[runs] = runs
                joined = 0
            patches[y, x] = run
            above = patches[y - 1, x] if y else 0
            if above and above != joined and parents[y - 1, x] == parents[y, x]:
                joined = above
                unite(roots, np.int64(above), run)
    count = roots[0] = 0
    for run in range(1, runs + 1):
        if roots[run] == run:
            count += 1
            roots[run] = count
        else:
            roots[run] = roots[roots[run]]
    sizes = np.zeros(count + 1, np.int32)
    for y in range(rows):
        for x in range(columns):
            if patches[y, x]:
                patches[y, x] = roots[patches[y, x]]
                sizes[patches[y, x]] += 1
    return patches, sizes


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
def _sum_where(
    values: np.ndarray, parents: np.ndarray, where: np.ndarray, sums: np.ndarray
) -> None:
    for i in range(len(values)):
        if where[i]:
            sums[parents[i], 0] += values[i]
            sums[parents[i], 1] += 1


@njit(cache=True, nogil=True)
def _attach(
    labels: np.ndarray, parents: np.ndarray, patches: np.ndarray, sizes: np.ndarray
) -> None:
    rows, columns = labels.shape
    touched = np.zeros(len(sizes), np.int32)  # the one seed, or -1 for several
    for y in range(rows):
        for x in range(columns):
            patch = patches[y, x]
            if not patch:
                continue
            for v, u in ((y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x)):
                if 0 <= v < rows and 0 <= u < columns:
                    seed = labels[v, u]
                    if seed and seed != touched[patch] and parents[v, u] == parents[y, x]:
                        touched[patch] = -1 if touched[patch] else seed
    for y in range(rows):
        for x in range(columns):
            labels[y, x] += max(touched[patches[y, x]], 0)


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
                    queue = max(np.int64(levels[n]), level)
                    following[tails[queue]] = n
                    tails[queue] = n
            i = following[i]
