"""One camera's evidence of where the limbs are."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from limbtrack.cameras.body.fitting import Planes
from limbtrack.cameras.body.layout import hidden
from limbtrack.cameras.body.outline import STEP, Outliner, nearest_edges
from limbtrack.cameras.body.pose import INNER, STATIONS
from limbtrack.cameras.body.texture import SAMPLES, WEIGHT, match_skin, sample_skin
from limbtrack.cameras.body.view import COARSE, FINE, View

# Neighbouring measurements share their errors, so each is trusted far less than its noise says.
_FLOW_DOUBT, _FLOW_SOFTNESS, _EDGE_DOUBT = 0.03, 0.006, 0.02  # metres
_FIRST, _LAST = 0, 1  # looks
_LOOK_TRUSTS = np.array([0.1, 0.015])
_SKIN_DEPTH = 0.9  # of the radius: samples stay on a limb that is flatter than a tube
_FLOW_WINDOW = (8, 8)
_FLOW_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
_FLOW_RETURN = 0.35  # pixels by which the way back may miss, for half the trust
_COLOUR_RATE = 0.2

_LEAST_LIKENESS = 0.1
_LEAST_SHOWING = 0.4
_CLEAR_RESEMBLANCE = 0.7
_FITTING = 0.02  # metres between an edge and the outline
_IS_INNER = np.isin(STATIONS, STATIONS[INNER])
_RIM = np.array([-0.008, 0.008])  # metres beyond the radius
_CORE = np.array([0.1, 0.5])  # radii
_SIDES = np.array([[1.0], [-1.0]])


@dataclass(frozen=True, eq=False)
class Verdict:
    support: np.ndarray  # (L,), from 0 to 1: how well each limb's edges or its pattern fit
    misses: np.ndarray  # (L,) pixels RMS from its outline to the edges
    shifts: np.ndarray  # (L, S) metres by which edges lie beyond the radius, summed by trust
    trusts: np.ndarray  # (L, S)


@dataclass(eq=False)
class Watcher:
    """What one camera remembers. For each view: ask for evidence, `judge` and `remember`."""

    outliner: Outliner
    # Samples must stay on the same spots of skin, however the outline's radii are refined.
    skin_radii: np.ndarray
    looks: np.ndarray  # samples of skin, by blur: the first look and the last
    first_edges: np.ndarray  # (L, S, 2) metres from the bone; NaN where there was none
    resemblance: np.ndarray  # (L,) to the first look
    showing: np.ndarray  # (L,): whether each limb looks as it should
    blocked: bool
    beyond: np.ndarray  # (L, S, 2): metres from the outline to the latest edges
    edge_trusts: np.ndarray  # (L, S, 2)
    last_grey: np.ndarray
    last_pixels: np.ndarray  # (L, S, 2) in the whole picture; NaN where flow cannot start

    @classmethod
    def begin(cls, view: View, radii: np.ndarray, tips: np.ndarray) -> Self:
        """Take `view` as the first."""
        limbs, unknown = len(radii), np.full((*radii.shape, 2), np.nan)
        watcher = cls(
            Outliner.blank(limbs, view.camera.size),
            radii * _SKIN_DEPTH,
            np.zeros((2, 2, limbs, SAMPLES, WEIGHT + 1), np.float32),
            first_edges=unknown,
            resemblance=np.zeros(limbs),
            showing=np.ones(limbs, bool),
            blocked=False,
            beyond=unknown,
            edge_trusts=unknown,
            last_grey=view.grey,
            last_pixels=unknown,
        )
        watcher.learn(view, radii, tips, rate=1)
        watcher.remember(view, fresh=watcher.showing)
        watcher.edges(view, radii, _FITTING)
        edges = radii[..., None] + watcher.beyond
        watcher.first_edges = np.where(watcher.edge_trusts > 0.1, edges, np.nan)
        return watcher

    def flow(self, view: View) -> Planes:
        """Where optical flow takes the stations from the last picture."""
        layout, followed = view.layout, np.isfinite(self.last_pixels[..., 0])
        moves, trusts = np.zeros((2, *layout.pixels.shape))
        if followed.any():
            before, after = view.window.cut(self.last_grey), view.window.cut(view.grey)
            starts = (self.last_pixels[followed] - view.window.corner).astype(np.float32)
            guesses = layout.pixels[followed].astype(np.float32)
            ends, there = _lucas_kanade(before, after, starts, guesses)
            returns, back = _lucas_kanade(after, before, ends, ends - guesses + starts)
            misses = np.square((returns - starts) / _FLOW_RETURN).sum(axis=1, keepdims=True)
            moves[followed], trusts[followed] = ends - guesses, (there & back) / (1 + misses)
        moves /= layout.scales[..., None]
        return _planes(view, layout.slopes, moves, trusts / _FLOW_DOUBT**2, _FLOW_SOFTNESS)

    def edges(self, view: View, radii: np.ndarray, reach: float) -> Planes:
        """Where the edges within about `reach` of the outline put the stations."""
        layout, steps = view.layout, round(2 * reach / STEP)
        shifts = STEP * np.arange(-steps, steps + 1)
        self.beyond, strengths = nearest_edges(
            self.outliner.edges(view, radii, shifts), shifts, reach
        )
        covered = hidden(view.owners, layout.rungs(radii[..., None] + _RIM))
        self.edge_trusts = strengths**2 * (
            _IS_INNER[:, None] & ~(covered[..., 0] | covered[..., 1])
        )
        outward = layout.across[:, None, None] @ layout.slopes * _SIDES
        # No limb is a true tube around its marks. While it looks as it first did, so do its edges.
        first = (self.first_edges - radii[..., None]) * self.resemblance[:, None, None]
        beyond = self.beyond - np.where(np.isnan(first), 0, first)
        weights = self.edge_trusts * ((not self.blocked) / _EDGE_DOUBT**2)
        return _planes(view, outward, beyond, weights, reach)

    def thickness(self, view: View, radii: np.ndarray, among_others: bool) -> np.ndarray:
        """How well each of `radii` would suit each station: (L, S, K)."""
        axis = np.zeros_like(self.skin_radii)
        strengths = self.outliner.edges(view, axis, radii)
        if among_others:
            strengths *= ~hidden(view.owners, view.layout.rungs(axis[..., None] + radii))
        return np.square(strengths).sum(axis=2)

    def pattern(self, view: View, blur: int) -> np.ndarray:
        """Each limb's normal equations from its first and its latest look."""
        looks = self.looks[blur]
        equations, resemblances = match_skin(view, self.skin_radii, blur, looks, _LOOK_TRUSTS)
        self.resemblance = resemblances[_FIRST]
        return equations

    def judge(self, view: View, radii: np.ndarray) -> Verdict:
        """Decide which limbs show at the final pose."""
        distances = radii[..., None] * _CORE
        core = view.layout.rungs(distances)[:, INNER]
        open_ = ~hidden(view.owners, core)
        likeness = (self.outliner.likeness(view, distances)[:, INNER] * open_).sum(axis=(1, 2, 3))
        likeness /= np.maximum(open_.sum(axis=(1, 2, 3)), 1)
        self.showing = (likeness > _LEAST_LIKENESS) | (self.resemblance > _CLEAR_RESEMBLANCE)
        # Where something hides most limbs, the few that seem to show are its own blotches.
        in_view = (open_ & view.window.holds(core)).any(axis=(1, 2, 3))
        self.blocked = bool(self.showing.sum() <= _LEAST_SHOWING * in_view.sum())
        self.showing &= not self.blocked
        beyond, trust = self.beyond, self.edge_trusts * self.showing[:, None, None]
        fitting = trust * (np.abs(beyond) < _FITTING)
        support = np.maximum(np.sqrt(fitting[:, INNER].mean(axis=(1, 2))), self.resemblance**2)
        squares = (fitting * (beyond * view.layout.scales[..., None]) ** 2).sum(axis=(1, 2))
        misses = np.sqrt(squares / (fitting.sum(axis=(1, 2)) + 1e-9))
        return Verdict(
            support * self.showing, misses, (beyond * trust).sum(axis=2), trust.sum(axis=2)
        )

    def remember(self, view: View, fresh: np.ndarray) -> None:
        """Keep this look for the next picture, and as the first look of the `fresh` limbs."""
        pixels, renewed = view.layout.pixels, fresh & self.showing
        clear = _IS_INNER & self.showing[:, None] & ~hidden(view.owners, pixels)
        self.last_pixels = np.where(clear[..., None], pixels + view.window.corner, np.nan)
        self.last_grey = view.grey
        for blur in COARSE, FINE:
            skin = sample_skin(view, self.skin_radii, blur)
            skin[~self.showing] = 0
            self.looks[blur, _LAST], self.looks[blur, _FIRST, renewed] = skin, skin[renewed]

    def learn(
        self, view: View, radii: np.ndarray, tips: np.ndarray, rate: float = _COLOUR_RATE
    ) -> None:
        if not self.blocked:
            self.outliner.learn_colours(view, radii, self.showing * rate)
            self.outliner.learn_room(view, radii, tips)


def _planes(
    view: View, slopes: np.ndarray, moves: np.ndarray, weights: np.ndarray, softness: float
) -> Planes:
    normals = slopes / view.layout.scales[..., None, None]
    offsets = np.einsum("lspi,lsi->lsp", normals, view.pose.stations) + moves
    return Planes(normals, offsets, weights, softness)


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
        criteria=_FLOW_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-6,
    )
    return ends, found
