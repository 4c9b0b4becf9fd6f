"""Seeds, the floors of the J-image's valleys, and following them through a stack."""

from collections.abc import Sequence

import cv2
import numpy as np

from limbtrack.regions.growing import find_patches, mean_by_parent, unite
from limbtrack.regions.hierarchy import find_roots

_DEVIATIONS = (-0.5, -0.3, -0.1, 0.1, 0.3, 0.5)
_ROUNDING = 1e-6  # so that a flat region is at most its own mean
_FLOOR = np.ones((3, 3), np.uint8)


def threshold_seeds(j: np.ndarray, parents: np.ndarray, smallest: float) -> np.ndarray:
    """Areas of low J with at least `smallest` samples, numbered from 1.

    Each parent takes the threshold, mean + a x deviation, that gives it most seeds.
    """
    everywhere = np.ones(j.shape, bool)
    mean = mean_by_parent(j, parents, everywhere)
    deviation = np.sqrt(mean_by_parent((j - mean) ** 2, parents, everywhere))
    trials, counts = [], []
    for factor in _DEVIATIONS:
        patches, sizes = find_patches(parents, j <= mean + factor * deviation + _ROUNDING)
        trials.append((sizes >= smallest).take(patches))
        owners = parents_of(patches, parents)[sizes >= smallest]
        counts.append(np.bincount(owners, minlength=parents.max() + 1))
    best = np.argmax(counts, axis=0).take(parents)
    return find_patches(parents, np.take_along_axis(np.array(trials), best[None], 0)[0])[0]


def minimum_seeds(relief: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """A seed at each local minimum, however small, so that thin things get regions too."""
    return find_patches(parents, relief <= cv2.erode(relief, _FLOOR))[0]


def parents_of(labels: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """A table of each label's parent."""
    table = np.zeros(labels.max() + 1, np.int32)
    table[labels.ravel()] = parents.ravel()
    return table


def track_seeds(
    seeds: Sequence[np.ndarray],
    parents: Sequence[np.ndarray],
    still: Sequence[np.ndarray],
    continuity: int,
) -> list[np.ndarray]:
    """Give one number to seeds of one parent that overlap where two frames are `still`.

    A seed that touches two earlier ones unites them for the whole stack. Seeds that last fewer
    than `continuity` frames are dropped.
    """
    counts = [int(frame.max()) for frame in seeds]
    offsets = np.cumsum([0, *counts])
    roots = np.arange(offsets[-1] + 1, dtype=np.int32)
    for t, steady in enumerate(still):
        linked = steady & (seeds[t] > 0) & (seeds[t + 1] > 0) & (parents[t] == parents[t + 1])
        width = np.int64(counts[t + 1] + 1)
        for pair in np.unique(seeds[t][linked] * width + seeds[t + 1][linked]).tolist():
            unite(roots, offsets[t] + pair // width, offsets[t + 1] + pair % width)
    roots = find_roots(roots)
    tables = [np.append(0, table) for table in np.split(roots[1:], offsets[1:-1])]
    lives = sum(np.bincount(table, minlength=len(roots)) > 0 for table in tables)
    kept = lives >= np.int64(min(continuity, len(seeds)))
    kept[0] = False
    numbers = (np.cumsum(kept) * kept).astype(np.int32)
    return [numbers[table].take(frame) for table, frame in zip(tables, seeds, strict=True)]
