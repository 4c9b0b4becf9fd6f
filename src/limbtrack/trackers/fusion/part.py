"""One part: what it remembers, the evidence it finds on a new frame, and what it learns."""

import cmath
import math
from dataclasses import dataclass, field
from typing import Self

import cv2
import numpy as np

from limbtrack.trackers.colour import among_like, colour_planes
from limbtrack.trackers.fusion.appearance import (
    COLOUR,
    Appearance,
    describe,
    find_leaves,
)
from limbtrack.trackers.fusion.motion import best_shift, cell_grid, dense_flow, fit_affine
from limbtrack.trackers.fusion.template import Pose, Template, depth
from limbtrack.trackers.fusion.tune import HOOK, P, W
from limbtrack.trackers.pictures import SAMPLING, Pyramid, Window

_SQUARE = np.ones((3, 3), np.uint8)


def _level(size: float) -> float:
    return max(2 * math.log2(size / (P["size"] * (size / 170) ** P["expo"])), 0)


def _difference(a, b):
    d = a - b
    d *= d
    return cv2.blur(np.sqrt(d[0] + d[1] + d[2]), (3, 3))


def _ratio(bins, inside, outside, shape, floor):
    hs = []
    for chosen in (inside, outside):
        h = np.bincount(bins[chosen], minlength=shape[0] * shape[1]).astype(np.float32)
        hs.append(cv2.GaussianBlur(h.reshape(shape), (0, 0), 1) / max(h.sum(), 1) + floor)
    return np.log(hs[0] / hs[1]).ravel().take(bins)


