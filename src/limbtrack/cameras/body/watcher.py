"""One camera's evidence of where the limbs are."""

from dataclasses import dataclass

import cv2
import numpy as np

from limbtrack.cameras.body.layout import Layout, hidden
from limbtrack.cameras.body.outline import STEP, Outliner, nearest_edges
from limbtrack.cameras.body.pose import INNER, STATIONS, Pose
from limbtrack.cameras.body.texture import TERMS, Skin, match_skin, sample_skin
from limbtrack.cameras.camera import Camera

# Neighbouring measurements share their errors, so each is trusted far less than its noise says.
_FLOW_DOUBT, _FLOW_SOFTNESS, _EDGE_DOUBT = 0.02, 0.006, 0.02  # metres
_FIRST_LOOK_TRUST, _LAST_LOOK_TRUST = 0.2, 0.015
_RESEMBLANCE_POWER = 3  # a pattern that no longer matches soon stops counting
_FLOW_WINDOW = (11, 11)
_COLOUR_RATE = 0.2

COARSE, FINE = 2.5, 1.0  # blurs, in pixels
_MARGIN = 0.25  # metres that a limb may move from where it is expected
_LEAST_LIKENESS = 0.1
_LEAST_SHOWING = 0.4
_CLEAR_RESEMBLANCE = 0.7
_FITTING = 0.02  # metres between an edge and the outline
_IS_INNER = np.isin(STATIONS, STATIONS[INNER])


@dataclass(frozen=True, eq=False)
class Planes:
    """Each station lies on a few planes: `normals` . station = `offsets`."""

    normals: np.ndarray  # (L, S, 2, 3)
    offsets: np.ndarray  # (L, S, 2)
    weights: np.ndarray  # (L, S, 2), one over square metres
    softness: float  # a plane's pull halves at this distance


@dataclass(frozen=True, eq=False)
class Verdict:
    support: np.ndarray  # (L,), from 0 to 1: how well each limb's edges or its pattern fit
    misses: np.ndarray  # (L,) pixels RMS from its outline to the edges
    shifts: np.ndarray  # (L, S) metres by which edges lie beyond the radius, summed by trust
    trusts: np.ndarray  # (L, S)


