"""Where the cameras' own tracks of the skeleton are in doubt, following the body instead."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import minimum_filter1d

from limbtrack.cameras.body.fitting import Pins, Ties
from limbtrack.cameras.body.follower import BodyFollower
from limbtrack.cameras.body.reel import Film, Reel
from limbtrack.cameras.camera import Camera
from limbtrack.cameras.clock import frame_time, nearest, resample, runs
from limbtrack.cameras.sights import Paths, Sights
from limbtrack.cameras.skeleton import Link, braces, lengths_of
from limbtrack.cameras.triangulation import tolerances_of
from limbtrack.model import Progress

# Where so many tracks agree within this share of the diagonal, the body stays within so many
# metres of them. Where the last holds for every joint, the body is not needed.
_LEASHES = ((3, 0.004, 0.08), (2, 0.0012, 0.03), (3, 0.0012, 0.006))
_RESCUE_SLACK = 0.03
_PIXELS_A_METRE = 360
_LEAST_SPELL_S = 0.3  # agreement that is over sooner may be chance
_LEAST_SUPPORT = 0.25
_ADULT_LINK = 0.25  # metres. The follower's sizes are an adult's, so smaller skeletons are scaled.
_SUPPORT = 4  # the first column of it in what is found, after a place and a miss


def body_joints(paths: Paths, links: Sequence[Link]) -> list[int]:
    """The linked names that are in view together on the best frame."""
    found = np.isfinite(paths.errors)
    whole = found[:, [link.first for link in links]] & found[:, [link.second for link in links]]
    best = whole[whole.sum(axis=1).argmax()]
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
        natural = np.ones(self._counts.shape, bool)
        stretched = np.abs(lengths - lengths[best]) > 0.05 * lengths[best] + 0.01 * self._unit
        for ends, link, wrong in zip(ties, links, stretched.T, strict=True):
            natural[:, ends] &= ~(wrong[:, None] & link.firm)
        errors = paths.errors[:, joints] / tolerances_of(sights.cameras, 1).mean()
        spell = 2 * round(_LEAST_SPELL_S / 2 / frame_time(sights.times)) + 1
        self._slacks = np.full(errors.shape, np.inf)
        for views, error, slack in _LEASHES:
            holds = natural & (self._counts >= views) & (errors < error)
            self._slacks[minimum_filter1d(holds, spell, axis=0)] = slack
        sure = self._slacks == _LEASHES[-1][2]
        self._anchors = whole & (sure | (self._marks >= 2)).all(axis=1)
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
        times, unit = self._sights.times, self._unit
        direction = 1 if last > first else -1
        reel = Reel(self._films, times[first], times[last])
        cameras = [_working(camera.in_units(unit), start / unit) for camera in self._sights.cameras]
        zooms = np.divide([c.focal for c in self._sights.cameras], [c.focal for c in cameras])
        follower = BodyFollower(cameras, self._ties, start / unit)
        support = np.tile(reel.running[:, 0], (len(start), 1)).astype(float)
        found = np.zeros((len(reel.moments), len(start), _SUPPORT + len(cameras)))
        found[0] = np.column_stack([start, np.zeros(len(start)), support])
        rows = nearest(times, reel.moments)
        with closing(reel.read([camera.size for camera in cameras])) as frames:
            follower.start(next(frames), self._speeds(first, direction) * reel.step / unit)
            for at, pictures in enumerate(frames, 1):
                pins = Pins.none(len(start))
                if abs(times[rows[at]] - reel.moments[at]) < abs(reel.step) / 4:
                    pins = self._pins(rows[at], lost=~_borne_out(found[at - 1]))
                fit = follower.step(pictures, pins)
                # A camera without a new picture stands by what it said of the last.
                support *= reel.running[:, at]
                support[:, list(pictures)] = fit.support[:, list(pictures)]
                misses = np.average(fit.misses * zooms, axis=1, weights=fit.support + 1e-9)
                found[at] = np.column_stack([fit.joints * unit, misses, support])
                self._advance(abs(rows[at] - rows[at - 1]))
        span = times[min(first, last) : max(first, last) + 1]
        return resample(reel.moments[::direction], found[::direction], span)

    def _speeds(self, row: int, direction: int) -> np.ndarray:
        other = row + direction
        seconds = self._sights.times[other] - self._sights.times[row]
        return np.nan_to_num((self._positions[other] - self._positions[row]) / seconds)

    def _pins(self, row: int, lost: np.ndarray) -> Pins:
        slacks = self._slacks[row].copy()
        slacks[lost & (self._counts[row] >= 3) & (slacks > _RESCUE_SLACK)] = _RESCUE_SLACK
        places = np.nan_to_num(self._positions[row]) / self._unit
        pins = replace(Pins.none(len(slacks)), places=places, slacks=slacks)
        for joint in np.flatnonzero(self._marks[row]).tolist():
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
        supported = found[..., _SUPPORT:] > _LEAST_SUPPORT
        rows, joints = np.nonzero(_borne_out(found) & (self._marks[stretch] < 2))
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


def _borne_out(found: np.ndarray) -> np.ndarray:
    return (found[..., _SUPPORT:] > _LEAST_SUPPORT).sum(axis=-1) >= 2


def _blend(found: np.ndarray, other: np.ndarray, share: np.ndarray) -> None:
    """Fade `found` into `other`, but take either whole where the cameras bear out only that one."""
    good, other_good = _borne_out(found), _borne_out(other)
    shares = np.where(good == other_good, share[:, None], other_good)
    found += shares[..., None] * (other - found)


def _working(camera: Camera, joints: np.ndarray) -> Camera:
    """The camera at the size that gives the body just enough pixels."""
    distance = np.linalg.norm(joints.mean(axis=0) - camera.centre)
    zoom = min(_PIXELS_A_METRE * distance / camera.focal, 1.0)
    return camera.scaled(
        (max(round(camera.size[0] * zoom), 16), max(round(camera.size[1] * zoom), 16))
    )
