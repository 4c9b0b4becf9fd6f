"""One point: carried by flow, held by its marked patch, and placed by its part when covered."""

import cmath
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from limbtrack.model import Status
from limbtrack.trackers.colour import colour_planes
from limbtrack.trackers.patches import Pose, align, correlation
from limbtrack.trackers.pictures import Pyramid, Window

R = dict(rad=9, tol=12.0, stiff=1.0, ok=0.7, pull=0.03, firm=0.3, noise=3.0, cover=0.4, ema=0.15, nb=0.6, off=0.1, link=0.1)
_RADIUS = 9
_STEPS = np.arange(-_RADIUS, _RADIUS + 1)
_DISC = (_STEPS + 1j * _STEPS[:, None]).ravel()
_DISC = _DISC[np.abs(_DISC) <= _RADIUS + 0.5]
_FOUND_ABOVE = 0.9


class Carrier(NamedTuple):
    """A part as the points on it see it."""

    pose: Pose
    window: Window
    share: np.ndarray  # float32, how far each cell is the part's
    firmness: float  # 1 where the pose is exact, 0 where it is only a centroid
    fresh: bool = False  # the pose starts anew here, as after a mark


def sample(values: np.ndarray, window: Window, places: np.ndarray) -> np.ndarray:
    """`values` of `window` at complex `places`, with zero beyond it."""
    cells = ((places - window.origin) / window.cell).astype(np.complex64)
    return cv2.remap(values, cells.view(np.float32).reshape(1, -1, 2), None, cv2.INTER_LINEAR)[0]


def _surroundings(frame: Pyramid, centre: complex, level: int, reach: float) -> tuple[np.ndarray, Window]:
    corner = reach * 2 ** (level / 2) * (1 + 1j)
    window = Window.around(level, centre - corner, centre + corner, frame.size)
    return colour_planes(cv2.GaussianBlur(frame.crop(window), (3, 3), 0.7)), window


@dataclass
class Landmark:
    on: str  # the part that it rides on, or nothing
    level: int
    marked: np.ndarray  # (3, samples)
    recent: np.ndarray
    own: np.ndarray  # which samples lie on the part
    pose: Pose
    seat: Pose = Pose(0j)  # its pose within the part
    seated: bool = False
    unseen_for: int = 0

    @classmethod
    def from_mark(cls, frame: Pyramid, at: complex, on: str, carrier: Carrier | None) -> Self:
        level = 1 if max(frame.size) > 700 else 0
        planes, window = _surroundings(frame, at, level, _RADIUS + 2)
        places = at + _DISC * window.cell
        marked = np.array([sample(plane, window, places) for plane in planes])
        own = sample(np.ones_like(planes[0]), window, places) > 0.99
        if carrier:
            on_part = own & (sample(carrier.share, carrier.window, places) > 0.5)
            own = on_part if on_part.mean() > 0.15 else own
        return cls(on, level, marked, marked.copy(), own, Pose(at))

    @property
    def offsets(self) -> np.ndarray:
        return _DISC * 2 ** (self.level / 2)

    def sit(self, carrier: Carrier) -> None:
        centre, turn = carrier.pose
        self.seat = Pose((self.pose.centre - centre) / turn, self.pose.turn / turn)
        self.seated = True

    def follow(self, frame: Pyramid, flowed: Pose, carrier: Carrier | None) -> tuple[Status, float]:
        """Move to this frame, given where the flow took the point."""
        pose = flowed
        if carrier and self.seated and not carrier.fresh:
            centre, turn = carrier.pose
            placed = Pose(centre + turn * self.seat.centre, turn * self.seat.turn)
            pull = R["pull"] + R["firm"] * carrier.firmness + (R["off"] if self.unseen_for else 0)
            pose = Pose(
                pose.centre + pull * (placed.centre - pose.centre),
                pose.turn * cmath.exp(max(pull, 0.3) * cmath.log(placed.turn / pose.turn)),
            )
        elif self.unseen_for and not self.on:
            pose = self._search(frame)
        planes, window = _surroundings(frame, pose.centre, self.level, _RADIUS * abs(pose.turn) + 6)
        weights = np.tile(self.own / np.float32(R["tol"]), (3, 1))
        stiffness = (R["stiff"], 2000.0, 300.0)
        matched, found = align(planes, window, self.offsets, self.marked, weights, pose, stiffness)
        match = correlation(found, self.marked, self.own, R["noise"])
        steady = correlation(found, self.recent, self.own, R["noise"])
        trust = min(max((match - R["ok"]) / 0.15, 0), 1)
        pose = Pose(*(old + trust * (new - old) for old, new in zip(pose, matched, strict=True)))
        needed = _FOUND_ABOVE if self.unseen_for and not carrier else R["cover"]
        inside = 0 <= pose.centre.real + 0.5 <= frame.size[0] and 0 <= pose.centre.imag + 0.5 <= frame.size[1]
        seen = inside and max(match, steady) > needed
        if seen or self.on:
            self.pose = pose
        self.unseen_for = 0 if seen else self.unseen_for + 1
        if carrier and seen and (carrier.fresh or not self.seated):
            self.sit(carrier)
        if seen or carrier:
            self.recent += np.float32(R["ema"] if seen else 0.02) * np.where(found < 1e4, found - self.recent, 0)
        if seen:
            return Status.TRACKED, (2 * match + steady) / 3
        return (Status.INFERRED, 0.2) if self.on and inside else (Status.LOST, 0.0)

    def _search(self, frame: Pyramid) -> Pose:
        """The place most like the recent patch, in a neighbourhood that grows while it is lost."""
        planes, window = _surroundings(frame, self.pose.centre, self.level, 16 + 3 * self.unseen_for)
        patch = np.zeros((len(_STEPS), len(_STEPS)), np.float32)
        patch[_DISC.imag.astype(int) + _RADIUS, _DISC.real.astype(int) + _RADIUS] = self.recent[0]
        scores = cv2.matchTemplate(planes[0], patch[3:-3, 3:-3], cv2.TM_CCOEFF_NORMED)
        best = complex(*cv2.minMaxLoc(scores)[3]) + (_RADIUS - 3) * (1 + 1j)
        return Pose(window.origin + best * window.cell, self.pose.turn)
