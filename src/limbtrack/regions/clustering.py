"""Stage 1: the colours of a stack into a few clusters."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from limbtrack.regions.colours import Palette, convert, make_palette, nearest, weighted_means
from limbtrack.regions.kmeans import filter_peer_groups, lloyd
from limbtrack.regions.meanshift import find_basins
from limbtrack.regions.settings import RegionSettings

_BYTES_A_CLASS = 12  # for each pixel: its memberships, and two frames' window sums
_MOST_BASINS = 256  # joining them costs the square of this


@dataclass(frozen=True, eq=False)
class Clusters:
    palette: Palette
    points: np.ndarray  # (entries, 3): the palette in the clustering's colour space
    labels: np.ndarray  # (entries,): each entry's cluster, the largest being 0
    centres: np.ndarray  # (clusters, 3)

    def image(self) -> np.ndarray:
        """Each pixel's cluster: (frames, rows, columns)."""
        return self.labels[self.palette.index]


def cluster(stack: np.ndarray, settings: RegionSettings) -> Clusters:
    """Cluster the colours of `stack`, uint8 RGB (frames, rows, columns, 3), ignoring position."""
    options = settings.clustering
    by_kmeans = options.algorithm == "kmeans"
    if by_kmeans:
        filtered = [filter_peer_groups(picture, options.colour_space) for picture in stack]
        stack, spread = map(np.stack, zip(*filtered, strict=True))
    palette = make_palette(stack, options.colour_bits)
    points = convert(palette.rgb, options.colour_space).astype(float)
    if by_kmeans:
        # Smooth areas weigh most, because there the eye sees a wrong colour most.
        weights = np.bincount(palette.index.ravel(), np.exp(-spread).ravel())
        labels = lloyd(points, weights, options.kmeans_colours)
    else:
        labels = find_basins(points, palette.counts, options, settings.hashing)

    fitting = (settings.classes.memory_mb << 20) // (_BYTES_A_CLASS * palette.index[0].size)
    most = min(settings.classes.most_classes, max(fitting, 2))
    labels = _absorb_small(points, palette.counts, labels, 0, _MOST_BASINS)
    labels = merge_close(points, palette.counts, labels, options.cluster_distance, _MOST_BASINS)
    labels = _absorb_small(points, palette.counts, labels, options.smallest_cluster, _MOST_BASINS)
    labels = merge_close(points, palette.counts, labels, 0.0, most)
    return Clusters(palette, points, labels, weighted_means(points, palette.counts, labels))


def merge_close(
    points: np.ndarray, weights: np.ndarray, labels: np.ndarray, distance: float, most: int
) -> np.ndarray:
    """Join the nearest two clusters while they are within `distance`, or more than `most`."""
    centres, sizes = weighted_means(points, weights, labels), np.bincount(labels, weights)
    joined = _join_nearest(np.ascontiguousarray(centres.T), sizes, float(distance), most)
    return _by_size(joined[labels], weights)


def _absorb_small(
    points: np.ndarray, weights: np.ndarray, labels: np.ndarray, share: float, most: int
) -> np.ndarray:
    """Hand the clusters under `share` of the weight, or past the `most` largest, to the nearest."""
    labels = _by_size(labels, weights)
    centres, sizes = weighted_means(points, weights, labels), np.bincount(labels, weights)
    kept = np.clip((sizes >= share * sizes.sum()).sum(), 1, most)
    return np.append(np.arange(kept), nearest(centres[kept - 1 :], centres[:kept])[1:])[labels]


def _by_size(labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = np.argsort(-np.bincount(labels, weights), kind="stable")
    return np.argsort(order)[labels]


@njit(cache=True, nogil=True, error_model="numpy")
def _join_nearest(centres: np.ndarray, sizes: np.ndarray, limit: float, most: int) -> np.ndarray:
    """Centroid linkage on `centres` (3, n), each remembering its nearest later one."""
    count = len(sizes)
    groups, partners = np.zeros(count, np.int32), np.zeros(count, np.int32)
    gaps = np.empty(count, np.float64)  # squared; negative when out of date
    for i in range(count):
        groups[i], gaps[i] = i, -1.0
    for left in range(count, 1, -1):
        kept = 0
        for i in range(count):
            if gaps[i] < 0:
                gaps[i] = np.inf
                for j in range(i + 1, count):
                    gap = _squared_gap(centres, i, j)
                    if gap < gaps[i]:
                        gaps[i], partners[i] = gap, j
            if gaps[i] < gaps[kept]:
                kept = i
        if gaps[kept] >= limit**2 and left <= most:
            break
        gone = partners[kept]
        sizes[kept] += sizes[gone]
        for axis in range(3):
            step = centres[axis, gone] - centres[axis, kept]
            centres[axis, kept] += step * sizes[gone] / sizes[kept]
            centres[axis, gone] = np.inf
        gaps[gone], partners[gone] = np.inf, -1
        for i in range(count):
            if groups[i] == gone:
                groups[i] = kept
            if (
                partners[i] == gone
                or partners[i] == kept
                or (i < kept and _squared_gap(centres, i, kept) < gaps[i])
            ):
                gaps[i] = -1.0
    return groups


@njit(cache=True, nogil=True, inline="always")
def _squared_gap(centres: np.ndarray, i: int, j: int) -> float:
    x, y = centres[0, i] - centres[0, j], centres[1, i] - centres[1, j]
    z = centres[2, i] - centres[2, j]
    return x * x + y * y + z * z
