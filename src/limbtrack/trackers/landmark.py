"""One point: carried by flow, held by its marked patch, and placed by its part when covered."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import cv2
import numpy as np

from limbtrack.model import Status
from limbtrack.trackers.colour import colour_planes
from limbtrack.trackers.findings import Finding
from limbtrack.trackers.patches import UNSEEN, Pose, align, correlation
from limbtrack.trackers.pictures import Pyramid, Window
from limbtrack.trackers.skeleton.skeleton import Joint

_RADIUS = 9
_STEPS = np.arange(-_RADIUS, _RADIUS + 1)
_DISC = (_STEPS + 1j * _STEPS[:, None]).ravel()
_DISC = _DISC[np.abs(_DISC) <= _RADIUS + 0.5]
_NOISE = 2.0
# Correlations of the patch
_COVERED_BELOW, _TRUSTED_FROM, _FOUND_ABOVE = 0.4, 0.75, 0.9
_RIGID_FROM = 0.65  # a part's firmness
INFERRED_CONFIDENCE = 0.2

Parts = Mapping[str, Finding]


class Seat(NamedTuple):
    """Where a point lies in a part: its own, or a neighbour, which has less `weight`."""

    pose: Pose
    weight: float
    size: float  # of the part


class Reading(NamedTuple):
    status: Status
    at: complex
    confidence: float
    is_exact: bool = False  # its patch or a rigid part vouches for it


@dataclass
class Landmark:
    on: str  # the part that it rides on, or nothing
    level: int
    marked: np.ndarray  # the patch's colours, (3, samples)
    recent: np.ndarray
    own: np.ndarray  # which samples count: those on the body, if enough are
    on_part: float  # the share of those that lay on the part
    pose: Pose  # as the flow has carried it
    seats: dict[str, Seat] = field(default_factory=dict)
    velocity: complex = 0j
    unseen_for: int = 0
    grip: float = 0.6  # how far its patch has lately been trusted

    @classmethod
    def from_mark(cls, frame: Pyramid, at: complex, on: str, parts: Parts) -> Self:
        level = 1 if max(frame.size) > 700 else 0
        planes, window = _surroundings(frame, at, level, _RADIUS + 2)
        places = at + _DISC * window.cell
        marked = np.array([window.sample(plane, places) for plane in planes])
        own = window.sample(window.inside(frame.size).astype(np.float32), places) > 0.99
        on_part = own & _lie_on(parts.get(on), places)
        if on_part.mean() > 0.15:
            own &= np.any([_lie_on(part, places) for part in parts.values()], axis=0)
        share = float(on_part.sum() / max(own.sum(), 1))
        landmark = cls(on, level, marked, marked.copy(), own, share, Pose(at))
        for name in parts if on else ():
            landmark.sit(name, parts[name])
        return landmark

    @property
    def offsets(self) -> np.ndarray:
        return _DISC * 2 ** (self.level / 2)

    def sit(self, name: str, part: Finding) -> None:
        """Note where the point lies in a part, if that is its own or near it."""
        ys, xs = np.nonzero(part.odds > 0)
        self.seats.pop(name, None)
        if not len(xs):
            return
        size = math.sqrt(len(xs)) * part.window.cell
        gaps = np.abs(part.window.origin + (xs + 1j * ys) * part.window.cell - self.pose.centre)
        weight = 1.0 if name == self.on else 0.7 * math.exp(-gaps.min() / size)
        centre, turn = part.pose
        if weight > 0.05:
            pose = Pose((self.pose.centre - centre) / turn, self.pose.turn / turn)
            self.seats[name] = Seat(pose, weight, size)

    def needs_no_bones(self, parts: Parts) -> bool:
        """Whether its patch or its part has been holding it, which is more exact than bones are."""
        return self.grip > 0.5 or _is_rigid(parts.get(self.on))

    def follow_joint(self, frame: Pyramid, carried: Pose, parts: Parts, joint: Joint) -> Reading:
        """Go to where bones place it. The flow would have `carried` it there."""
        part = parts.get(self.on)
        # Bones are searched for in steps, so over short ways the flow is smoother.
        gap = joint.place - carried.centre
        share = max(1 - 1 / (1 + abs(gap / (0.06 * joint.size)) ** 2), 0.1)
        self.pose = pose = Pose(carried.centre + share * gap, carried.turn * joint.turn)
        if placed := self.placed(pose.centre, parts):
            # A part that is far off has more likely passed to another limb.
            near = 1 / (1 + abs((placed.centre - pose.centre) / (0.6 * joint.size)) ** 4)
            pose = _between(pose, placed, near * (0.4 + 0.6 * (part.firmness if part else 0)))
        matched, found = self.match(frame, pose)
        change, match, _ = self._likeness(found)
        trust = _trust(match)
        pose = _between(pose, matched, trust)
        self.pose = _between(self.pose, pose, trust)
        self.grip += 0.05 * (trust - self.grip)
        self.unseen_for += 1
        if not _shows(frame, pose.centre):
            return Reading(Status.LOST, pose.centre, 0.0)
        astray = part and part.confidence > 0.6 and not self._is_held(part, pose)
        if ((joint.is_hidden or astray) and trust < 1) or (
            joint.is_plain and not (part and placed)
        ):
            return Reading(Status.INFERRED, pose.centre, INFERRED_CONFIDENCE)
        self.unseen_for = 0
        self.recent += 0.1 * change
        return Reading(Status.TRACKED, pose.centre, max(joint.confidence, match * trust))

    def follow(self, frame: Pyramid, move: complex, parts: Parts) -> Reading:
        """Go to this frame, given the flow."""
        part = parts.get(self.on)
        carried = Pose(self.pose.centre + move, self.pose.turn)
        placed = self.placed(carried.centre, parts)
        if placed:
            # Flow drifts and a pose is rough, so the two together beat either.
            firm = part.firmness if part else 0.0
            if abs(placed.centre - carried.centre) > 1.5 * self._size:
                firm = 1.0  # the part was found again elsewhere
            pose = _between(carried, placed, 0.7 + 0.3 * firm)
            carried = _between(carried, placed, max(0.05, firm))
        elif self.unseen_for and not self.on:
            # The flow here is the cover's. The point more likely goes on as it was going.
            self.velocity *= 0.95
            self.pose = carried = Pose(self.pose.centre + self.velocity, self.pose.turn)
            pose = self._search(frame)
        else:
            pose = self._search(frame) if self.unseen_for else carried
        matched, found = self.match(frame, pose)
        change, match, steady = self._likeness(found)
        trust = _trust(match)
        pose = _between(pose, matched, trust)
        held = self._is_held(part, pose)
        riding = part and placed
        doubted = not held or (self.unseen_for and not riding)
        in_picture = _shows(frame, pose.centre)
        needed = _FOUND_ABOVE if doubted else _COVERED_BELOW
        seen = in_picture and max(match, steady) > needed
        if seen and not self.unseen_for:
            self.velocity += 0.5 * (move - self.velocity)
        if seen or placed:
            self.pose = _between(carried, pose, 0.5 * trust if placed else 1)
        self.unseen_for = 0 if seen else self.unseen_for + 1
        self.grip += (0.1 if seen else 0.01) * (trust - self.grip)
        if seen or (riding and held):
            self.recent += change * (0.1 if seen else 0.02)
        if not seen or (part and not part.is_credible and match < _FOUND_ABOVE):
            status = Status.INFERRED if placed and in_picture else Status.LOST
            return Reading(status, pose.centre, INFERRED_CONFIDENCE)
        support = part.confidence if part else match
        confidence = (max(match, steady) + steady + support) / 3
        exact = trust == 1 or _is_rigid(part)
        return Reading(Status.TRACKED, pose.centre, confidence, exact)

    def _is_held(self, part: Finding | None, pose: Pose) -> bool:
        """Whether it lies on its part about as far as it did when marked."""
        on_part = _lie_on(part, pose.centre + pose.turn * self.offsets[self.own])
        return bool(on_part.sum() >= 0.3 * self.on_part * len(on_part))

    def _likeness(self, found: np.ndarray) -> tuple[np.ndarray, float, float]:
        """How `found` differs from the recent patch, and its match with the marked and that."""
        change = np.where(found < UNSEEN, found - self.recent, 0)
        # Correlation ignores the mean colour, in which a cover differs most.
        alike = 1 / (1 + (float(np.linalg.norm(change @ self.own)) / (45 * self.own.sum())) ** 4)
        match, steady = (
            alike * correlation(found, patch, self.own, _NOISE)
            for patch in (self.marked, self.recent)
        )
        return change, match, steady

    @property
    def _size(self) -> float:
        """Of its part, or of a neighbour if it has no seat in that."""
        return self.seats.get(self.on, next(iter(self.seats.values()))).size

    def placed(self, near: complex, parts: Parts) -> Pose | None:
        """Where the parts put the point. Those that agree with the flow count for more."""
        seats = {name: seat for name, seat in self.seats.items() if name in parts}
        if not any(seat.weight > 0.2 for seat in seats.values()):
            return None
        # Neighbours have a say only as far as the point's own part is not rigid.
        loose = 1 - parts[self.on].firmness if self.on in seats else 1.0
        places = np.array([parts[name].pose.place(s.pose.centre) for name, s in seats.items()])
        turns = [parts[name].pose.turn * seat.pose.turn for name, seat in seats.items()]
        says = np.array([s.weight * (parts[name].confidence + 0.1) for name, s in seats.items()])
        says *= [1 if name == self.on else loose**2 for name in seats]
        for _ in range(2):
            weights = says / (1 + np.abs((places - near) / (0.4 * self._size)) ** 2)
            near = complex((weights * places).sum() / weights.sum())
        return Pose(near, turns[says.argmax()])

    def match(self, frame: Pyramid, pose: Pose) -> tuple[Pose, np.ndarray]:
        """The pose near `pose` that fits the marked patch best, and the colours there."""
        planes, window = _surroundings(frame, pose.centre, self.level, _RADIUS * abs(pose.turn) + 6)
        weights = np.tile(self.own / np.float32(12), (3, 1))
        # The marked patch in the present light
        wanted = self.marked.copy()
        wanted[0] *= (self.recent[0, self.own].sum() + 1) / (self.marked[0, self.own].sum() + 1)
        return align(planes, window, self.offsets, wanted, weights, pose, (1.0, 2000.0, 300.0))

    def _search(self, frame: Pyramid) -> Pose:
        """The place most like the recent patch, in a neighbourhood that grows while it is lost."""
        reach = 16 + 3 * self.unseen_for if self.unseen_for % 4 == 1 else 16
        planes, window = _surroundings(frame, self.pose.centre, self.level, reach)
        patch = np.zeros((len(_STEPS), len(_STEPS), 3), np.float32)
        patch[_DISC.imag.astype(int) + _RADIUS, _DISC.real.astype(int) + _RADIUS] = self.recent.T
        misses = cv2.matchTemplate(cv2.merge(list(planes)), patch[3:-3, 3:-3], cv2.TM_SQDIFF)
        best = complex(*cv2.minMaxLoc(misses)[2]) + (_RADIUS - 3) * (1 + 1j)
        return Pose(window.origin + best * window.cell, self.pose.turn)


def _surroundings(
    frame: Pyramid, centre: complex, level: int, reach: float
) -> tuple[np.ndarray, Window]:
    corner = reach * 2 ** (level / 2) * (1 + 1j)
    window = Window.around(level, centre - corner, centre + corner, frame.size)
    return colour_planes(cv2.GaussianBlur(frame.crop(window), (3, 3), 0.7)), window


def _trust(match: float) -> float:
    return min(max((match - _TRUSTED_FROM) / (_FOUND_ABOVE - _TRUSTED_FROM), 0), 1)


def _is_rigid(part: Finding | None) -> bool:
    return part is not None and part.firmness > _RIGID_FROM


def _shows(frame: Pyramid, at: complex) -> bool:
    return 0 <= at.real + 0.5 <= frame.size[0] and 0 <= at.imag + 0.5 <= frame.size[1]


def _lie_on(part: Finding | None, places: np.ndarray) -> np.ndarray:
    if part and len(places):
        return part.window.sample(part.odds, places) > 0
    return np.zeros(len(places), bool)


def _between(start: Pose, end: Pose, share: float) -> Pose:
    turn = start.turn * cmath.exp(share * cmath.log(end.turn / start.turn))
    return Pose(start.centre + share * (end.centre - start.centre), turn)
