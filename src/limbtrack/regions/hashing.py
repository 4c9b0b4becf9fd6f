"""Finding the colours near a point: on an exact grid, or by locality-sensitive hashing (4.7).

K inequalities on single coordinates cut space into the cells of an uneven grid, so both are the
same structure: partitions by cuts along each axis, with a list of members for each cell.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from limbtrack.regions.settings import HashingSettings

_MOST_GRID_CUTS = 40
_PROBES = 100
_SEED = 2007


class Buckets(NamedTuple):
    cuts: np.ndarray  # (partitions, 3, n), rising, padded with infinity
    starts: np.ndarray  # of each cell's members; a partition has (n + 1) ** 3 cells
    members: np.ndarray


def exact_grid(points: np.ndarray, bandwidths: np.ndarray) -> Buckets:
    """One partition. A point is listed in every cell that its window touches."""
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    count = int(np.clip(span.max() / np.median(bandwidths), 1, _MOST_GRID_CUTS))
    steps = np.maximum(span / count, np.median(bandwidths))
    cuts = low[:, None] + steps[:, None] * np.arange(1, count + 1)
    return _fill(cuts[None], points, bandwidths)


def hashed(points: np.ndarray, weights: np.ndarray, cuts: int, partitions: int) -> Buckets:
    """L = `partitions` sets of K = `cuts` inequalities. A point is listed in one cell of each."""
    return _fill(_draw_cuts(points, weights, cuts, partitions), points, np.zeros(len(points)))


def discover(
    points: np.ndarray, weights: np.ndarray, bandwidths: np.ndarray, settings: HashingSettings
) -> tuple[int, int]:
    """The (K, L) that examines fewest points within the allowed error, else the most exact pair.

    Work is counted, not timed, so that the choice is the same on every machine.
    """
    probes = np.random.default_rng(_SEED).choice(len(points), _PROBES, p=weights / weights.sum())
    near = np.array([((points - points[i]) ** 2).sum(axis=1) < bandwidths**2 for i in probes])
    trials = []
    for cuts in range(settings.most_cuts, settings.fewest_cuts - 1, -settings.cuts_step):
        missed, work = near.copy(), 0.0
        partitions = _draw_cuts(points, weights, cuts, settings.most_partitions)
        for count, partition in enumerate(partitions, 1):
            cells = _cells(partition, points)
            keys = np.ravel_multi_index(tuple(cells), (partition.shape[1] + 1,) * 3)
            found = keys[probes, None] == keys
            missed &= ~found
            work += cuts + found.sum() / _PROBES
            error = float(np.mean(missed.sum(axis=1) / near.sum(axis=1)))
            trials.append((max(error, settings.error), work, cuts, count))
            if error <= settings.error:
                break
    return min(trials)[2:]


def _draw_cuts(points: np.ndarray, weights: np.ndarray, cuts: int, partitions: int) -> np.ndarray:
    """Each cut is a random coordinate of a random pixel. More partitions begin as fewer do."""
    draws = np.random.default_rng(_SEED).random((partitions, cuts, 2))
    owners = np.searchsorted(np.cumsum(weights), draws[..., 0] * weights.sum())
    axes = (draws[..., 1] * 3).astype(int)
    on_axis = axes[:, None] == np.arange(3)[:, None]
    values = np.sort(np.where(on_axis, points[owners, axes][:, None], np.inf))
    return values[..., : on_axis.sum(axis=2).max()]


def _cells(partition: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(3, n): how many of the inequalities on each axis each point breaks."""
    return np.array([np.searchsorted(partition[axis], points[:, axis]) for axis in range(3)])


def _fill(cuts: np.ndarray, points: np.ndarray, reach: np.ndarray) -> Buckets:
    first = np.array([_cells(partition, points - reach[:, None]) for partition in cuts])
    last = np.array([_cells(partition, points + reach[:, None]) for partition in cuts])
    side = cuts.shape[2] + 1
    starts = np.zeros(len(cuts) * side**3 + 1, np.int64)
    _list_members(first, last, side, starts, np.empty(0, np.int32))
    starts = np.cumsum(starts)
    members = np.empty(starts[-1], np.int32)
    _list_members(first, last, side, starts, members)
    return Buckets(np.ascontiguousarray(cuts), starts, members)


@njit(cache=True, nogil=True)
def _list_members(
    first: np.ndarray, last: np.ndarray, side: int, places: np.ndarray, members: np.ndarray
) -> None:
    """Count each cell's members or, given room, write them backward from the cells' ends."""
    for partition in range(first.shape[0]):
        for point in range(first.shape[2]):
            for i in range(first[partition, 0, point], last[partition, 0, point] + 1):
                for j in range(first[partition, 1, point], last[partition, 1, point] + 1):
                    for k in range(first[partition, 2, point], last[partition, 2, point] + 1):
                        cell = ((partition * side + i) * side + j) * side + k
                        if len(members):
                            places[cell] -= 1
                            members[places[cell]] = point
                        else:
                            places[cell] += 1
