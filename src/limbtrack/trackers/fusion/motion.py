"""How a part and its surroundings moved since the last frame."""

import math
import threading
from functools import lru_cache

import cv2
import numpy as np

from limbtrack.trackers.fusion import kernels
from limbtrack.trackers.colour import colour_planes
from limbtrack.trackers.fusion.tune import P
from limbtrack.trackers.pictures import Pyramid, Window

_REACH = 10  # cells of the coarse search, each about a sixteenth of the part's size
_SHIFTS = np.arange(-_REACH, _REACH + 1)
_DISTANCES = np.hypot(_SHIFTS[:, None], _SHIFTS).astype(np.float32)


def best_shift(
    before: Pyramid, now: Pyramid, window: Window, mask: np.ndarray, expected: complex
) -> complex:
    """Where the cells of `mask` went as one piece. Flow alone loses a small part that is fast."""
    _, area = window.weigh(mask)
    level = max(round(math.log2(max(area, 1) / 16**2)), 0)
    coarse = Window.around(level, *window.corners(mask), now.size)
    ys, xs = np.divmod(np.flatnonzero(coarse.take(mask.view(np.uint8), window, 0)), coarse.width)
    if len(xs) < 6:
        return expected
    searched = coarse.shifted(expected / coarse.cell - complex(_REACH, _REACH))
    searched = searched._replace(width=coarse.width + 2 * _REACH, height=coarse.height + 2 * _REACH)
    colours = colour_planes(before.crop(coarse)[ys, xs][None])[:, 0]
    costs = _DISTANCES * np.float32(P["scost"] * P["cap"] * len(xs))
    kernels.mismatch(colour_planes(now.crop(searched)), xs, ys, colours, float(P["cap"]), costs)
    y, x = divmod(int(costs.argmin()), len(costs))
    return complex(searched.left + x - coarse.left, searched.top + y - coarse.top) * coarse.cell


def dense_flow(now: np.ndarray, before: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """For each cell of grey picture `now`, the way to where it was: (rows, columns, 2)."""
    estimator = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    estimator.setFinestScale(P["fs"])
    estimator.setPatchStride(P["st"])
    estimator.setVariationalRefinementIterations(P["vr"])
    return estimator.calc(now, before, guess)


def fit_affine(flow: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The flow that most `chosen` cells share, as a (2, 3) matrix over (x, y, 1)."""
    model = np.zeros((2, 3))
    stride = int(math.sqrt(np.count_nonzero(chosen) / 300)) + 1
    sample = flow[::stride, ::stride][chosen[::stride, ::stride]]
    if len(sample) < 8:
        return model
    model[:, 2] = np.sort(sample, axis=0)[len(sample) // 2]
    for tolerance in (2.0, 0.8, 0.5):
        sums = np.zeros((3, 5))
        sums[0, 0] = sums[1, 1] = 1
        sums[2, 2] = 1e-6
        kernels.affine_equations(flow, chosen, stride, model, tolerance, sums)
        model = cv2.solve(sums[:, :3], sums[:, 3:])[1].T.copy()
    return model


def cell_grid(window: Window) -> np.ndarray:
    """Each cell's own (x, y)."""
    grid = np.empty((window.height, window.width, 2), np.float32)
    grid[..., 0] = np.arange(window.width)
    grid[..., 1] = np.arange(window.height)[:, None]
    return grid
