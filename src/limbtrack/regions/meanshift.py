"""Fast adaptive mean shift (thesis 4.1; Georgescu, Shimshoni and Meer 2003) on weighted colours."""

import numpy as np
from numba import njit

from limbtrack.regions import hashing
from limbtrack.regions.settings import ClusteringSettings, HashingSettings

_WIDEST_BANDWIDTH = 25.0  # the widest that the thesis found; an outlier's would cover everything
_MOST_SHIFTS = 50
_TOLERANCE = 0.01  # of a bandwidth
_LANDING = 0.5  # in bandwidths: a path takes with it the points this near, or takes their label


def find_basins(
    points: np.ndarray, weights: np.ndarray, settings: ClusteringSettings, search: HashingSettings
) -> np.ndarray:
    """For each of `points` (n, 3), the number of the density's mode to which it climbs."""
    bandwidths = np.full(len(points), float(settings.bandwidth))
    if settings.adaptive:
        reach = adaptive_bandwidths(points, weights, settings.neighbours)
        bandwidths = np.maximum(np.minimum(reach, _WIDEST_BANDWIDTH), bandwidths)
    if not search.enabled:
        buckets = hashing.exact_grid(points, bandwidths)
    elif search.discover:
        pair = hashing.discover(points, weights, bandwidths, search)
        buckets = hashing.hashed(points, weights, *pair)
    else:
        buckets = hashing.hashed(points, weights, search.cuts, search.partitions)
    samples = np.column_stack([points, bandwidths**-2, weights * bandwidths**-5])
    # Common colours go first: the rare ones then land on their paths.
    order = np.argsort(-weights, kind="stable")
    return _climb(samples, order, buckets, settings.profile_order, settings.bandwidth * _LANDING)


def adaptive_bandwidths(points: np.ndarray, weights: np.ndarray, neighbours: int) -> np.ndarray:
    """Equation 4.6: the L1 distance to the k-th nearest other pixel, or to the farthest."""
    from scipy.spatial import KDTree

    tree = KDTree(points)
    bandwidths = np.empty(len(points))
    waiting, count = np.arange(len(points)), 1
    while len(waiting):
        count = min(4 * count, len(points))
        unmet = []
        for some in np.array_split(waiting, len(waiting) * count // 2**20 + 1):
            distances, found = tree.query(points[some], np.arange(1, count + 1), p=1)
            short = (np.cumsum(weights[found], axis=1) <= neighbours).sum(axis=1)
            bandwidths[some] = distances[np.arange(len(some)), np.minimum(short, count - 1)]
            unmet.append(some[(short == count) & (count < len(points))])
        waiting = np.concatenate(unmet)
    return bandwidths


@njit(cache=True, nogil=True, error_model="numpy")
def _climb(
    samples: np.ndarray, order: np.ndarray, buckets: hashing.Buckets, power: int, landing: float
) -> np.ndarray:
    """Iterate equation 4.5. A row of `samples` is a colour, 1 / h^2 and its weight / h^5."""
    cuts, starts, members = buckets
    labels = np.zeros(len(samples), np.int32)  # from 1; -1 on the current path
    seen = np.zeros(len(samples), np.int32)  # at which query; hashed cells overlap
    path = np.zeros(len(samples), np.int32)
    modes = query = 0
    for start in order:
        if labels[start]:
            continue
        x, y, z = samples[start, 0], samples[start, 1], samples[start, 2]
        path[0], labels[start], length, label = start, -1, 1, -1
        for _ in range(_MOST_SHIFTS):
            query += 1
            total = shift_x = shift_y = shift_z = 0.0
            closest, least = start, landing**2
            for partition in range(len(cuts)):
                i = j = k = 0
                side = cuts.shape[2] + 1
                for cut in range(side - 1):
                    i += cuts[partition, 0, cut] < x
                    j += cuts[partition, 1, cut] < y
                    k += cuts[partition, 2, cut] < z
                cell = ((partition * side + i) * side + j) * side + k
                for place in range(starts[cell], starts[cell + 1]):
                    n = members[place]
                    dx, dy, dz = samples[n, 0] - x, samples[n, 1] - y, samples[n, 2] - z
                    squared = dx * dx + dy * dy + dz * dz
                    if squared * samples[n, 3] < 1 and seen[n] != query:
                        seen[n] = query
                        weight = samples[n, 4]
                        for _ in range(power - 1):  # g = -k' of the profile (1 - u) ** power
                            weight *= 1 - squared * samples[n, 3]
                        total += weight
                        shift_x += weight * dx
                        shift_y += weight * dy
                        shift_z += weight * dz
                        if squared < least:
                            closest, least = n, squared
                        if squared < landing**2 and not labels[n]:
                            path[length], labels[n] = n, -1
                            length += 1
            label = int(labels[closest])
            moved = (shift_x * shift_x + shift_y * shift_y + shift_z * shift_z) * samples[start, 3]
            if label > 0 or moved <= (_TOLERANCE * total) ** 2:  # an empty window stays put
                break
            x, y, z = x + shift_x / total, y + shift_y / total, z + shift_z / total
        if label < 0:
            modes += 1
            label = modes
        for step in range(length):
            labels[path[step]] = label
    return labels
