"""Looking for a lost part over the whole picture."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from limbtrack.trackers.colour import COLOUR_BINS, colour_bins, colour_histogram
from limbtrack.trackers.fusion.tune import P
from limbtrack.trackers.pictures import Pyramid, Window


class Survey:
    """The whole frame, coarsely."""

    def __init__(self, frame: Pyramid, size: float) -> None:
        level = max(round(2 * math.log2(max(size / 10, frame.size[0] / 240))), 0)
        self.window = Window.around(level, 0j, complex(*frame.size), frame.size)
        self.bins = colour_bins(frame.crop(self.window))


@dataclass
class Scout:
    own: np.ndarray
    scene: np.ndarray
    window: Window
    decoys: np.ndarray
    usual: float

    @classmethod
    def blank(cls) -> Self:
        return cls(np.zeros(COLOUR_BINS, np.float32), np.zeros(COLOUR_BINS, np.float32), Window(0, 0, 0, 1, 1), np.zeros((1, 1), np.float32), 0.0)

    def _likeness(self, survey: Survey) -> np.ndarray:
        return (self.own / (self.own + self.scene * 0.3 + 0.02 / survey.bins.size)).take(survey.bins)

    def note(self, survey: Survey, mask: np.ndarray, owned: np.ndarray, size: float) -> None:
        rate = 0.25 if self.usual else 1.0
        self.own += rate * (colour_histogram(survey.bins[mask]) / mask.size - self.own)
        self.scene += rate * (colour_histogram(survey.bins[~owned]) / mask.size - self.scene)
        likeness = self._likeness(survey)
        self.window, self.decoys = survey.window, cv2.dilate(likeness * ~owned, np.ones((3, 3), np.uint8))
        side = max(round(size / survey.window.cell), 1)
        self.usual += rate * (float(cv2.blur(likeness * mask, (side, side)).max()) - self.usual)

    def best_place(self, survey: Survey, owned: np.ndarray, size: float, last: complex, reach: float) -> complex | None:
        window = survey.window
        fresh = np.maximum(self._likeness(survey) - window.take(self.decoys, self.window), 0) * ~owned
        side = max(round(size / window.cell), 1)
        scores = cv2.blur(fresh, (side, side), borderType=cv2.BORDER_CONSTANT) / max(self.usual, 0.05)
        ys, xs = np.nonzero(scores > P["find"])
        if not len(xs):
            return None
        places = window.origin + (xs + 1j * ys) * window.cell
        merit = scores[ys, xs] - 0.2 * np.log1p(np.abs(places - last) / reach)
        return complex(places[merit.argmax()])
