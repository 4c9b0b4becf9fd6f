"""The thesis' equations as printed: slow, literal, and sharing no code with the kernels."""

import heapq
import itertools

import numpy as np

WINDOW = [
    (y - 4, x)
    for y, samples in enumerate((3, 7, 7, 9, 9, 9, 7, 7, 3))
    for x in range(-(samples // 2), samples // 2 + 1)
]


def mode_of(start, points, weights, bandwidths, order):
    """Equation 4.5, iterated, with g = -k' for k(u) = (1 - u) ** order."""
    for _ in range(500):
        u = ((points - start) ** 2).sum(axis=1) / bandwidths**2
        g = np.where(u < 1, order * np.abs(1 - u) ** (order - 1), 0) * weights / bandwidths**5
        start, previous = g @ points / g.sum(), start
        if np.allclose(start, previous, atol=1e-7):
            break
    return start


def pilot_bandwidths(pixels, k):
    """Equation 4.6."""
    return np.array([np.sort(np.abs(pixels - pixel).sum(axis=1))[k] for pixel in pixels])


def j_value(positions, memberships):
    """Equations 4.8 to 4.12 with 4.20 and 4.21; with times for positions, 4.13 to 4.17."""
    z = np.array(positions, float)
    total = ((z - z.mean(axis=0)) ** 2).sum()
    within = 0.0
    for mu in np.array(memberships, float).T:
        if mu.sum():
            within += mu @ ((z - mu @ z / mu.sum()) ** 2).sum(axis=1)
    if within < 1e-9:
        return 2.0 if total else 0.0
    return min((total - within) / within, 2.0)


def samples(y, x, parents):
    rows, columns = parents.shape
    inside = [(y + v, x + u) for v, u in WINDOW if 0 <= y + v < rows and 0 <= x + u < columns]
    return [z for z in inside if parents[z] == parents[y, x]]


def j_at(memberships, y, x, parents):
    window = samples(y, x, parents)
    return j_value(window, [memberships[z] for z in window])


def temporal_j_at(before, after, y, x):
    window = samples(y, x, np.zeros(before.shape[:2]))
    times = [[t] for t in (0, 1) for _ in window]
    return j_value(times, [frame[z] for frame in (before, after) for z in window])


def neighbours(shape):
    for y, x in np.ndindex(shape):
        yield from (((y, x), z) for z in ((y + 1, x), (y, x + 1)) if np.less(z, shape).all())


def flood(labels, parents, levels):
    labels, turn = labels.copy(), itertools.count()
    queue = [(levels[z], next(turn), z) for z in np.ndindex(labels.shape) if labels[z]]
    heapq.heapify(queue)
    while queue:
        level, _, (y, x) = heapq.heappop(queue)
        for z in ((y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x)):
            inside = min(z) >= 0 and np.less(z, labels.shape).all()
            if inside and not labels[z] and parents[z] == parents[y, x]:
                labels[z] = labels[y, x]
                heapq.heappush(queue, (max(levels[z], level), next(turn), z))
    return labels


def wang_gradient(grey, scales):
    def each_square(picture, reach, extreme):
        squares = np.lib.stride_tricks.sliding_window_view(
            np.pad(picture, reach, mode="edge"), (2 * reach + 1,) * 2
        )
        return extreme(squares, axis=(2, 3))

    layers = [
        each_square(each_square(grey, i, np.ptp), i - 1, np.min) for i in range(1, scales + 1)
    ]
    return np.mean(layers, axis=0)


def joint_costs(labels, picture, strong, alpha):
    """Equations 4.22 to 4.24: W for each pair of adjacent regions."""
    borders = {}
    for p, q in neighbours(labels.shape):
        if labels[p] != labels[q]:
            borders.setdefault(frozenset((labels[p], labels[q])), []).append(strong[p] or strong[q])
    colour, edge = {}, {}
    for pair, border in borders.items():
        a, b = (picture[labels == region].astype(float) for region in pair)
        distance = ((a.mean(axis=0) - b.mean(axis=0)) ** 2).sum()
        colour[pair], edge[pair] = len(a) * len(b) / (len(a) + len(b)) * distance, np.mean(border)

    def rank(values, pair):
        return sum(value < values[pair] for value in values.values())

    return {pair: alpha * rank(colour, pair) + (1 - alpha) * rank(edge, pair) for pair in borders}


def overlap_ratio(before, after, i, j):
    """Equations 4.25 to 4.27."""

    def distance(old, new):
        return np.linalg.norm(
            np.argwhere(before == old).mean(0) - np.argwhere(after == new).mean(0)
        )

    rivals = [distance(old, j) for old in np.unique(before)]
    rivals += [distance(i, new) for new in np.unique(after)]
    overlap = ((before == i) & (after == j)).sum() / min((before == i).sum(), (after == j).sum())
    return overlap * (min(rivals) / distance(i, j) if distance(i, j) else 1)