class Watcher:
    """For each picture: `look`, then `place` and ask for evidence, `judge` and `remember`."""

    def __init__(self, camera: Camera, limbs: int) -> None:
        self.camera = camera
        shape = camera.size[::-1]
        self._outliner = Outliner(limbs, shape)
        self._owners = np.zeros(shape, np.uint8)
        self._blurred = {blur: np.zeros((*shape, 3), np.uint8) for blur in (COARSE, FINE)}
        self._picture = self._blurred[FINE].copy()
        self._grey = self._last_grey = self._owners.copy()
        self._first: dict[float, Skin] = {}
        self._last: dict[float, Skin] = {}
        self._first_edges = np.full((limbs, len(STATIONS), 2), np.nan)
        self._blocked = False
        self._resemblance = np.zeros(limbs)  # to the first look
        self._showing = np.ones(limbs, bool)  # whether each limb looks as it should

    @property
    def has_begun(self) -> bool:
        return bool(self._first)

    def begin(self, tips: np.ndarray) -> None:
        """Take the present picture and pose as the first."""
        self.learn(tips, anew=True)
        # Samples must stay on the same spots of skin, however the outline's radii are refined.
        self._skin_radii = self._radii
        self._first = {blur: self._skin(blur) for blur in self._blurred}
        self.remember(np.zeros(len(tips), bool))
        self.edges(_FITTING)
        beyond, trust = self._edges
        self._first_edges = np.where(trust > 0.1, self._radii[..., None] + beyond, np.nan)

    def look(self, rgb: np.ndarray, pose: Pose) -> None:
        self._picture = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
        self._grey = cv2.extractChannel(self._picture, 0)
        layout = Layout.of(pose, self.camera)
        margins = (_MARGIN * layout.scales)[..., None]
        low = np.maximum((layout.pixels - margins).min(axis=(0, 1)), 0).astype(int)
        high = np.maximum((layout.pixels + margins).max(axis=(0, 1)), 0).astype(int)
        window = np.s_[low[1] : high[1], low[0] : high[0]]
        if self._picture[window].size:
            for blur, blurred in self._blurred.items():
                blurred[window] = cv2.GaussianBlur(self._picture[window], (0, 0), blur)

    def place(self, pose: Pose, radii: np.ndarray, paint: bool) -> None:
        """Take `pose` as the one to which evidence refers. `paint` renews what hides what."""
        self._pose, self._radii, self._layout = pose, radii, Layout.of(pose, self.camera)
        if paint:
            self._layout.paint(self._owners, radii)

    def flow(self, expected: Pose) -> Planes:
        """Where optical flow takes the stations from the last picture."""
        before = self._last_layout
        starts = before.pixels.reshape(-1, 1, 2).astype(np.float32)
        guesses = Layout.of(expected, self.camera).pixels.reshape(-1, 1, 2).astype(np.float32)
        ends, there = _lucas_kanade(self._last_grey, self._grey, starts, guesses)
        returns, back = _lucas_kanade(self._grey, self._last_grey, ends, ends - guesses + starts)
        trust = (there & back) / (1 + np.square((returns - starts) / 0.5).sum(axis=-1))
        trust = trust.reshape(before.scales.shape) * ~hidden(self._owners, before.pixels)
        trust *= _IS_INNER * self._showing[:, None] / _FLOW_DOUBT**2
        moves = (ends - starts).reshape(before.pixels.shape) / before.scales[..., None]
        return _planes(
            before, before.slopes, moves, np.stack([trust, trust], axis=-1), _FLOW_SOFTNESS
        )

    def edges(self, reach: float) -> Planes:
        """Where the edges within about `reach` of the outline put the stations."""
        layout, steps = self._layout, round(2 * reach / STEP)
        shifts = STEP * np.arange(-steps, steps + 1)
        strengths = self._outliner.edges(self._picture, layout, self._radii, shifts)
        beyond, strength = nearest_edges(strengths, shifts, reach)
        rim = layout.rungs(self._radii[..., None] + (-0.008, 0.008))
        trust = strength**2 * ~hidden(self._owners, rim).any(axis=-1) * _IS_INNER[:, None]
        outward = np.stack([layout.across, -layout.across], axis=1)[:, None] @ layout.slopes
        self._edges = beyond, trust
        # No limb is a true tube around its marks. While it looks as it first did, so do its edges.
        first = np.nan_to_num(self._first_edges - self._radii[..., None])
        beyond = beyond - first * self._resemblance[:, None, None]
        return _planes(layout, outward, beyond, trust * (not self._blocked) / _EDGE_DOUBT**2, reach)

    def thickness(self, radii: np.ndarray, among_others: bool) -> np.ndarray:
        """How well each of `radii` would suit each station: (L, S, K)."""
        axis = np.zeros_like(self._radii)
        strengths = self._outliner.edges(self._picture, self._layout, axis, radii)
        if among_others:
            strengths *= ~hidden(self._owners, self._layout.rungs(axis[..., None] + radii))
        return np.square(strengths).sum(axis=2)

    def pattern(self, blur: float) -> tuple[np.ndarray, np.ndarray]:
        """Each limb's normal equations from its first and its latest look."""
        now = self._skin(blur)
        pull = np.zeros((len(now.weights), TERMS))
        curvature = np.zeros((*pull.shape, TERMS))
        for skins, weight in (self._last, _LAST_LOOK_TRUST), (self._first, _FIRST_LOOK_TRUST):
            own_curvature, own_pull, self._resemblance = match_skin(now, skins[blur])
            trust = weight * self._resemblance**_RESEMBLANCE_POWER
            curvature += trust[:, None, None] * own_curvature
            pull += trust[:, None] * own_pull
        return curvature, pull

    def judge(self) -> Verdict:
        """Decide which limbs show at the final pose."""
        core = self._layout.rungs(self._radii[..., None] * (0.1, 0.5))[:, INNER]
        open_ = ~hidden(self._owners, core)
        likeness = (self._outliner.likeness(self._picture, core) * open_).sum(axis=(1, 2, 3))
        likeness /= np.maximum(open_.sum(axis=(1, 2, 3)), 1)
        self._showing = (likeness > _LEAST_LIKENESS) | (self._resemblance > _CLEAR_RESEMBLANCE)
        # Where something hides most limbs, the few that seem to show are its own blotches.
        in_view = (open_ & self.camera.shows(core)).any(axis=(1, 2, 3))
        self._blocked = self._showing.sum() <= _LEAST_SHOWING * in_view.sum()
        self._showing &= not self._blocked
        beyond, trust = self._edges
        trust = trust * self._showing[:, None, None]
        fitting = trust * (np.abs(beyond) < _FITTING)
        support = np.maximum(np.sqrt(fitting[:, INNER].mean(axis=(1, 2))), self._resemblance**2)
        squares = (fitting * (beyond * self._layout.scales[..., None]) ** 2).sum(axis=(1, 2))
        misses = np.sqrt(squares / (fitting.sum(axis=(1, 2)) + 1e-9))
        return Verdict(
            support * self._showing, misses, (beyond * trust).sum(axis=2), trust.sum(axis=2)
        )

    def remember(self, fresh: np.ndarray) -> None:
        """Keep this look for the next picture, and as the first look of the `fresh` limbs."""
        self._last_grey, self._last_layout = self._grey, self._layout
        for blur, first in self._first.items():
            skin = self._last[blur] = self._skin(blur)
            skin.weights[~self._showing] = 0
            renewed = fresh & self._showing
            first.colours[renewed], first.weights[renewed] = (
                skin.colours[renewed],
                skin.weights[renewed],
            )

    def learn(self, tips: np.ndarray, anew: bool = False) -> None:
        if anew:
            self._outliner = Outliner(len(tips), self._owners.shape)
        if not self._blocked:
            rates = self._showing * (1.0 if anew else _COLOUR_RATE)
            self._outliner.learn_colours(
                self._picture, self._layout, self._owners, self._radii, rates
            )
            self._outliner.learn_room(self._picture, self._layout, self._radii, tips)

    def _skin(self, blur: float) -> Skin:
        picture, radii, eye = self._blurred[blur], self._skin_radii, self.camera.centre
        return sample_skin(picture, self._owners, self._layout, self._pose, radii, eye, blur)


def _planes(
    layout: Layout, slopes: np.ndarray, moves: np.ndarray, weights: np.ndarray, softness: float
) -> Planes:
    normals = slopes / layout.scales[..., None, None]
    return Planes(
        normals, (normals @ layout.stations[..., None])[..., 0] + moves, weights, softness
    )


def _lucas_kanade(
    before: np.ndarray, after: np.ndarray, starts: np.ndarray, guesses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        starts,
        guesses.copy(),
        winSize=_FLOW_WINDOW,
        maxLevel=2,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-6,
    )
    return ends, found