def _median(values):
    values = values[:: len(values) // 200 + 1]
    return float(np.sort(values)[len(values) // 2]) if len(values) else 1.0


@dataclass
class Claim:
    window: Window
    odds: np.ndarray
    right: np.ndarray
    near: np.ndarray
    pose: Pose
    match: float
    leaves: np.ndarray
    ghost: np.ndarray
    plate: np.ndarray
    plated: np.ndarray
    shift: complex
    scenery: complex
    slow: np.ndarray
    look: np.ndarray
    carried: np.ndarray


@dataclass
class Part:
    template: Template
    appearance: Appearance
    pose: Pose
    window: Window
    share: np.ndarray
    ghost: np.ndarray
    plate: np.ndarray
    plated: np.ndarray
    size: float
    velocity: complex = 0j
    scenery: complex = 0j
    match: float = 1.0
    lost_for: int = 0
    usual_look: float = 0.0
    full: float = 1.0
    name: str = ""

    @classmethod
    def from_mark(cls, frame: Pyramid, mask: np.ndarray) -> Self:
        centre, area = frame.whole.weigh(mask)
        size = math.sqrt(area)
        low, high = frame.whole.corners(mask)
        margin = (2 * size * P["margin"] + 10) * (1 + 1j)
        window = Window.around(round(_level(size)), low - margin, high + margin, frame.size)
        share = window.take(mask.astype(np.float32), frame.whole, 0)
        if not (share > 0.5).any():
            window = Window.around(0, low - margin, high + margin, frame.size)
            share = window.take(mask.astype(np.float32), frame.whole, 0)
        inside = share > 0.5
        picture = frame.crop(window)
        features = describe(picture)
        leaves = find_leaves(features, (window.origin - centre) / size, complex(window.cell / size))
        appearance = Appearance.from_mark(leaves, inside)
        look = appearance.judge(leaves, inside.shape)[0]
        template = Template.from_mark(window, inside, features, look)
        plated = (cv2.dilate(share, _SQUARE) < 0.1).astype(np.float32)
        return cls(template, appearance, Pose(template.centre), window, share, share, picture, plated, size, usual_look=float(look[inside].mean()))

    @property
    def expected_area(self) -> float:
        return (self.template.size * abs(self.pose.turn)) ** 2

    def claim(self, before: Pyramid, now: Pyramid) -> Claim:
        mask = self.share > 0.5
        shift = self.velocity if self.lost_for else best_shift(before, now, self.window, mask, self.velocity * P["vel"])
        level = self.window.level
        if abs(_level(self.size) - level) > 0.75:
            level = round(_level(self.size))
        low, high = self.window.corners(self.ghost > 0.4)
        margin = (self.size * P["margin"] + 8 + abs(shift) / 2) * (1 + 1j)
        window = Window.around(level, low + shift - margin, high + shift + margin, now.size)
        earlier = window.shifted(-shift / window.cell)
        whole_shift = window.origin - earlier.origin
        picture, previous = now.crop(window), before.crop(earlier)
        share = earlier.take(self.share, self.window, 0)
        features = describe(picture)
        colour = features[COLOUR]

        guess = ((share < 0.5) * np.complex64((whole_shift + self.scenery) / window.cell))
        flow = dense_flow(cv2.extractChannel(picture, 0), cv2.extractChannel(previous, 0), guess[..., None].view(np.float32))
        grid = cell_grid(window)
        sources = grid + flow
        carried = cv2.remap(share, sources, None, cv2.INTER_LINEAR)
        warped = colour_planes(cv2.remap(previous, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
        held = carried > 0.5
        inward = depth(held)
        inside, outside = inward > 1, inward < -2
        across = self.size / window.cell

        # The part's own motion, as a turn about its centre
        own = fit_affine(flow, inside) if not self.lost_for else np.zeros((2, 3))
        back = complex(1 + (own[0, 0] + own[1, 1]) / 2, (own[1, 0] - own[0, 1]) / 2)
        turned = cmath.log(back) if abs(back - 1) < 0.4 else 0j
        at = (self.pose.centre - earlier.origin) / window.cell
        moved = whole_shift - complex(*(own @ (at.real, at.imag, 1))) * window.cell
        pose = Pose(self.pose.centre + moved, self.pose.turn / cmath.exp(complex(turned.real * P["flows"], turned.imag * P["flowa"])))

        behind = fit_affine(flow, inward < -4)
        scenery = complex(*(behind @ (window.width / 2, window.height / 2, 1))) * window.cell - whole_shift
        relative = (flow - cv2.transform(grid, behind)).view(np.complex64)[..., 0]
        speed = np.abs(relative)

        def behind_from(source):
            m = (behind + np.eye(2, 3)) * (window.cell / source.cell)
            o = (earlier.origin - source.origin) / source.cell
            m[:, 2] += (o.real, o.imag)
            return m

        to_last = behind_from(self.window)
        octave, place = before.octave(level)
        rested = cv2.warpAffine(octave, behind_from(place), window.size, flags=SAMPLING, borderMode=cv2.BORDER_REPLICATE)
        covered = cv2.dilate(cv2.warpAffine(self.share, to_last, window.size, flags=SAMPLING), _SQUARE) > 0.3
        plate = cv2.copyTo(cv2.warpAffine(self.plate, to_last, window.size, flags=SAMPLING, borderMode=cv2.BORDER_REPLICATE), covered.view(np.uint8), rested.copy())
        plated = np.where(covered, cv2.warpAffine(self.plated, to_last, window.size, flags=SAMPLING) * 0.97, np.float32(1))
        unlike = _difference(colour, colour_planes(plate))
        lp = np.log(unlike / (_median(unlike[outside]) + 1.5) + 0.3)
        known = plated > 0.3
        pll = _ratio((lp * 5 + 8).clip(0, 31).astype(np.intp), inside & known, outside & known, (32, 1), 3e-3) * plated
        q = (relative * (15.9 / (speed + max(_median(speed[inside]), 0.3))) + (16 + 16j))
        mll = _ratio(q.real.astype(np.intp) * 32 + q.imag.astype(np.intp), inside, outside, (32, 32), 5e-4)
        residual = _difference(colour, warped)
        still = np.log((_difference(colour, colour_planes(rested)) + 3) / (residual + 3)).clip(-1.5, 1.5)

        unit = 1 / (pose.turn * self.template.size)
        leaves = find_leaves(features, (window.origin - pose.centre) * unit, window.cell * unit)
        look, place_, slow = self.appearance.judge(leaves, held.shape)
        ghost = window.take(self.ghost, self.window, 0, cmath.exp(turned), self.pose.centre - pose.centre * cmath.exp(turned))
        pose, match = self.template.align(pose, window, features, look, self.match)
        shape = self.template.place(self.template.shape, pose, window)
        kin = self.template.place(self.template.kin, pose, window)
        n, d = among_like(colour, warped, carried, P["far"])
        one = np.ones_like(carried)
        grown = math.log(max(np.count_nonzero(held), 1) * window.cell**2 / self.expected_area)
        sout = np.log1p(np.maximum(-shape, 0) * 20)
        m2 = match**4
        cues = dict(one=one, car=2 * carried - 1, out=np.log1p(np.maximum(-inward, 0) * (20 / across)), ins=np.log1p(np.maximum(inward, 0) * (20 / across)),
            slow=slow, look=look, place=place_, mll=mll, pll=pll, still=still, far=np.log((n + 0.03) / (np.maximum(d - n, 0) + 0.03)),
            ghost=ghost, kin=kin * (look > -1.5), sout=sout, shape=np.tanh(shape * (across / 2)) * m2, soutm=sout*m2,
            big=one * max(grown - P["tol"], 0), small=one * min(max(-grown - P["tol"], 0), 1.5))
        z = sum(cues[k] * np.float32(v) for k, v in W[0].items())
        n, d = among_like(colour, colour, np.tanh(z / 2), 2)
        zc = z.clip(-5, 5)
        n2, d2 = among_like(colour, colour, zc, 4)
        c2 = dict(one=one, z=zc, b1u=n / 25, b2=n2 / d2, g=cv2.GaussianBlur(zc, (5, 5), 1.2))
        odds = sum(c2[k] * np.float32(v) for k, v in W[1].items()) * P["gain"] + P["bias"]
        for hook in HOOK:
            hook(self, window, cues, c2, held)
        right = (P["own_car"] * inward.clip(-6, 6) * (6 / across) + P["own_shape"] * 6 * (1 + 3 * m2) * shape.clip(-1, .15) + P["own_z"] * np.tanh(odds / 3))
        return Claim(window, odds, right, (inward > -1) | (ghost > 0.3), pose, match, leaves, ghost, plate, plated, shift, scenery, slow, look, carried)

    def settle(self, claim: Claim, odds: np.ndarray, taken: np.ndarray) -> float:
        """Take `odds` as this frame's truth. Returns the confidence, 0 where the part is lost."""
        window, mask = claim.window, odds > 0
        centre, area = window.weigh(mask)
        look = float(claim.look[mask].mean()) if area else 0.0
        before = self.pose.centre
        if area < P["lostarea"] * min(self.expected_area, self.size**2):
            self.lost_for += 1
            return 0.0
        pose, loose = claim.pose, 1 - claim.match**4
        fullness = area / self.expected_area
        turn = cmath.log(pose.turn)
        zoom = turn.real + loose * (P["spull"] * math.log(max(fullness, 0.5)) / 2 - P["sback"] * turn.real)
        self.pose = Pose(pose.centre + (centre - pose.centre) * P["pull"] * loose * min(fullness, 1), cmath.exp(complex(zoom, turn.imag * (1 - P["aback"] * loose))))
        self.velocity = (claim.shift + self.pose.centre - before) / 2
        self.window, self.plate, self.plated, self.scenery = window, claim.plate, claim.plated, claim.scenery
        self.share = 0.5 + 0.5 * np.tanh(odds / 2)
        self.ghost = np.maximum(self.share, claim.ghost * P["ghost"])
        self.size = 0.7 * self.size + 0.3 * max(math.sqrt(area), 0.7 * math.sqrt(self.expected_area))
        self.match = 0.5 * self.match + 0.5 * claim.match
        self.lost_for, self.full = 0, fullness
        covered = ~mask & (claim.ghost > 0.5) & (claim.slow > 0)
        self.appearance.learn(claim.leaves, mask, (np.abs(odds) > 1) & ~covered & ~taken)
        self.last = dict(full=fullness, look=look, match=claim.match, zoom=abs(self.pose.turn), slow=float(claim.slow[mask].mean()))
        return 1.0

    def put(self, pose: Pose, frame: Pyramid) -> None:
        """Suppose the marked shape at `pose`."""
        reach = (np.abs(self.template.offsets).max() * abs(pose.turn) + 4) * (1 + 1j)
        self.pose, self.velocity, self.scenery = pose, 0j, 0j
        self.size = math.sqrt(self.expected_area)
        self.window = Window.around(round(_level(self.size)), pose.centre - reach, pose.centre + reach, frame.size)
        self.share = self.ghost = (self.template.place(self.template.shape, pose, self.window) > 0).astype(np.float32)
        self.plate, self.plated = frame.crop(self.window), np.zeros_like(self.share)
