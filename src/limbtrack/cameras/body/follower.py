"""Fitting one body to all cameras, a frame at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from limbtrack.cameras.body.fitting import Fitter, Pins, Ties
from limbtrack.cameras.body.outline import STEP
from limbtrack.cameras.body.pose import INNER, STATIONS, Pose
from limbtrack.cameras.body.watcher import COARSE, FINE, Planes, Watcher
from limbtrack.cameras.camera import Camera

# By camera: its picture, and by how many steps that is later than the moment to fit.
Pictures = Mapping[int, tuple[np.ndarray, float]]

# Each round's reach for edges in metres, if it seeks them anew, and its blur for patterns.
_ROUNDS = ((0.05, COARSE), (0.025, COARSE), (0.015, FINE), (None, FINE))
_INERTIA = 0.8
_RADIUS_RATE = 0.1
_RADII = np.arange(0.01, 0.14, STEP)
_USUAL_RADIUS = 0.05
_TWIST_INERTIA = 0.6
_LEARN_EVERY = 3


@dataclass(frozen=True, eq=False)
class Fit:
    joints: np.ndarray  # (N, 3)
    support: np.ndarray  # (N, C), from 0 to 1: how well each camera bears each joint out
    misses: np.ndarray  # (N, C): pixels RMS between its limbs' outlines and the picture's edges


class BodyFollower:
    def __init__(self, cameras: Sequence[Camera], ties: Ties, joints: np.ndarray) -> None:
        limbs = ties.limbs
        self._fitter, self._pose = Fitter(ties, joints), Pose.untwisted(joints, limbs)
        self._watchers = [Watcher(camera, len(limbs)) for camera in cameras]
        self._speeds, self._twisting = np.zeros_like(joints), np.zeros(len(limbs))
        self._tips = np.zeros((len(limbs), len(STATIONS)), bool)
        self._tips[:, [1, -2]] = (np.bincount(limbs.ravel()) == 1)[limbs]
        self._usual_radii = np.minimum(_USUAL_RADIUS, 0.3 * self._fitter.lengths[: len(limbs)])
        self._radii = self._usual_radii[:, None] / 2 * np.ones(len(STATIONS))
        self._steps = 0

    def start(self, pictures: Pictures, speeds: np.ndarray) -> None:
        """Learn the limbs' thickness and looks, each with the help of the other."""
        self._speeds = speeds
        plausible = np.exp(-0.5 * (np.log(_RADII / self._usual_radii[:, None, None]) / 0.8) ** 2)
        for camera, (picture, _) in pictures.items():
            self._watchers[camera].look(picture, self._pose)
        for attempt in range(3):
            fits = np.zeros((*self._radii.shape, len(_RADII)))
            for watcher in self._place(pictures, self._pose, speeds, paint=True):
                watcher.learn(self._tips, anew=True)
                fits += watcher.thickness(_RADII, among_others=attempt > 0)
            fits = gaussian_filter1d(gaussian_filter1d(fits[:, INNER], 2, axis=2), 1, axis=1)
            radii = _RADII[((fits + 0.01) * plausible).argmax(axis=2)]
            self._set_radii(gaussian_filter1d(radii, 1, axis=1))
        for watcher in self._place(pictures, self._pose, speeds, paint=True):
            watcher.begin(self._tips)

    def step(self, pictures: Pictures, pins: Pins) -> Fit:
        last = self._pose
        expected = last.joints + _INERTIA * self._speeds
        leaps = pins.excess(expected)
        pose = last.moved(expected + leaps, _TWIST_INERTIA * self._twisting)
        for camera, (picture, _) in pictures.items():
            self._watchers[camera].look(picture, pose)
        ready = {c: seen for c, seen in pictures.items() if self._watchers[c].has_begun}
        pose, twisted = self._fit(ready, pose, last.joints + leaps, pins)
        self._pose, self._speeds = pose, pose.joints - last.joints - leaps
        self._twisting = _TWIST_INERTIA * self._twisting + twisted
        self._steps += 1

        support, misses = np.zeros((2, len(pose.joints), len(self._watchers)))
        shifts, trusts = np.zeros((2, *self._radii.shape))
        for camera, watcher in zip(
            pictures, self._place(pictures, pose, self._speeds), strict=True
        ):
            if not watcher.has_begun:  # a camera that started later
                watcher.place(pose, self._radii, paint=True)
                watcher.begin(self._tips)
                continue
            verdict = watcher.judge()
            watcher.remember(pins.marked[pose.limbs].any(axis=1))
            if self._steps % _LEARN_EVERY == 0:
                watcher.learn(self._tips)
            np.maximum.at(support[:, camera], pose.limbs, verdict.support[:, None])
            np.maximum.at(misses[:, camera], pose.limbs, verdict.misses[:, None])
            shifts, trusts = shifts + verdict.shifts, trusts + verdict.trusts
        shifts, trusts = gaussian_filter1d(np.array([shifts, trusts])[:, :, INNER], 0.7, axis=2)
        self._set_radii(self._radii[:, INNER] + _RADIUS_RATE * shifts / (trusts + 0.5))
        return Fit(pose.joints, support, misses)

    def _fit(
        self, pictures: Pictures, pose: Pose, last: np.ndarray, pins: Pins
    ) -> tuple[Pose, np.ndarray]:
        """Optical flow brings the pose near; edges and patterns then settle it, coarse to fine."""
        expected, twisted = pose.joints, np.zeros(len(pose.limbs))
        lags = [lag for _, lag in pictures.values()]
        flows = [
            self._undelayed(
                self._watchers[camera].flow(_later(pose, lag * self._speeds)), lag * self._speeds
            )
            for camera, (_, lag) in pictures.items()
        ]
        pose = pose.moved(self._fitter.fit(expected, expected, twisted, pins, flows)[0])
        for number, (reach, blur) in enumerate(_ROUNDS):
            speeds = pose.joints - last
            watchers = self._place(pictures, pose, speeds, paint=number % 2 == 0)
            if reach:
                edges = [
                    self._undelayed(watcher.edges(reach), lag * speeds)
                    for watcher, lag in zip(watchers, lags, strict=True)
                ]
            patterns = [watcher.pattern(blur) for watcher in watchers]
            joints, twists = self._fitter.fit(
                pose.joints, expected, twisted, pins, flows + edges, patterns
            )
            pose, twisted = pose.moved(joints, twists), twisted + twists
        return pose, twisted

    def _place(
        self, pictures: Pictures, pose: Pose, speeds: np.ndarray, paint: bool = False
    ) -> list[Watcher]:
        for camera, (_, lag) in pictures.items():
            self._watchers[camera].place(_later(pose, lag * speeds), self._radii, paint)
        return [self._watchers[camera] for camera in pictures]

    def _undelayed(self, planes: Planes, moves: np.ndarray) -> Planes:
        """Evidence from a picture that is late by `moves`, as it bears on the moment itself."""
        shifts = (planes.normals @ (self._fitter.blend @ moves)[..., None])[..., 0]
        return replace(planes, offsets=planes.offsets - shifts)

    def _set_radii(self, inner: np.ndarray) -> None:
        self._radii = np.pad(np.clip(inner, _RADII[0], _RADII[-1]), ((0, 0), (1, 1)), mode="edge")


def _later(pose: Pose, moves: np.ndarray) -> Pose:
    return replace(pose, joints=pose.joints + moves) if moves.any() else pose
