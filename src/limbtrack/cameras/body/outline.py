"""Finding the limbs' edges, from their colours and the room behind them.

Edges do not drift and do not turn with the skin, so they keep a limb centred on its bone.
"""

import math

import cv2
import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter

from limbtrack.cameras.body.layout import Layout, hidden, look_up
from limbtrack.cameras.body.pose import INNER

STEP = 0.005  # metres between samples across a limb
_BAND = 4  # samples on either side of an edge
_BINS = (12, 16, 16)
_BIN_COUNT = math.prod(_BINS)
# From Y, Cr and Cb to their share of a bin's number. Chroma is cut finely, near grey.
_BIN_TABLE = np.array(
    [
        np.arange(256) * _BINS[0] // 256 * _BINS[1] * _BINS[2],
        np.clip((np.arange(256) - 88) // 6, 0, _BINS[1] - 1) * _BINS[2],
        np.clip((np.arange(256) - 80) // 6, 0, _BINS[2] - 1),
    ]
)
_ROOM_NOISE = 5.0  # levels of chroma; brightness counts less, for the sake of shadows
_ROOM_RATE = 0.3
_CLEARANCE = 0.06  # metres around a limb that are not taken for the room
_TIP_CLEARANCE = 0.22  # the same around a loose end, which carries a hand, a foot or a head


class Outliner:
    """What one camera has learnt of each limb's colours, of those around it, and of the room."""

    def __init__(self, limbs: int, shape: tuple[int, int]) -> None:
        self._counts = np.zeros((2, limbs, *_BINS), np.float32)
        self._chances = np.ones((2, limbs, _BIN_COUNT), np.float32)
        self._room = np.zeros((*shape, 3), np.float32)
        self._room_known = np.zeros(shape, np.uint8)

    def learn_colours(
        self,
        picture: np.ndarray,
        layout: Layout,
        owners: np.ndarray,
        radii: np.ndarray,
        rates: np.ndarray,
    ) -> None:
        inside = layout.rungs(radii[..., None] * np.linspace(0.05, 0.7, 6))[:, INNER]
        around = layout.rungs(radii[..., None] + np.linspace(0.02, 0.15, 10))[:, INNER]
        crowded = cv2.dilate(owners, np.ones((9, 9), np.uint8))
        samples = (
            (inside, hidden(owners, inside), 1, 0.15),
            (around, hidden(crowded, around), 2, 0.3),
        )
        for side, (pixels, covered, haste, sharing) in enumerate(samples):
            usable = ~covered & ((pixels >= 0) & (pixels < owners.shape[::-1])).all(axis=-1)
            rate = np.minimum(haste * rates, 1)[:, None, None, None]
            counts = self._counts[side]
            counts += rate * (_histograms(look_up(picture, pixels), usable) - counts)
            # A limb borrows from the others the colours that it has not shown yet.
            shared = (counts + sharing * counts.mean(axis=0)).reshape(len(counts), -1)
            self._chances[side] = shared / (shared.sum(axis=1, keepdims=True) + 1e-9) + 1e-5

    def learn_room(
        self, picture: np.ndarray, layout: Layout, radii: np.ndarray, tips: np.ndarray
    ) -> None:
        """`tips` (L, S) is true for the stations at the body's loose ends."""
        clear = np.full(self._room_known.shape, 255, np.uint8)
        reaches = np.where(tips, _TIP_CLEARANCE, radii + _CLEARANCE) * layout.scales
        centres = layout.pixels.reshape(-1, 2).astype(int).tolist()
        for centre, reach in zip(centres, reaches.ravel().astype(int).tolist(), strict=True):
            cv2.circle(clear, centre, reach, 0, cv2.FILLED)
        cv2.accumulateWeighted(picture, self._room, 1, clear & ~self._room_known)
        cv2.accumulateWeighted(picture, self._room, _ROOM_RATE, clear)
        self._room_known |= clear

    def likeness(self, picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """From -1, the room, to 1, the limb, for each limb's `pixels` (L, ..., 2)."""
        likeness = np.zeros((len(pixels), pixels[0].size // 2))
        flat = pixels.reshape(len(pixels), -1, 2)
        _likeness(picture, self._room, self._room_known, self._chances, _BIN_TABLE, flat, likeness)
        return likeness.reshape(pixels.shape[:-1])

    def edges(
        self, picture: np.ndarray, layout: Layout, radii: np.ndarray, shifts: np.ndarray
    ) -> np.ndarray:
        """How like an edge (L, S, 2, K), from 0 to 1, each of `shifts` past the radius is.

        The `shifts` are `STEP` apart.
        """
        count = len(shifts)
        distances = shifts[0] + STEP * (np.arange(-_BAND - 1, count + _BAND - 1) + 0.5)
        sums = self.likeness(picture, layout.rungs(radii[..., None] + distances)).cumsum(axis=-1)
        contrast = 2 * sums[..., _BAND : count + _BAND] - sums[..., :count] - sums[..., -count:]
        return np.maximum(contrast, 0) / (2 * _BAND)


def nearest_edges(
    strengths: np.ndarray, shifts: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """The shift of the best edge within about `reach`, finer than a step, and its strength."""
    best = (strengths * np.exp(-0.25 * (shifts / reach) ** 2)).argmax(axis=-1)[..., None]
    beside = np.clip(best + np.arange(-2, 3), 0, len(shifts) - 1)
    near = np.take_along_axis(strengths, beside, axis=-1)
    weights = near**8 + 1e-12
    return (weights * shifts[beside]).sum(axis=-1) / weights.sum(axis=-1), near[..., 2]


def _histograms(colours: np.ndarray, usable: np.ndarray) -> np.ndarray:
    limbs = len(colours)
    bins = sum(_BIN_TABLE[plane, colours[..., plane].reshape(limbs, -1)] for plane in range(3))
    cells = bins + _BIN_COUNT * np.arange(limbs)[:, None]
    counts = np.bincount(cells.ravel(), usable.ravel(), limbs * _BIN_COUNT).astype(np.float32)
    return gaussian_filter(counts.reshape(limbs, *_BINS), (0, 0.9, 0.5, 0.5), truncate=2)


@njit(cache=True, nogil=True)
def _likeness(
    picture: np.ndarray,
    room: np.ndarray,
    room_known: np.ndarray,
    chances: np.ndarray,
    bin_table: np.ndarray,
    pixels: np.ndarray,
    likeness: np.ndarray,
) -> None:
    rows, columns = room_known.shape
    for limb in range(len(pixels)):
        for k in range(pixels.shape[1]):
            x, y = int(pixels[limb, k, 0] + 1.5) - 1, int(pixels[limb, k, 1] + 1.5) - 1
            if not (0 <= x < columns and 0 <= y < rows):
                continue
            cell, change = 0, 0.0
            for plane in range(3):
                cell += bin_table[plane, picture[y, x, plane]]
                difference = (picture[y, x, plane] - room[y, x, plane]) * (1.0 if plane else 0.4)
                change += difference * difference
            own, other = float(chances[0, limb, cell]), float(chances[1, limb, cell])
            if room_known[y, x]:
                other = 0.15 * other + 0.3 * math.exp(-change / (2 * _ROOM_NOISE**2))
            likeness[limb, k] = (own - other) / (own + other)
