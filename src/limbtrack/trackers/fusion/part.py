"""One part: what it remembers, the evidence it finds on a new frame, and what it learns."""

import cmath
import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from limbtrack.trackers.colour import among_like, colour_planes
from limbtrack.trackers.fusion import cues
from limbtrack.trackers.fusion.appearance import COLOUR, Appearance, describe, find_leaves
from limbtrack.trackers.fusion.maps import unlikeness
from limbtrack.trackers.fusion.motion import Motion, best_shift
from limbtrack.trackers.fusion.plate import Plate
from limbtrack.trackers.fusion.template import Match, Template, matched_planes
from limbtrack.trackers.fusion.tune import P
from limbtrack.trackers.patches import Pose, align
from limbtrack.trackers.pictures import Pyramid, Window


def _level(size: float) -> float:
    """The grid for a part of `size` pixels: a large part gets more cells, but fewer than pixels."""
    return max(2 * math.log2(size / (P["size"] * (size / 170) ** P["expo"])), P["minl"])


def _window(frame: Pyramid, level: int, corners: tuple[complex, complex], margin: float) -> Window:
    low, high = corners
    return Window.around(level, low - margin * (1 + 1j), high + margin * (1 + 1j), frame.size)


def _sample(frame: Pyramid, mask: np.ndarray, margin: float) -> tuple[Window, np.ndarray]:
    """A window around a bool picture's `mask`, and how far each of its cells is in it."""
    corners = frame.whole.corners(mask)
    # A thin part can vanish on a coarse grid.
    for level in (round(_level(math.sqrt(np.count_nonzero(mask)))), 0):
        window = _window(frame, level, corners, margin)
        share = window.take(mask.astype(np.float32), frame.whole, 0)
        if share.max() > 0.5:
            break
    return window, share


@dataclass
class Claim:
    """A part's view of a new frame, before the parts have divided it among themselves."""

    window: Window
    odds: np.ndarray
    right: np.ndarray  # where several parts want a cell, the greatest right wins
    shape: np.ndarray  # depth in the marked shape as it lies now
    ghost: np.ndarray
    match: Match
    leaves: np.ndarray
    looks: np.ndarray
    plate: Plate
    shift: complex
    scenery: complex
    near: np.ndarray
    expected_cells: float
    strain: float = 0.0


