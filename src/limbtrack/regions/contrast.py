"""Stage 4 by contrast: an absolute cost from the border's strength and the regions' likeness."""

import numpy as np
from numba import njit

from limbtrack.regions.graph import Graph, find_borders, join, make_graph, sum_rows
from limbtrack.regions.hierarchy import Hierarchy
from limbtrack.regions.membership import ClassMap
from limbtrack.regions.settings import RegionSettings


def merge_by_contrast(
    labels: np.ndarray, classes: ClassMap, gradients: np.ndarray, settings: RegionSettings
) -> Hierarchy:
    borders = find_borders(labels)
    regions = sum_rows(labels, classes.index, np.insert(classes.table, 0, 1, axis=1)) / labels.size
    edges = np.column_stack([borders.total(), borders.total(borders.greater(gradients))])
    count = len(regions)
    merges, costs = np.empty((count - 1, 2), np.int32), np.empty(count - 1)
    done = _agglomerate(make_graph(regions, edges, borders.ends), merges, costs)
    chosen = np.searchsorted(np.maximum.accumulate(costs[:done]), settings.contrast.limit)
    chosen = min(int(chosen), max(count - settings.merging.fewest_regions, 0))
    return Hierarchy(labels, count, merges[:done], costs[:done], chosen)


@njit(cache=True, nogil=True, error_model="numpy")
def _agglomerate(graph: Graph, merges: np.ndarray, paid: np.ndarray) -> int:
    regions, edges, ends, heads, following, _ = graph
    count = len(edges)
    if not count:
        return 0
    costs = np.empty(count, np.float64)
    winners = np.zeros(2 * count, np.int32)
    for edge in range(count):
        costs[edge] = _cost(regions, edges, ends, edge)
        winners[count + edge] = edge
    for place in range(count - 1, 0, -1):
        a, b = winners[2 * place], winners[2 * place + 1]
        winners[place] = a if costs[a] <= costs[b] else b
    done = 0
    while costs[winners[1]] < np.inf:
        edge = np.int64(winners[1])
        kept, gone = np.int64(ends[edge, 0]), np.int64(ends[edge, 1])
        if kept < 0:
            _replay(winners, costs, edge, np.inf)
            continue
        merges[done, 0], merges[done, 1], paid[done] = kept, gone, costs[edge]
        done += 1
        join(graph, kept, gone)
        half = heads[kept]
        while half >= 0:
            _replay(winners, costs, half >> 1, _cost(regions, edges, ends, half >> 1))
            half = following[half]
    return done


@njit(cache=True, nogil=True)
def _replay(winners: np.ndarray, costs: np.ndarray, edge: int, cost: float) -> None:
    costs[edge] = cost
    place = (len(costs) + edge) >> 1
    while place:
        a, b = winners[2 * place], winners[2 * place + 1]
        winner = a if costs[a] <= costs[b] else b
        if winner == winners[place] and winner != edge:
            break
        winners[place] = winner
        place >>= 1


@njit(cache=True, nogil=True, error_model="numpy")
def _cost(regions: np.ndarray, edges: np.ndarray, ends: np.ndarray, edge: int) -> float:
    a, b = ends[edge, 0], ends[edge, 1]
    shared = 0.0
    for c in range(1, regions.shape[1]):
        shared += np.sqrt(regions[a, c] * regions[b, c])
    unlike = 1.05 - shared / np.sqrt(regions[a, 0] * regions[b, 0])
    size = regions[a, 0] * regions[b, 0] / (regions[a, 0] + regions[b, 0])
    return (
        np.log(edges[edge, 1] / edges[edge, 0] + 0.01)
        + 0.7 * np.log(unlike)
        + 0.5 * np.log(size)
        + 4.5
    )
