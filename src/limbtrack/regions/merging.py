"""Stage 4: the thesis' joint criterion (4.4, after Hernandez et al.) and JSEG's histograms.

A merge changes every rank, so both weigh the whole graph afresh at each step. It is small: they
are meant for JSEG's hundred or so regions.
"""

from collections.abc import Callable

import cv2
import numpy as np

from limbtrack.regions.colours import Palette
from limbtrack.regions.gradients import wang_gradient
from limbtrack.regions.graph import Borders, Graph, find_borders, join, make_graph, sum_rows
from limbtrack.regions.hierarchy import Hierarchy
from limbtrack.regions.membership import ClassMap
from limbtrack.regions.settings import MergingSettings

_SMALL_REGION = 0.01  # of the picture

# From the graph, the edges on offer and the merges so far: their costs, and the cost to stay under.
Criterion = Callable[[Graph, np.ndarray, int], tuple[np.ndarray, float]]


def merge_jointly(
    labels: np.ndarray, stack: np.ndarray, palette: Palette, options: MergingSettings, whole: bool
) -> Hierarchy:
    """Merge by ranks of colour homogeneity and edge integrity, in two passes."""
    borders = find_borders(labels)
    gradients = np.stack([wang_gradient(picture, options.gradient_scales) for picture in stack])
    strong = borders.total(borders.greater(gradients) > _median(gradients, options.gradient_scales))
    regions = sum_rows(labels, palette.index, np.insert(palette.rgb, 0, 1, axis=1))
    edges = np.column_stack([_lengths(borders, labels), strong])

    def weigh(graph: Graph, offered: np.ndarray, done: int) -> tuple[np.ndarray, float]:
        alpha = options.first_alpha if done < options.first_cycles else options.second_alpha
        if alpha == "auto":
            sizes = graph.regions[graph.heads >= 0, 0]
            alpha = float(np.mean(sizes < _SMALL_REGION * labels.size))
        sums = graph.edges[offered]
        colour = homogeneity(*graph.regions[graph.ends[offered].T])
        integrity = sums[:, -1] / sums[:, :-1].sum(axis=1)  # equation 4.23
        limit = np.inf if done < options.first_cycles + options.second_cycles else -np.inf
        return alpha * rank(colour) + (1 - alpha) * rank(integrity), limit  # equation 4.24

    graph = make_graph(regions, edges, borders.ends)
    return _merge(labels, graph, weigh, options.fewest_regions, whole)


def merge_histograms(
    labels: np.ndarray, classes: ClassMap, options: MergingSettings, whole: bool
) -> Hierarchy:
    """Merge the neighbours whose class histograms are nearest, while they are near."""

    def weigh(graph: Graph, offered: np.ndarray, done: int) -> tuple[np.ndarray, float]:
        pairs = graph.regions[graph.ends[offered].T]
        first, second = pairs / pairs.sum(axis=2, keepdims=True)
        return np.linalg.norm(first - second, axis=1), options.histogram_distance

    borders = find_borders(labels)
    regions = sum_rows(labels, classes.index, classes.table)
    graph = make_graph(regions, _lengths(borders, labels), borders.ends)
    return _merge(labels, graph, weigh, options.fewest_regions, whole)


def homogeneity(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Equation 4.22 for pairs of regions, each a row of its size and its sums of R, G and B."""
    difference = first[:, 1:] / first[:, :1] - second[:, 1:] / second[:, :1]
    return first[:, 0] * second[:, 0] / (first[:, 0] + second[:, 0]) * (difference**2).sum(axis=1)


def rank(values: np.ndarray) -> np.ndarray:
    """How many values are lower than each: equal values share a rank."""
    return np.searchsorted(np.sort(values), values)


def _median(gradients: np.ndarray, scales: int) -> np.floating:
    """The lower median, by counting: the values are whole numbers over `scales`."""
    levels = 256 * scales
    values = gradients.reshape(-1, gradients.shape[-1])
    counts = cv2.calcHist([values], [0], None, [levels], [-0.5 / scales, (levels - 0.5) / scales])
    return np.float32(np.searchsorted(np.cumsum(counts), gradients.size / 2)) / scales


def _lengths(borders: Borders, labels: np.ndarray) -> np.ndarray:
    """Each edge's length on each frame."""
    frames = len(labels)
    cells = borders.edge * frames + borders.first // labels[0].size
    return np.bincount(cells, minlength=len(borders.ends) * frames).reshape(-1, frames)


def _merge(
    labels: np.ndarray, graph: Graph, weigh: Criterion, fewest: int, whole: bool
) -> Hierarchy:
    """Merge up to the criterion's stop or, for the `whole` hierarchy, on to the last region."""
    count, chosen = len(graph.regions), None
    merges: list[list[int]] = []
    costs: list[float] = []
    while (alive := graph.ends[:, 0] >= 0).any():
        # Only regions that touch on every frame of the stack may merge.
        lasting = alive & graph.edges[:, : len(labels)].all(axis=1)
        offered = np.flatnonzero(lasting if lasting.any() else alive)
        weights, limit = weigh(graph, offered, len(merges))
        done = weights.min() >= limit or count - len(merges) <= fewest or not lasting.any()
        if done and chosen is None:
            chosen = len(merges)
            if not whole:
                break
        merges.append(sorted(graph.ends[offered[weights.argmin()]].tolist()))
        costs.append(weights.min())
        join(graph, *merges[-1])
    pairs = np.array(merges, np.int32).reshape(-1, 2)
    return Hierarchy(
        labels, count, pairs, np.array(costs), len(pairs) if chosen is None else chosen
    )