@dataclass
class Part:
    template: Template
    appearance: Appearance
    match: Match
    window: Window
    share: np.ndarray  # how far each cell is the part's
    ghost: np.ndarray  # where it has lately been, kept while something covers it
    plate: Plate
    size: float
    odds: np.ndarray
    right: np.ndarray
    strain: float = 99.0
    velocity: complex = 0j
    scenery: complex = 0j
    fullness: float = 1.0  # its area, over what the marked shape would have
    lost: bool = False
    name: str = ""

    @classmethod
    def from_mark(cls, frame: Pyramid, mask: np.ndarray) -> Self:
        size = math.sqrt(np.count_nonzero(mask))
        window, share = _sample(frame, mask, 2 * size * P["margin"] + 10)
        inside = share > 0.5
        picture = frame.crop(window)
        features = describe(picture)
        first = (window.origin - window.weigh(inside)[0]) / size
        leaves = find_leaves(features, first, complex(window.cell / size))
        appearance = Appearance.from_mark(leaves, inside)
        look = appearance.look(leaves, inside.shape)
        template = Template.from_mark(window, inside, picture, features, look)
        match = Match(Pose(template.centre), 1.0, 1.0, 1.0)
        return cls(template, appearance, match, window, share, share, Plate.around(picture, share), size, share, share)

    @property
    def pose(self) -> Pose:
        return self.match.pose

    @property
    def expected_size(self) -> float:
        return self.template.size * abs(self.pose.turn)

    @property
    def area(self) -> float:
        return self.fullness * self.expected_size**2

    def core(self, window: Window) -> np.ndarray:
        """The cells of `window` that are the part's, less what a rigid part has spilt into."""
        cells = window.take(self.share, self.window, 0) > 0.3
        if self.match.texture > 0.7:
            cells &= self.template.place(self.template.shape, self.pose, window) > -0.1
        return cells

    def would_keep(self, claim: Claim) -> bool:
        return np.count_nonzero(claim.odds > 0) * claim.window.cell**2 >= P["lostarea"] * min(self.expected_size, self.size) ** 2

    def _leaves(self, features: np.ndarray, window: Window, pose: Pose) -> np.ndarray:
        unit = 1 / (pose.turn * self.template.size)
        return find_leaves(features, (window.origin - pose.centre) * unit, window.cell * unit)

    def try_at(self, frame: Pyramid, pose: Pose) -> Match:
        """How well the marked frame matches near `pose`, with no help from the last frame."""
        size = self.template.size * abs(pose.turn)
        window = _window(frame, round(_level(size)), self.template.corners(pose), 0.15 * size)
        features = describe(frame.crop(window))
        look = self.appearance.look(self._leaves(features, window, pose), features.shape[1:])
        planes = matched_planes(features, look, size / window.cell)
        match = Match(pose, 0.3, 0.0, 1.0)
        for _ in range(3):
            match = self.template.match(window, planes, match.pose, match)
        return match

    def moved_to(self, frame: Pyramid, match: Match) -> Self:
        """The part supposed to lie as marked at `match`, with no memory of how it got there."""
        size = self.template.size * abs(match.pose.turn)
        window = _window(frame, round(_level(size)), self.template.corners(match.pose), 0)
        share = (self.template.place(self.template.shape, match.pose, window) > 0).astype(np.float32)
        plate = Plate(frame.crop(window), np.zeros_like(share))
        return Part(self.template, self.appearance, match, window, share, share, plate, size, share, share, name=self.name)

    def holding(self, frame: Pyramid, mask: np.ndarray) -> Self:
        """The part told where it is by a bool picture, with the marked frame still its model."""
        centre, area = frame.whole.weigh(mask)
        size = math.sqrt(area)
        zoom = max(size / self.template.size, 0.7 * abs(self.pose.turn))
        start = Pose(centre, self.pose.turn / abs(self.pose.turn) * zoom)
        tried = (self.try_at(frame, pose) for pose in (self.pose, start, Pose(centre)))
        near = [match for match in tried if abs(match.pose.centre - centre) < 0.5 * size]
        match = max(near, key=lambda match: match.score, default=Match(start, 0.0, 0.0, 1.0))
        if match.texture < 0.6:
            match = match._replace(pose=start)
        window, share = _sample(frame, mask, size * P["margin"] + 6)
        picture, odds = frame.crop(window), 8 * share - 4
        leaves = self._leaves(describe(picture), window, match.pose)
        for _ in range(3):
            self.appearance.learn(leaves, share > 0.5, np.abs(odds) > 3)
        plate = Plate.around(picture, share)
        return replace(
            self, match=match, window=window, share=share, ghost=share, plate=plate, size=size,
            odds=odds, right=odds, strain=99.0, fullness=area / (self.template.size * abs(match.pose.turn)) ** 2, lost=False)

    def glide(self, before: Pyramid, now: Pyramid) -> Claim | None:
        """The last result, moved as one piece, if that explains the new frame well enough."""
        window, mask = self.window, self.share > 0.5
        if self.strain > P["skipres"] - 2 or abs(self.velocity) > P["gv"] * self.size or abs(self.scenery) > 0.4 * window.cell:
            return None
        cells = np.flatnonzero(mask)
        ys, xs = np.divmod(cells[:: len(cells) // 150 + 1], window.width)
        previous, planes = (colour_planes(cv2.blur(frame.crop(window), (3, 3))) for frame in (before, now))
        wanted = previous[:, ys, xs].copy()
        offsets = window.origin + (xs + 1j * ys) * window.cell - self.pose.centre
        guess = Pose(self.pose.centre + self.velocity * 0.7)
        step, found = align(planes, window, offsets, wanted, np.full_like(wanted, 0.1), guess, (1.0, 1e4, 1e3))
        strain = self.strain + max(float(np.minimum(np.abs(found - wanted), 100).mean()) * 3, P["skipres"] / (P["skip"] + 0.5))
        if not len(cells) or strain > P["skipres"]:
            return None
        back = 1 / step.turn
        odds, right, ghost = (window.take(values, window, None, back, self.pose.centre - step.centre * back) for values in (self.odds, self.right, self.ghost))
        match = self.match._replace(pose=Pose(step.centre, self.pose.turn * step.turn))
        return Claim(window, odds, right, odds, ghost, match, None, None, self.plate, step.centre - self.pose.centre, self.scenery, mask, 1e9, strain)

    def claim(self, before: Pyramid, now: Pyramid) -> Claim:
        shift = best_shift(before, now, self.window, self.share > 0.5, self.velocity * P["vel"])
        level = self.window.level
        if abs(_level(self.size) - level) > 0.75:
            level = round(_level(self.size))
        low, high = self.window.corners(self.ghost > 0.4)
        window = _window(now, level, (low + shift, high + shift), self.size * P["margin"] + 6 + abs(shift) / 2)
        earlier = window.shifted(-shift / window.cell)
        picture = now.crop(window)
        share = earlier.take(self.share, self.window, 0)
        motion = Motion.between(before.crop(earlier), picture, earlier, window, share, self.scenery)
        rested = motion.with_backdrop(*before.octave(level), cv2.BORDER_REPLICATE)
        plate = self.plate.advance(self.window, self.share, motion, rested)
        pose = motion.move(self.pose, rigidly=self.fullness < 0.5)
        back = self.pose.turn / pose.turn
        ghost = window.take(self.ghost, self.window, 0, back, self.pose.centre - pose.centre * back)

        features = describe(picture)
        colour, across = features[COLOUR], self.size / window.cell
        leaves = self._leaves(features, window, pose)
        look = self.appearance.look(leaves, ghost.shape)
        slow = self.appearance.judge(leaves, ghost.shape)
        template = self.template
        match = template.match(window, matched_planes(features, look, across), pose, self.match)
        shape = template.place(template.shape, match.pose, window)
        marked = cv2.multiply(template.place(template.picture, match.pose, window), (match.light, 1, 1, 1))
        fit = 1 / (1 + np.square(unlikeness(colour, marked) * (1 / P["fit"])))
        firm = match.texture**4
        held = motion.inward > 0
        expected = (self.expected_size / window.cell) ** 2
        grown = math.log(max(np.count_nonzero(held), 1) / expected)
        side = np.tanh(shape * (across / 2))
        evidence = cues.gather(colour, motion, plate, rested, across) | dict(
            one=1.0, slow=slow, look=look, ghost=ghost, kin=template.place(template.kin, match.pose, window) * (look > -1.5),
            sout=np.log(1 + np.maximum(-shape, 0) * 20), shape=side * firm, fit=side * fit * match.texture,
            shin=np.maximum(side, 0) * firm, small=min(max(-grown - P["tol"], 0), 1.5))
        odds = cues.fuse(evidence, colour, self, window, held)
        if P["reg"]:
            from limbtrack.regions.pipeline import build_hierarchy
            lab = build_hierarchy(cv2.cvtColor(picture, cv2.COLOR_YCrCb2RGB)).labels
            odds += P["reg"] * ((np.bincount(lab.ravel(), odds.ravel()) / np.bincount(lab.ravel()))[lab] - odds).astype(np.float32)
        if grown > 0.2:
            odds -= (P["big"] * (grown - 0.2)) * (1.5 - motion.inward).clip(0, 2) * np.clip(0.3 - shape * 8, 0, 1.5)
        right = (P["own_car"] * 6 / across * (1 - 0.9 * firm)) * motion.inward.clip(-6, 6) + (6 * (P["own_shape"] + 3.7 * firm)) * shape.clip(-1, 0.06) + P["own_z"] * np.tanh(odds / 3) + (P["own_fit"] * match.texture) * fit * np.maximum(side, 0)
        right += P["balance"] * -min(max(grown, -0.7), 0.7) * (1 - firm) + P["own_slow"] * slow
        if P["own_sm"]:
            total, weights = among_like(colour, colour, right, P["own_sm"])
            right = total / weights
        return Claim(window, odds, right, shape, ghost, match, leaves, slow, plate, shift, motion.scenery, (motion.inward > -1) | (ghost > 0.3), expected)

    def settle(self, claim: Claim, odds: np.ndarray, taken: np.ndarray) -> None:
        """Take `odds` as this frame's truth. `taken` are the cells that another part won."""
        mask = odds > 0
        centre, area = claim.window.weigh(mask)
        self.lost = area < P["lostarea"] * min(self.expected_size, self.size) ** 2
        if self.lost:
            return
        pose, loose = claim.match.pose, 1 - claim.match.texture**4
        self.fullness = area / self.expected_size**2
        turn = cmath.log(pose.turn)
        zoom = turn.real + loose * (P["spull"] * math.log(max(self.fullness, 0.7)) / 2 - P["sback"] * turn.real)
        pose = Pose(pose.centre + (centre - pose.centre) * P["pull"] * loose * min(self.fullness, 1), cmath.exp(complex(zoom, turn.imag * (1 - P["aback"] * loose))))
        self.velocity = (claim.shift + pose.centre - self.pose.centre) / 2
        self.match = claim.match._replace(pose=pose)
        self.window, self.plate, self.scenery = claim.window, claim.plate, claim.scenery
        self.share = 0.5 + 0.5 * np.tanh(odds / 2)
        self.ghost = np.maximum(self.share, claim.ghost * P["ghost"])
        self.size = 0.7 * self.size + 0.3 * max(math.sqrt(area), 0.7 * self.expected_size)
        self.odds, self.right, self.strain = odds, claim.right, claim.strain
        if claim.leaves is None:
            return
        covered = ~mask & (claim.ghost > 0.5) & (claim.looks > 0)
        self.appearance.learn(claim.leaves, mask, (np.abs(odds) > 1) & ~covered & ~taken)
