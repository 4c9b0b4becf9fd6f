"""JSEG's own quantiser: a peer group filter, then weighted k-means (thesis, appendix A)."""

import numpy as np
from numba import njit

from limbtrack.regions.colours import convert, nearest, weighted_means, writable

_REACH = 2  # of the 5x5 window
_MOST_ROUNDS = 20
_SEED = 2001


def filter_peer_groups(picture: np.ndarray, space: str) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel as the mean of its peers, and their spread (Deng et al. 1999).

    A pixel's peers are the nearer of the two groups into which Fisher's criterion divides the
    colour distances to its window. So noise is smoothed and edges are not.
    """
    padded = np.pad(picture, ((_REACH, _REACH), (_REACH, _REACH), (0, 0)), mode="edge")
    filtered, spread = np.empty(picture.shape, np.uint8), np.empty(picture.shape[:2])
    _average_peers(writable(padded), convert(padded, space), filtered, spread)
    return filtered, spread


def lloyd(points: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Labels that minimise the weighted variance (A.1), from seeded k-means++ centres."""
    random = np.random.default_rng(_SEED)
    centres = points[[weights.argmax()]]
    squared = np.full(len(points), np.inf)
    while len(centres) < count:
        squared = np.minimum(squared, ((points - centres[-1]) ** 2).sum(axis=1))
        odds = squared * weights
        if not odds.any():
            break
        centres = np.vstack([centres, points[random.choice(len(points), p=odds / odds.sum())]])
    labels = nearest(points, centres)
    for _ in range(_MOST_ROUNDS):
        centres = weighted_means(points, weights, labels)[np.bincount(labels) > 0]
        previous, labels = labels, nearest(points, centres)
        if np.array_equal(previous, labels):
            break
    return labels


@njit(cache=True, nogil=True, error_model="numpy")
def _average_peers(
    rgb: np.ndarray, colours: np.ndarray, filtered: np.ndarray, spread: np.ndarray
) -> None:
    side = 2 * _REACH + 1
    size = side * side
    distances, ranked = np.empty(size, np.float32), np.empty(size, np.float32)
    for y in range(filtered.shape[0]):
        for x in range(filtered.shape[1]):
            total = 0.0
            for n in range(size):
                squared = 0.0
                for axis in range(3):
                    own = colours[y + _REACH, x + _REACH, axis]
                    squared += (colours[y + n // side, x + n % side, axis] - own) ** 2
                distances[n] = np.sqrt(squared)
                total += distances[n]
            for n in range(size):  # ranking by counting has no branch to mispredict
                rank = 0
                for other in range(size):
                    tie = (distances[other] == distances[n]) & (other < n)
                    rank += (distances[other] < distances[n]) | tie
                ranked[rank] = distances[n]
            # With the total scatter fixed, Fisher's ratio rises with the scatter between groups.
            near = best = limit = 0.0
            for peers in range(1, size):
                near += ranked[peers - 1]
                between = (near * size - total * peers) ** 2 / (peers * (size - peers))
                if between > best:
                    best, limit = between, ranked[peers - 1]
            red = green = blue = weight = 0.0
            for n in range(size):
                peer = np.float64(distances[n] <= limit)
                red += peer * rgb[y + n // side, x + n % side, 0]
                green += peer * rgb[y + n // side, x + n % side, 1]
                blue += peer * rgb[y + n // side, x + n % side, 2]
                weight += peer
            filtered[y, x, 0] = red / weight + 0.5
            filtered[y, x, 1] = green / weight + 0.5
            filtered[y, x, 2] = blue / weight + 0.5
            spread[y, x] = limit
