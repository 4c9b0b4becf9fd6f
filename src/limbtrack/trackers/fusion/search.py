"""Looking for a part that is lost, or that no longer looks like itself."""

import cmath
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from limbtrack.trackers.colour import COLOUR_BINS, colour_bins, colour_histogram, colour_planes
from limbtrack.trackers.fusion.maps import SQUARE, mismatch
from limbtrack.trackers.fusion.part import Part
from limbtrack.trackers.fusion.tune import P
from limbtrack.trackers.patches import Pose
from limbtrack.trackers.pictures import Pyramid, Window

_CELLS_ACROSS = 12
_MOST_CELLS = 200 * 150
_SAMPLES = 160
_TURNS = (0.0, 0.25, -0.25, 0.0, 0.55, -0.55)

Owned = Callable[[Window], np.ndarray]


@dataclass
class Scout:
    """What is needed to know a part again, noted while it is surely in view."""

    pose: Pose  # the last one that was sure
    own: np.ndarray  # colour histograms of the part and of the rest of the picture
    scene: np.ndarray
    window: Window
    decoys: np.ndarray  # what had the part's colours while the part was elsewhere
    usual: float = 1.0  # the part's usual match with its marked frame
    seen: int = 0
    unsure_for: int = 0
    tries: int = 0

    @classmethod
    def of(cls, part: Part, frame: Pyramid, owned: Owned) -> Self:
        own, scene = np.zeros((2, COLOUR_BINS), np.float32)
        scout = cls(part.pose, own, scene, frame.whole, np.zeros(0))
        scout.survey(part, frame, owned, rate=1.0)
        return scout

    def watch(self, part: Part) -> None:
        """Judge this frame's result."""
        score = part.match.score
        sure = not part.lost and score > self.usual - P["doubt"] and part.fullness > 0.5
        self.unsure_for = 0 if sure else self.unsure_for + 1
        if sure:
            self.pose, self.tries = part.pose, 0
        if not part.lost and part.fullness > 0.5:
            self.seen += 1
            self.usual += max(2 / (self.seen + 2), 0.01) * (score - self.usual)

    def survey(self, part: Part, frame: Pyramid, owned: Owned, rate: float = 0.25) -> None:
        """Note how the part differs from the whole scene."""
        self.window = Window.around(_level(part.size, frame.size), 0j, complex(*frame.size), frame.size)
        bins, free = colour_bins(frame.crop(self.window)), ~owned(self.window)
        if not part.lost:
            cells = colour_bins(frame.crop(part.window))[part.share > 0.5]
            weight = (part.window.cell / self.window.cell) ** 2 / bins.size
            self.own += rate * (colour_histogram(cells) * weight - self.own)
        self.scene += rate * (colour_histogram(bins[free]) / bins.size - self.scene)
        self.decoys = cv2.dilate(self._likeness(bins) * free, SQUARE)

    def recognises(self, part: Part, frame: Pyramid) -> bool:
        """Whether `part` lies on the colours that set it apart, and they were not there before."""
        likeness = self._likeness(colour_bins(frame.crop(part.window)))
        fresh = np.maximum(likeness - part.window.take(self.decoys, self.window), 0)[part.share > 0.5]
        usual = float(self._likeness(np.arange(COLOUR_BINS)) @ self.own) / max(float(self.own.sum()), 1e-12)
        return len(fresh) > 0 and fresh.mean() > P["fresh"] * usual

    def _likeness(self, bins: np.ndarray) -> np.ndarray:
        return (self.own / (self.own + self.scene * 0.3 + 1e-6)).take(bins)

    def propose(self, part: Part, frame: Pyramid, owned: Owned, hints: Sequence[tuple[complex, complex, float]]) -> Pose | None:
        """The likeliest pose at one of a few turns, near the last sure place or anywhere."""
        self.tries += 1
        anywhere = self.tries % 3 == 0
        turn = (self.pose.turn, 1 + 0j)[self.tries % 2] * cmath.exp(1j * _TURNS[self.tries // 2 % 5 + 1] if self.tries > 4 else 0)
        template = part.template
        size = template.size * abs(turn)
        reach = size * (2 + self.unsure_for / 3 if anywhere else 2)
        middle = self.pose.centre if anywhere or self.tries % 3 == 1 or not hints else hints[0][0] - turn * hints[0][1]
        low, high = middle - reach * (1 + 1j), middle + reach * (1 + 1j)
        level = _level(size, (min(2 * reach, frame.size[0]), min(2 * reach, frame.size[1])))
        window = Window.around(level, low, high, frame.size, least=4)
        cells = turn * template.offsets[:_SAMPLES] / window.cell
        pad = math.ceil(max(np.abs(cells.real).max(), np.abs(cells.imag).max()))
        cells, inside = cells + pad * (1 + 1j), template.inside[:_SAMPLES]
        wide = window.grown(pad)
        picture, shifts = frame.crop(wide), (window.height, window.width)
        likeness = self._likeness(colour_bins(picture))
        fresh = np.maximum(likeness - P["decoy"] * wide.take(self.decoys, self.window), 0) * ~owned(wide) * wide.inside(frame.size)
        values = template.values[:, :_SAMPLES]
        ring = ~inside & (values[3] < -0.5)
        costs = (
            mismatch(colour_planes(picture), cells[inside], values[:3, inside], 22, shifts)
            + 0.7 * mismatch(fresh[None], cells[inside], np.ones((1, inside.sum())), 1, shifts)
            + 0.3 * mismatch(fresh[None], cells[ring], np.zeros((1, ring.sum())), 1, shifts)
        )
        places = window.origin + (np.arange(window.width) + 1j * np.arange(window.height)[:, None]) * window.cell
        costs += 0.05 * np.log1p(np.abs(places - self.pose.centre) / (size * (1 + self.unsure_for / 10)))
        for joint, offset, slack in hints:
            costs += P["linkw"] * np.log1p(np.abs(places + turn * offset - joint) / slack)
        return Pose(complex(places.flat[costs.argmin()]), turn)


def _level(size: float, searched: tuple[float, float]) -> int:
    area = max((size / _CELLS_ACROSS) ** 2, searched[0] * searched[1] / _MOST_CELLS, 1)
    return round(math.log2(area))
