"""Where the cameras' own tracks of the skeleton are in doubt, following the body instead."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import minimum_filter1d

from limbtrack.cameras.body.fitting import Pins, Ties
from limbtrack.cameras.body.follower import BodyFollower
from limbtrack.cameras.camera import Camera
from limbtrack.cameras.clock import frame_time, nearest, resample, runs
from limbtrack.cameras.sights import Paths, Sights
from limbtrack.cameras.skeleton import Link, braces, lengths_of
from limbtrack.cameras.triangulation import tolerances_of
from limbtrack.model import Progress
from limbtrack.video.protocol import Video

_TIGHT = 0.0012  # of the diagonal: the error of tracks that have not drifted
# How far the body may stray, in metres, from a point on which three or two tracks agree tightly.
_SURE_SLACK, _LIKELY_SLACK = 0.01, 0.03
_PIXELS_A_METRE = 250
_LEAST_SPELL_S = 0.3  # agreement that is over sooner may be chance
_LEAST_SUPPORT = 0.25
_ADULT_LINK = 0.25  # metres. The follower's sizes are an adult's, so smaller skeletons are scaled.
_LONGEST_LAG = 0.75  # steps


@dataclass(frozen=True, eq=False)
class Film:
    video: Video
    times: np.ndarray  # of its frames, on the common clock


def body_joints(paths: Paths, links: Sequence[Link]) -> list[int]:
    """The linked names that are in view together on the best frame."""
    found = paths.used.any(axis=2)
    whole = np.array([found[:, link.first] & found[:, link.second] for link in links], ndmin=2)
    best = whole[:, whole.sum(axis=0).argmax()] if links else []
    usable = [link for link, is_whole in zip(links, best, strict=True) if is_whole]
    return sorted({end for link in usable for end in (link.first, link.second)})


class BodyPasses:
    """Runs the follower from frames on which every joint is certain into the stretches between."""

    def __init__(
        self, sights: Sights, paths: Paths, links: Sequence[Link], joints: Sequence[int]
    ) -> None:
        self._sights, self._paths, self._joints = sights, paths, list(joints)
        links = [link for link in links if {link.first, link.second} <= set(joints)]
        ties = [(joints.index(link.first), joints.index(link.second)) for link in links]
        unseen = braces([sights.names[joint] for joint in joints])
        self._ties = Ties.of(ties, [link.firm for link in links], unseen)
        self._positions = paths.positions[:, joints]
        self._counts = paths.used[:, joints].sum(axis=2)
        self._marks = sights.marked[:, joints].sum(axis=2)
        lengths = lengths_of(self._positions, np.array(ties))
        self._unit = min(float(np.nanmedian(lengths)) / _ADULT_LINK, 1.0)

        whole = (self._counts > 0).all(axis=1)
        best = int((whole * (1 + self._marks.sum(axis=1))).argmax())
        tight = paths.errors[:, joints] < tolerances_of(sights.cameras, _TIGHT).mean()
        stretched = np.abs(lengths - lengths[best]) > 0.05 * lengths[best] + 0.01 * self._unit
        for ends, link, wrong in zip(ties, links, stretched.T, strict=True):
            tight[:, ends] &= ~(wrong[:, None] & link.firm)
        spell = 2 * round(_LEAST_SPELL_S / 2 / frame_time(sights.times)) + 1
        self._likely = minimum_filter1d(tight, spell, axis=0)
        self._sure = minimum_filter1d(tight & (self._counts >= 3), spell, axis=0)
        self._anchors = whole & (self._sure | (self._marks >= 2)).all(axis=1)
        self._anchors[best] = True
        self.stretches = runs(~self._anchors)

    def run(self, films: Sequence[Film], progress: Progress | None = None) -> None:
        """Write what the follower finds into the paths."""
        self._films, self._progress = films, progress
        self._done, self._total = 0, sum(map(len, self.stretches))
        for stretch in self.stretches:
            first, last = max(stretch.start - 1, 0), min(stretch.stop, len(self._anchors) - 1)
            if not self._anchors[first]:
                first, last = last, first
            found = self._follow(first, last, self._positions[first])
            # A mark corrects what came before it too.
            low = min(first, last)
            marked = [at for at in _from_to(first, last)[1:] if self._marks[at].any()]
            for earlier, later in pairwise([first, *marked]):
                start = (
                    self._positions[later] if self._anchors[later] else found[later - low, :, :3]
                )
                if abs(later - earlier) > 1 and np.isfinite(start).all():
                    piece = found[min(earlier, later) - low : max(earlier, later) - low + 1]
                    share = np.linspace(0, 1, len(piece))[:: 1 if later > earlier else -1]
                    _blend(piece, self._follow(later, earlier, start), share)
            self._keep(stretch, found[stretch.start - low : stretch.stop - low])

    def _follow(self, first: int, last: int, start: np.ndarray) -> np.ndarray:
        """For each frame between, rising: each joint's place, miss, and cameras' support."""
        times, direction = self._sights.times, 1 if last > first else -1
        # Steps are the first camera's frames, tracked or not, but no finer than the slowest's.
        own = self._films[0].times
        stride = max(
            round(max(frame_time(film.times) for film in self._films) / frame_time(own)), 1
        )
        ends = nearest(own, times[[first, last]])
        moments = own[[*range(ends[0], ends[1], direction * stride), ends[1]]]
        step = direction * stride * frame_time(own)
        cameras = [
            _working(camera.in_units(self._unit), start / self._unit)
            for camera in self._sights.cameras
        ]
        zooms = np.array(
            [a.focal / b.focal for a, b in zip(self._sights.cameras, cameras, strict=True)]
        )
        found = np.full((len(moments), len(start), 4 + len(cameras)), np.nan)
        found[0] = np.column_stack(
            [start, np.zeros(len(start)), np.ones((len(start), len(cameras)))]
        )
        numbers = [nearest(film.times, moments) for film in self._films]
        lags = (
            np.array([f.times[n] - moments for f, n in zip(self._films, numbers, strict=True)]).T
            / step
        )
        usable = np.abs(lags) <= _LONGEST_LAG
        for camera, own_numbers in enumerate(numbers):
            usable[1:, camera] &= np.diff(own_numbers) != 0
        rows, lost = nearest(times, moments), np.zeros(len(start), bool)
        with ExitStack() as stack:
            readers = [
                stack.enter_context(
                    closing(film.video.read(own_numbers[wanted].tolist(), camera.size))
                )
                for film, own_numbers, wanted, camera in zip(
                    self._films, numbers, usable.T, cameras, strict=True
                )
            ]
            follower = BodyFollower(cameras, self._ties, start / self._unit)
            for at, row in enumerate(rows):
                pictures = {c: (next(readers[c]), lags[at, c]) for c in np.flatnonzero(usable[at])}
                if at == 0:
                    follower.start(pictures, self._speeds(first, direction) * step / self._unit)
                    continue
                exact = abs(times[row] - moments[at]) < abs(step) / 4
                fit = follower.step(
                    pictures, self._pins(row, lost) if exact else Pins.none(len(start))
                )
                lost = (fit.support > _LEAST_SUPPORT).sum(axis=1) < 2
                misses = np.average(fit.misses * zooms, axis=1, weights=fit.support + 1e-9)
                found[at] = np.column_stack([fit.joints * self._unit, misses, fit.support])
                self._advance(abs(row - rows[at - 1]))
        span = times[min(first, last) : max(first, last) + 1]
        return resample(moments[::direction], found[::direction], span)

    def _speeds(self, row: int, direction: int) -> np.ndarray:
        other = row + direction
        seconds = self._sights.times[other] - self._sights.times[row]
        return np.nan_to_num((self._positions[other] - self._positions[row]) / seconds)

    def _pins(self, row: int, lost: np.ndarray) -> Pins:
        slacks = np.where(
            self._likely[row] | (lost & (self._counts[row] >= 3)), _LIKELY_SLACK, np.inf
        )
        slacks[self._sure[row]] = _SURE_SLACK
        places = np.nan_to_num(self._positions[row]) / self._unit
        pins = replace(Pins.none(len(slacks)), places=places, slacks=slacks)
        for joint in np.flatnonzero(self._marks[row]):
            entry = row, self._joints[joint]
            views = zip(
                self._sights.cameras,
                self._sights.pixels[entry],
                self._sights.marked[entry],
                strict=True,
            )
            pins.mark(
                joint, [(c.in_units(self._unit), pixel) for c, pixel, is_mark in views if is_mark]
            )
        return pins

    def _keep(self, stretch: range, found: np.ndarray) -> None:
        """Joints that two cameras bear out replace those of the separate tracks."""
        supported = found[..., 4:] > _LEAST_SUPPORT
        rows, joints = np.nonzero((supported.sum(axis=2) >= 2) & (self._marks[stretch] < 2))
        entries = stretch.start + rows, np.array(self._joints)[joints]
        paths, places = self._paths, found[rows, joints, :3]
        paths.positions[entries], paths.errors[entries] = places, found[rows, joints, 3]
        paths.used[entries] = supported[rows, joints]
        pixel_sizes = [
            np.linalg.norm(places - c.centre, axis=1) / c.focal for c in self._sights.cameras
        ]
        paths.covariances[entries] = np.mean(pixel_sizes, axis=0)[:, None, None] ** 2 * np.eye(3)

    def _advance(self, frames: int) -> None:
        self._done = min(self._done + frames, self._total)
        if self._progress:
            self._progress(self._done, self._total)


def _from_to(first: int, last: int) -> range:
    return range(first, last + 1) if last >= first else range(first, last - 1, -1)


def _blend(found: np.ndarray, other: np.ndarray, share: np.ndarray) -> None:
    """Fade `found` into `other`, but take either whole where the cameras bear out only that one."""
    good, other_good = ((x[..., 4:] > _LEAST_SUPPORT).sum(axis=2) >= 2 for x in (found, other))
    shares = np.where(good == other_good, share[:, None], other_good)
    found += shares[..., None] * (other - found)


def _working(camera: Camera, joints: np.ndarray) -> Camera:
    """The camera at the size that gives the body just enough pixels."""
    distance = np.linalg.norm(joints.mean(axis=0) - camera.centre)
    zoom = min(_PIXELS_A_METRE * distance / camera.focal, 1.0)
    return camera.scaled(
        (max(round(camera.size[0] * zoom), 16), max(round(camera.size[1] * zoom), 16))
    )
