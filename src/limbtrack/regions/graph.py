"""The region adjacency graph, as arrays (thesis 4.4). All that it holds of a region or of a border
is a sum, so that joining two regions is adding."""

from typing import NamedTuple

import numpy as np
from numba import njit


class Borders(NamedTuple):
    """Every pair of 4-neighbours with different labels, and the edge of the graph that it is on."""

    first: np.ndarray  # (pairs,): places in the flattened stack
    second: np.ndarray
    edge: np.ndarray  # (pairs,)
    ends: np.ndarray  # (edges, 2): regions

    def total(self, values: np.ndarray | None = None) -> np.ndarray:
        """For each edge, the sum of its pairs' `values`, or their count."""
        return np.bincount(self.edge, values, len(self.ends))

    def greater(self, stack: np.ndarray) -> np.ndarray:
        """For each pair, the greater of its two values in `stack`."""
        return np.maximum(stack.take(self.first), stack.take(self.second))


class Graph(NamedTuple):
    regions: np.ndarray  # (regions, n) sums
    edges: np.ndarray  # (edges, m) sums
    ends: np.ndarray  # (edges, 2); -1 once the edge is gone
    heads: np.ndarray  # each region's first half-edge, 2 x edge + end, or -1
    following: np.ndarray  # each half-edge's next
    reached: np.ndarray  # scratch, a value for each region


def find_borders(labels: np.ndarray) -> Borders:
    """The borders within each frame of `labels` (frames, rows, columns)."""
    pairs = np.count_nonzero(labels[:, 1:] != labels[:, :-1])
    pairs += np.count_nonzero(labels[:, :, 1:] != labels[:, :, :-1])
    first, second, edge = np.empty((3, pairs), np.intp)
    ends, latest = np.empty((pairs, 2), np.int64), np.full(labels.max() + 1, -1)
    count = _list_borders(labels, first, second, edge, ends, latest)
    return Borders(first, second, edge, ends[:count].copy())


def sum_rows(labels: np.ndarray, index: np.ndarray, table: np.ndarray) -> np.ndarray:
    """For each region, the sum over its pixels of `table[index]`."""
    sums = np.zeros((labels.max() + 1, table.shape[1]))
    _sum_rows(labels.ravel(), index.ravel(), np.ascontiguousarray(table, np.float32), sums)
    return sums


def make_graph(regions: np.ndarray, edges: np.ndarray, ends: np.ndarray) -> Graph:
    halves = np.argsort(ends.ravel(), kind="stable")
    owners = ends.ravel()[halves]
    starts = np.diff(owners, prepend=-1) > 0
    heads, following = np.full(len(regions), -1), np.full(ends.size, -1)
    heads[owners[starts]] = halves[starts]
    following[halves[:-1]] = np.where(starts[1:], -1, halves[1:])
    regions, edges = (np.array(sums, float, order="C") for sums in (regions, edges))
    return Graph(regions, edges, ends.copy(), heads, following, np.full(len(regions), -1))


@njit(cache=True, nogil=True)
def join(graph: Graph, kept: int, gone: int) -> None:
    """Merge region `gone` into `kept`. Borders with a common neighbour become one."""
    regions, edges, ends, heads, following, reached = graph
    for column in range(regions.shape[1]):
        regions[kept, column] += regions[gone, column]
    chain = -1
    for region in (kept, gone):
        half = heads[region]
        while half >= 0:
            edge, end, after = half >> 1, half & 1, following[half]
            other = ends[edge, 1 - end]
            if other >= 0:
                if other in (kept, gone):
                    ends[edge, 0] = ends[edge, 1] = -1
                elif reached[other] >= 0:
                    for column in range(edges.shape[1]):
                        edges[reached[other], column] += edges[edge, column]
                    ends[edge, 0] = ends[edge, 1] = -1
                else:
                    reached[other], ends[edge, end] = edge, kept
                    following[half], chain = chain, half
            half = after
    heads[kept], heads[gone] = chain, -1
    while chain >= 0:
        reached[ends[chain >> 1, 1 - (chain & 1)]] = -1
        chain = following[chain]


@njit(cache=True, nogil=True)
def _list_borders(
    labels: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    edges: np.ndarray,
    ends: np.ndarray,
    latest: np.ndarray,
) -> int:
    """An edge is chained to its higher region: even a background's chain is then short."""
    frames, rows, columns = labels.shape
    earlier = np.empty(len(first), np.int32)
    pair = count = 0
    for t in range(frames):
        for y in range(rows):
            for x in range(columns):
                own = labels[t, y, x]
                for v, u in ((y, min(x + 1, columns - 1)), (min(y + 1, rows - 1), x)):
                    if labels[t, v, u] == own:
                        continue
                    low, high = min(own, labels[t, v, u]), max(own, labels[t, v, u])
                    edge = latest[high]
                    while edge >= 0 and ends[edge, 0] != low:
                        edge = earlier[edge]
                    if edge < 0:
                        edge = count
                        ends[edge, 0], ends[edge, 1] = low, high
                        earlier[edge], latest[high] = latest[high], edge
                        count += 1
                    first[pair] = (t * rows + y) * columns + x
                    second[pair] = (t * rows + v) * columns + u
                    edges[pair] = edge
                    pair += 1
    return count


@njit(cache=True, nogil=True)
def _sum_rows(labels: np.ndarray, index: np.ndarray, table: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(labels)):
        region, entry = labels[i], index[i]
        for column in range(table.shape[1]):
            sums[region, column] += table[entry, column]
