"""Finding the limbs' edges, from their colours and the room behind them.

Edges do not drift and do not turn with the skin, so they keep a limb centred on its bone.
"""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter

from limbtrack.cameras.body.layout import hidden, look_up
from limbtrack.cameras.body.pose import INNER
from limbtrack.cameras.body.view import View
from limbtrack.model import Size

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
    ],
    np.uint32,
)
_INSIDE = np.linspace(0.05, 0.7, 6)  # radii
_AROUND = np.linspace(0.02, 0.15, 10)  # metres beyond the radius
_ROOM_NOISE = 5.0  # levels of chroma; brightness counts less, for the sake of shadows
# By the squared difference from the room, the chance that a pixel shows it.
_ROOM_CHANCES = 0.3 * np.exp(-np.arange(1024) / (2 * _ROOM_NOISE**2))
_ROOM_RATE = 0.5
_CLEARANCE = 0.06  # metres around a limb that are not taken for the room
_TIP_CLEARANCE = 0.22  # the same around a loose end, which carries a hand, a foot or a head


@dataclass(frozen=True, eq=False)
class Outliner:
    """What one camera has learnt of each limb's colours, of those around it, and of the room."""

    counts: np.ndarray  # (2, L, bins): inside each limb, and around it
    chances: np.ndarray  # the same, as shares
    room: np.ndarray  # a picture
    room_known: np.ndarray

    @classmethod
    def blank(cls, limbs: int, size: Size) -> Self:
        counts, known = np.zeros((2, limbs, _BIN_COUNT), np.float32), np.zeros(size[::-1], np.uint8)
        return cls(counts, counts + 1, np.zeros((*known.shape, 3), np.uint8), known)

    def learn_colours(self, view: View, radii: np.ndarray, rates: np.ndarray) -> None:
        inside = view.layout.rungs(radii[..., None] * _INSIDE)[:, INNER]
        around = view.layout.rungs(radii[..., None] + _AROUND)[:, INNER]
        crowded = cv2.dilate(view.owners, np.ones((7, 7), np.uint8))
        samples = (
            (inside, hidden(view.owners, inside), 1, 0.15),
            (around, hidden(crowded, around), 2, 0.3),
        )
        for side, (pixels, covered, haste, sharing) in enumerate(samples):
            seen = _histograms(look_up(view.picture, pixels), ~covered & view.window.holds(pixels))
            counts = self.counts[side]
            counts += np.minimum(haste * rates, 1, dtype=np.float32)[:, None] * (seen - counts)
            # A limb borrows from the others the colours that it has not shown yet.
            shared = counts + sharing * counts.mean(axis=0)
            self.chances[side] = shared / (shared.sum(axis=1, keepdims=True) + 1e-9) + 1e-5

    def learn_room(self, view: View, radii: np.ndarray, tips: np.ndarray) -> None:
        """`tips` (L, S) is true for the stations at the body's loose ends."""
        room, known = view.window.cut(self.room), view.window.cut(self.room_known)
        clear = np.full(known.shape, 255, np.uint8)
        reaches = np.where(tips, _TIP_CLEARANCE, radii + _CLEARANCE) * view.layout.scales
        centres = view.layout.pixels.reshape(-1, 2).astype(int).tolist()
        for centre, reach in zip(centres, reaches.ravel().astype(int).tolist(), strict=True):
            cv2.circle(clear, centre, reach, 0, cv2.FILLED)
        cv2.copyTo(view.picture, clear & ~known, room)
        cv2.copyTo(cv2.addWeighted(room, 1 - _ROOM_RATE, view.picture, _ROOM_RATE, 0), clear, room)
        known |= clear

    def likeness(self, view: View, distances: np.ndarray) -> np.ndarray:
        """From -1, the room, to 1, the limb, at `distances` (L, S, K) aside: (L, S, 2, K)."""
        pixels = view.layout.rungs(distances)
        likeness = np.zeros(pixels.shape[:-1])
        _likeness(
            view.picture,
            view.window.corner,
            self.room,
            self.room_known,
            self.chances,
            pixels.reshape(len(pixels), -1, 2),
            likeness.reshape(len(pixels), -1),
        )
        return likeness

    def edges(self, view: View, radii: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """How like an edge (L, S, 2, K), from 0 to 1, each of `shifts` past the radius is.

        The `shifts` are `STEP` apart.
        """
        distances = shifts[0] + STEP * (np.arange(-_BAND, len(shifts) + _BAND - 1) + 0.5)
        likeness = self.likeness(view, radii[..., None] + distances)
        strengths = np.empty((*likeness.shape[:-1], len(shifts)))
        _contrasts(likeness.reshape(-1, len(distances)), strengths.reshape(-1, len(shifts)))
        return strengths


def nearest_edges(
    strengths: np.ndarray, shifts: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """The shift of the best edge within about `reach`, finer than a step, and its strength."""
    found = np.empty((2, *strengths.shape[:-1]))
    nearness = np.exp(-0.25 * (shifts / reach) ** 2)
    _peaks(strengths.reshape(-1, len(shifts)), shifts, nearness, found.reshape(2, -1))
    return found[0], found[1]


def _histograms(colours: np.ndarray, usable: np.ndarray) -> np.ndarray:
    limbs = len(colours)
    bins = sum(_BIN_TABLE[plane, colours[..., plane].reshape(limbs, -1)] for plane in range(3))
    cells = bins + _BIN_COUNT * np.arange(limbs)[:, None]
    counts = np.bincount(cells.ravel(), usable.ravel(), limbs * _BIN_COUNT).astype(np.float32)
    smooth = gaussian_filter(counts.reshape(limbs, *_BINS), (0, 0.9, 0.5, 0.5), truncate=2)
    return smooth.reshape(limbs, -1)


@njit(cache=True, nogil=True, error_model="numpy")
def _likeness(
    picture: np.ndarray,
    corner: np.ndarray,
    room: np.ndarray,
    room_known: np.ndarray,
    chances: np.ndarray,
    pixels: np.ndarray,
    likeness: np.ndarray,
) -> None:
    rows, columns, _ = picture.shape
    left, top = np.uint64(corner[0]), np.uint64(corner[1])
    for limb in range(len(pixels)):
        for k in range(pixels.shape[1]):
            across, down = pixels[limb, k, 0] + 0.5, pixels[limb, k, 1] + 0.5
            if not (0 <= across < columns and 0 <= down < rows):
                continue
            # Unsigned, so that Numba does not check for indices that count from the end.
            x, y, cell, change = np.uint64(across), np.uint64(down), np.uint64(0), 0
            for plane in range(3):
                cell += _BIN_TABLE[plane, picture[y, x, plane]]
                difference = np.int64(picture[y, x, plane]) - room[top + y, left + x, plane]
                change += difference * difference * (32 if plane else 5)
            own, other = float(chances[0, limb, cell]), float(chances[1, limb, cell])
            if room_known[top + y, left + x]:
                other = 0.15 * other + _ROOM_CHANCES[min(change >> 5, len(_ROOM_CHANCES) - 1)]
            likeness[limb, k] = (own - other) / (own + other)


@njit(cache=True, nogil=True)
def _contrasts(likeness: np.ndarray, strengths: np.ndarray) -> None:
    for rung in range(len(strengths)):
        for k in range(strengths.shape[1]):
            contrast = 0.0
            for i in range(_BAND):
                contrast += likeness[rung, k + i] - likeness[rung, k + i + _BAND]
            strengths[rung, k] = max(contrast, 0.0) / (2 * _BAND)


@njit(cache=True, nogil=True)
def _peaks(
    strengths: np.ndarray, shifts: np.ndarray, nearness: np.ndarray, found: np.ndarray
) -> None:
    for rung in range(len(strengths)):
        best, highest = 0, 0.0
        for k in range(len(shifts)):
            if strengths[rung, k] * nearness[k] > highest:
                best, highest = k, strengths[rung, k] * nearness[k]
        total = moment = 0.0
        for beside in range(best - 2, best + 3):
            k = min(max(beside, 0), len(shifts) - 1)
            weight = strengths[rung, k] ** 8 + 1e-12
            total, moment = total + weight, moment + weight * shifts[k]
        found[0, rung], found[1, rung] = moment / total, strengths[rung, best]
