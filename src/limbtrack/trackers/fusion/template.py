"""The marked frame, matched afresh on every frame so that a part cannot creep."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from limbtrack.trackers.patches import Pose, align, correlation
from limbtrack.trackers.fusion.appearance import NEAR_COLOUR
from limbtrack.trackers.fusion.tune import P
from limbtrack.trackers.pictures import Window

_SAMPLES = 500


def depth(mask: np.ndarray) -> np.ndarray:
    """Each cell's distance inside the outline of `mask`, negative outside it."""
    inside = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
    outside = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)
    return cv2.min(inside, 200) - cv2.min(outside, 200)


def _planes(features: np.ndarray, look: np.ndarray, cells_across: float) -> np.ndarray:
    """Colour, which holds a rigid part, and likeness, which holds any part's silhouette."""
    planes = np.empty((4, *look.shape), np.float32)
    planes[:3] = features[NEAR_COLOUR]
    side = 2 * int(cells_across / 12) + 3
    cv2.blur(np.tanh(look), (side, side), planes[3])
    return planes


@dataclass
class Template:
    window: Window
    centre: complex
    size: float  # the square root of the marked area
    shape: np.ndarray  # depth in the marked mask, in units of `size`
    kin: np.ndarray  # what looks like the part and is not: the forearm beside a hand
    offsets: np.ndarray  # of the samples, from the centre
    values: np.ndarray  # (planes, samples)
    inside: np.ndarray

    @classmethod
    def from_mark(
        cls, window: Window, mask: np.ndarray, features: np.ndarray, look: np.ndarray
    ) -> Self:
        centre, area = window.weigh(mask)
        across = math.sqrt(area) / window.cell
        cells = depth(mask)
        near = np.flatnonzero(cells > -0.25 * across - 1)
        near = near[np.linspace(0, len(near) - 1, min(len(near), _SAMPLES)).astype(int)]
        ys, xs = np.divmod(near, window.width)
        side = 2 * int(across / 6) + 1
        outside = (cells < -1.5).astype(np.float32)
        kin = cv2.blur(outside * (look > -1), (side, side)) / (cv2.blur(outside, (side, side)) + 0.02)
        return cls(
            window,
            centre,
            math.sqrt(area),
            cells / np.float32(across),
            kin * ~mask,
            window.origin + (xs + 1j * ys) * window.cell - centre,
            _planes(features, look, across)[:, ys, xs].copy(),
            cells[ys, xs] > min(1.5, cells.max() / 2),
        )

    def place(self, values: np.ndarray, pose: Pose, window: Window) -> np.ndarray:
        """One of the template's maps, as it lies in `window` at `pose`."""
        back = 1 / pose.turn
        return window.take(values, self.window, None, back, self.centre - pose.centre * back)

    def align(
        self, pose: Pose, window: Window, features: np.ndarray, look: np.ndarray, trust: float
    ) -> tuple[Pose, float]:
        """The nearby pose that matches best, and from 0 to 1 how well its colours match."""
        across = self.size * abs(pose.turn) / window.cell
        planes = _planes(features, look, across)
        weights = np.empty_like(self.values)
        weights[:3] = self.inside * (trust / P["ctol"])
        weights[3] = 1 / P["ltol"]
        stiff = P["stiff"] * 25**2
        stiffness = (stiff / across**2, P["sz"] * stiff, P["sa"] * stiff)
        pose, found = align(planes, window, self.offsets, self.values, weights, pose, stiffness)
        return pose, correlation(found, self.values, self.inside, 0.5)
