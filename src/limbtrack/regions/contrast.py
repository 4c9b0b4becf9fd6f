"""Stage 4 by contrast: an absolute cost, from a border's strength and its regions' likeness.

Ranks say which pair is most alike, but not whether it is alike at all. This cost is a weighted sum
of logarithms, so one limit serves a plain scene and a cluttered one, and a merge changes only the
costs around it.
"""

import cv2
import numpy as np
from numba import njit

from limbtrack.regions.colours import Palette, convert
from limbtrack.regions.gradients import TEXTURES, Edges
from limbtrack.regions.graph import Graph, find_borders, join, make_graph, sum_rows
from limbtrack.regions.hierarchy import Hierarchy
from limbtrack.regions.jvalue import j_image
from limbtrack.regions.membership import ClassMap
from limbtrack.regions.settings import MergingSettings
from limbtrack.regions.splitting import Splitting

# The cost's weights, fitted to BSDS500 together with the settings' limit.
_BORDER_WEIGHTS = (2.2, 0.18, 0.26)  # the gradient over that around it; J at scale 1; J at scale 3
_HISTOGRAM_WEIGHTS = (0.25, 0.2, 0.18)  # differences in gradients, in red-green and in classes
_SIZE_WEIGHTS = (0.16, 0.3)  # of the smaller region and of the larger
_EMBRACE_WEIGHT = 1.7  # the border's share of the shorter outline, which lowers the cost
_CHROMA_BINS = 16
_CHROMA_STEP = 5.0  # of a*
# A region's row: its share of the pixels, the length of its outline, then three histograms.
_SIZE, _OUTLINE = 0, 1
_HISTOGRAMS = (2, 2 + TEXTURES, 2 + TEXTURES + _CHROMA_BINS)
# An edge's row: its length, then three sums along it. Floors keep a zero from ruling the cost.
_FLOORS = (0.12, 0.03, 0.03)
_HISTOGRAM_FLOOR = 0.03


def merge_by_contrast(
    splitting: Splitting,
    palette: Palette,
    classes: ClassMap,
    edges: Edges,
    options: MergingSettings,
) -> Hierarchy:
    """The whole hierarchy, chosen up to the first merge that costs more than the limit."""
    graph = contrast_graph(splitting, palette, classes, edges)
    merges, costs = agglomerate(graph)
    count = len(graph.regions)
    affordable = int(np.searchsorted(np.maximum.accumulate(costs), options.contrast_limit))
    chosen = min(affordable, max(count - options.fewest_regions, 0))
    return Hierarchy(splitting.labels, count, merges, costs, chosen)


def contrast_graph(
    splitting: Splitting, palette: Palette, classes: ClassMap, edges: Edges
) -> Graph:
    labels = splitting.labels
    count, size = labels.max() + 1, labels.shape[:0:-1]
    borders = find_borders(labels)
    coarse = splitting.j.get(3) or [j_image(classes, t, 3) for t in range(len(labels))]
    cues = edges.salience, np.stack(splitting.j[1]), np.stack([cv2.resize(j, size) for j in coarse])
    lengths = borders.total()
    sums = np.column_stack([lengths, *(borders.total(borders.greater(cue)) for cue in cues)])

    rim = np.concatenate([labels[:, [0, -1]], labels[:, :, [0, -1]]], axis=None)
    inner = np.bincount(borders.ends.ravel(), lengths.repeat(2), count)
    outlines = inner + np.bincount(rim, minlength=count)
    tallies = np.bincount((labels * TEXTURES + edges.texture).ravel(), minlength=count * TEXTURES)
    textures = tallies.reshape(count, TEXTURES) / labels.size
    colours = np.hstack([_chroma_shares(palette), classes.table])
    colours = sum_rows(labels, classes.index, colours) / labels.size
    regions = np.column_stack([textures.sum(axis=1), outlines, textures, colours])
    return make_graph(regions, sums, borders.ends)


def agglomerate(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Merge the cheapest pair until no edge is left: the pairs and their costs. Uses up `graph`."""
    merges, costs = np.empty((len(graph.regions), 2), np.int32), np.empty(len(graph.regions))
    done = _agglomerate(graph, merges, costs) if len(graph.edges) else 0
    return merges[:done], costs[:done]


def _chroma_shares(palette: Palette) -> np.ndarray:
    """Each colour shared between the two nearest bins of a*."""
    places = convert(palette.rgb, "lab")[:, 1:2] / _CHROMA_STEP + 6
    bins = np.arange(_CHROMA_BINS, dtype=np.float32)
    return np.maximum(1 - np.abs(places.clip(0, _CHROMA_BINS - 1) - bins), 0)


@njit(cache=True, nogil=True)
def _agglomerate(graph: Graph, merges: np.ndarray, paid: np.ndarray) -> int:
    """The edges play a tournament, whose winner at place 1 is the cheapest."""
    regions, edges, ends, heads, following, _ = graph
    count = len(edges)
    costs, winners = np.empty(count, np.float64), np.zeros(2 * count, np.int64)
    for edge in range(count):
        costs[edge] = _cost(regions, edges, ends, edge)
        winners[count + edge] = edge
    for place in range(count - 1, 0, -1):
        a, b = winners[2 * place], winners[2 * place + 1]
        winners[place] = a if costs[a] <= costs[b] else b
    done = 0
    while costs[winners[1]] < np.inf:
        edge = winners[1]
        kept, gone = ends[edge, 0], ends[edge, 1]
        if kept < 0:
            _replay(winners, costs, edge, np.inf)
            continue
        merges[done, 0], merges[done, 1], paid[done] = kept, gone, costs[edge]
        done += 1
        regions[kept, _OUTLINE] -= 2 * edges[edge, 0]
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


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})
def _cost(regions: np.ndarray, edges: np.ndarray, ends: np.ndarray, edge: int) -> float:
    a, b, length = ends[edge, 0], ends[edge, 1], edges[edge, 0]
    size_a, size_b = regions[a, _SIZE], regions[b, _SIZE]
    cost = 0.0
    for term in range(3):
        cost += _BORDER_WEIGHTS[term] * np.log(edges[edge, 1 + term] / length + _FLOORS[term])
        chi_square = 0.0
        stop = _HISTOGRAMS[term + 1] if term < 2 else regions.shape[1]
        for column in range(np.uint64(_HISTOGRAMS[term]), np.uint64(stop)):
            p, q = regions[a, column] * size_b, regions[b, column] * size_a
            chi_square += (p - q) * (p - q) / (p + q + 1e-30)
        difference = chi_square / (2 * size_a * size_b)
        cost += _HISTOGRAM_WEIGHTS[term] * np.log(difference + _HISTOGRAM_FLOOR)
    smaller, larger = min(size_a, size_b), max(size_a, size_b)
    cost += _SIZE_WEIGHTS[0] * np.log(smaller) + _SIZE_WEIGHTS[1] * np.log(larger)
    return cost - _EMBRACE_WEIGHT * length / min(regions[a, _OUTLINE], regions[b, _OUTLINE])
