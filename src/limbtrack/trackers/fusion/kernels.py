"""The loops over a window's cells. Colour planes are float32 (3, rows, columns)."""

import numpy as np

from limbtrack.trackers.colour import kernel


@kernel
def mismatch(
    planes: np.ndarray,
    xs: np.ndarray,
    ys: np.ndarray,
    colours: np.ndarray,
    cap: float,
    costs: np.ndarray,
) -> None:
    """Add to each shift's cost the capped colour differences of the samples at `xs`, `ys`."""
    rows, columns = costs.shape
    most = np.float32(cap)
    for k in range(len(xs)):
        c0, c1, c2 = colours[0, k], colours[1, k], colours[2, k]
        for j in range(rows):
            y, a, b = ys[k] + j, xs[k], xs[k] + columns
            p0, p1, p2, cost = planes[0, y, a:b], planes[1, y, a:b], planes[2, y, a:b], costs[j]
            for i in range(columns):
                cost[i] += min(abs(p0[i] - c0) + abs(p1[i] - c1) + abs(p2[i] - c2), most)


@kernel
def hash_features(
    features: np.ndarray,
    chosen: np.ndarray,
    gains: np.ndarray,
    offsets: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Each fern's 12-bit leaf for each cell: a hash of its chosen features, quantised."""
    for fern in range(len(leaves)):
        leaf = leaves[fern]
        for k in range(chosen.shape[1]):
            feature, gain, offset = features[chosen[fern, k]], gains[fern, k], offsets[fern, k]
            for i in range(len(leaf)):
                step = np.uint16(np.int32(feature[i] * gain + offset))
                leaf[i] = np.uint16(leaf[i] * np.uint16(37) + step)
        for i in range(len(leaf)):
            leaf[i] = np.uint16(leaf[i] * np.uint16(40503)) >> 4


@kernel
def sum_leaves(leaves: np.ndarray, table: np.ndarray, sums: np.ndarray) -> None:
    for fern in range(len(leaves)):
        leaf, values = leaves[fern], table[fern]
        for i in range(len(sums)):
            sums[i] += values[leaf[i]]


@kernel
def descend(
    leaves: np.ndarray, inside: np.ndarray, order: np.ndarray, rate: float, table: np.ndarray
) -> None:
    """One step of logistic regression over the leaves, for each cell in `order`."""
    for i in order:
        odds = 0.0
        for fern in range(len(leaves)):
            odds += table[fern, leaves[fern, i]]
        step = rate * (inside[i] - 1 / (1 + np.exp(-odds)))
        for fern in range(len(leaves)):
            table[fern, leaves[fern, i]] += step


@kernel
def count_leaves(
    leaves: np.ndarray, inside: np.ndarray, order: np.ndarray, weight: float, counts: np.ndarray
) -> None:
    for fern in range(len(leaves)):
        for i in order:
            counts[np.intp(inside[i]), fern, leaves[fern, i]] += weight


@kernel
def affine_equations(
    flow: np.ndarray,
    chosen: np.ndarray,
    stride: int,
    model: np.ndarray,
    tolerance: float,
    sums: np.ndarray,
) -> None:
    """Normal equations (3, 5) of an affine fit to the flow, with weight where `model` fits."""
    for y in range(stride // 2, chosen.shape[0], stride):
        for x in range(stride // 2, chosen.shape[1], stride):
            if chosen[y, x]:
                u, v = np.float64(flow[y, x, 0]), np.float64(flow[y, x, 1])
                du = model[0, 0] * x + model[0, 1] * y + model[0, 2] - u
                dv = model[1, 0] * x + model[1, 1] * y + model[1, 2] - v
                misfit = 1 + (du * du + dv * dv) / (tolerance * tolerance)
                weight = 1 / (misfit * np.sqrt(misfit))
                terms = (float(x), float(y), 1.0, u, v)
                for i in range(3):
                    for j in range(5):
                        sums[i, j] += weight * terms[i] * terms[j]


