"""Fitting one body to all cameras, a frame at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from limbtrack.cameras.body.fitting import Pins, Ties, fit
from limbtrack.cameras.body.outline import STEP
from limbtrack.cameras.body.pose import INNER, STATIONS, Pose
from limbtrack.cameras.body.view import COARSE, FINE, View
from limbtrack.cameras.body.watcher import Watcher
from limbtrack.cameras.camera import Camera

# By camera: its picture, and by how many steps that is later than the moment to fit.
Pictures = Mapping[int, tuple[np.ndarray, float]]

# Each round's reach for edges in metres, if it seeks them anew, and its blur for patterns.
_ROUNDS = ((0.05, COARSE), (0.02, FINE), (None, FINE))
_INERTIA = 0.8
_RADIUS_RATE = 0.02
_RADII = np.arange(0.01, 0.14, STEP)
_USUAL_RADIUS = 0.05
_TWIST_INERTIA = 0.6
_LEARN_EVERY = 6


@dataclass(frozen=True, eq=False)
class Fit:
    joints: np.ndarray  # (N, 3)
    support: np.ndarray  # (N, C), from 0 to 1: how well each camera bears each joint out
    misses: np.ndarray  # (N, C): pixels RMS between its limbs' outlines and the picture's edges


@dataclass(eq=False)
class BodyFollower:
    """Only arrays and numbers, so that it can be packed and go on after an interruption."""

    ties: Ties
    pose: Pose
    speeds: np.ndarray  # (N, 3) metres a step
    twisting: np.ndarray  # (L,) radians a step
    radii: np.ndarray  # (L, S)
    tips: np.ndarray  # bool (L, S): the stations at the body's loose ends
    watchers: dict[str, Watcher]  # by number, of the cameras that have begun
    steps: int = 0

    @classmethod
    def start(
        cls,
        cameras: Sequence[Camera],
        pictures: Pictures,
        ties: Ties,
        joints: np.ndarray,
        speeds: np.ndarray,
    ) -> Self:
        """Learn the limbs' thickness and looks, each with the help of the other."""
        limbs, pose = ties.limbs, Pose.untwisted(joints, ties.limbs)
        tips = np.zeros((len(limbs), len(STATIONS)), bool)
        tips[:, [1, -2]] = (np.bincount(limbs.ravel()) == 1)[limbs]
        usual = np.minimum(_USUAL_RADIUS, 0.3 * ties.lengths[: len(limbs), None])
        plausible = np.exp(-0.5 * (np.log(_RADII / usual[..., None]) / 0.8) ** 2)
        radii = usual / 2 * np.ones(len(STATIONS))
        follower = cls(ties, pose, speeds, np.zeros(len(limbs)), radii, tips, {})
        views = follower._views(cameras, pictures, pose)
        for attempt in range(3):
            fits = np.zeros((*radii.shape, len(_RADII)))
            for view in views.values():
                fits += follower._begin(view).thickness(view, _RADII, among_others=attempt > 0)
            fits = gaussian_filter1d(gaussian_filter1d(fits[:, INNER], 2, axis=2), 1, axis=1)
            best = _RADII[((fits + 0.01) * plausible).argmax(axis=2)]
            follower._set_radii(gaussian_filter1d(best, 1, axis=1))
        follower.watchers = {key: follower._begin(view) for key, view in views.items()}
        return follower

    def step(self, cameras: Sequence[Camera], pictures: Pictures, pins: Pins) -> Fit:
        last = self.pose
        expected = last.joints + _INERTIA * self.speeds
        leaps = pins.excess(expected)
        pose = last.moved(expected + leaps, _TWIST_INERTIA * self.twisting)
        views = self._views(cameras, pictures, pose)
        ready = [(self.watchers[key], view) for key, view in views.items() if key in self.watchers]
        pose, twisted = self._fit(ready, pose, last.joints + leaps, pins)
        self.pose, self.speeds = pose, pose.joints - last.joints - leaps
        self.twisting = _TWIST_INERTIA * self.twisting + twisted
        self.steps += 1

        support, misses = np.zeros((2, len(pose.joints), len(cameras)))
        shifts, trusts = np.zeros((2, *self.radii.shape))
        for key, view in views.items():
            view.place(pose, self.speeds)
            if not (watcher := self.watchers.get(key)):  # a camera that started later
                self.watchers[key] = self._begin(view)
                continue
            verdict = watcher.judge(view, self.radii)
            watcher.remember(view, fresh=pins.marked[pose.limbs].any(axis=1))
            if self.steps % _LEARN_EVERY == 0:
                watcher.learn(view, self.radii, self.tips)
            np.maximum.at(support[:, int(key)], pose.limbs, verdict.support[:, None])
            np.maximum.at(misses[:, int(key)], pose.limbs, verdict.misses[:, None])
            shifts, trusts = shifts + verdict.shifts, trusts + verdict.trusts
        shifts, trusts = gaussian_filter1d(np.array([shifts, trusts])[:, :, INNER], 0.7, axis=2)
        self._set_radii(self.radii[:, INNER] + _RADIUS_RATE * shifts / (trusts + 0.5))
        return Fit(pose.joints, support, misses)

    def _fit(
        self, ready: Sequence[tuple[Watcher, View]], pose: Pose, last: np.ndarray, pins: Pins
    ) -> tuple[Pose, np.ndarray]:
        """Optical flow brings the pose near; edges and patterns then settle it, coarse to fine."""
        expected, twisted = pose.joints, np.zeros(len(pose.limbs))
        flows = [watcher.flow(view) for watcher, view in ready]
        pose = pose.moved(*fit(self.ties, expected, expected, twisted, pins, flows))
        for number, (reach, blur) in enumerate(_ROUNDS):
            for _, view in ready:
                view.place(pose, pose.joints - last)
                if number == 0:
                    view.paint(self.radii)
            if reach:
                edges = [watcher.edges(view, self.radii, reach) for watcher, view in ready]
            patterns = [watcher.pattern(view, blur) for watcher, view in ready]
            joints, twists = fit(
                self.ties, pose.joints, expected, twisted, pins, flows + edges, patterns
            )
            pose, twisted = pose.moved(joints, twists), twisted + twists
        return pose, twisted

    def _views(self, cameras: Sequence[Camera], pictures: Pictures, pose: Pose) -> dict[str, View]:
        """A camera's first view is of its whole picture, to learn the room."""
        return {
            str(n): View(cameras[n], rgb, lag, pose, self.speeds, whole=str(n) not in self.watchers)
            for n, (rgb, lag) in pictures.items()
        }

    def _begin(self, view: View) -> Watcher:
        view.paint(self.radii)
        return Watcher.begin(view, self.radii, self.tips)

    def _set_radii(self, inner: np.ndarray) -> None:
        inner = np.clip(inner, _RADII[0], _RADII[-1])
        self.radii = np.column_stack([inner[:, 0], inner, inner[:, -1]])
