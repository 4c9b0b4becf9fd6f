"""One least-squares step for the whole body, from all kinds of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from limbtrack.cameras.body.pose import STATIONS, unit
from limbtrack.cameras.body.watcher import Planes
from limbtrack.cameras.camera import Camera

# How far each thing may give, in metres, and a limb's twist in radians.
_FIRM_GIVE, _LOOSE_GIVE = 0.004, 0.02
_PREDICTION_GIVE, _TWIST_GIVE = 0.04, 0.15
_PIN_GIVE = 0.0002


@dataclass(frozen=True, eq=False)
class Ties:
    """What keeps the joints at their distances: first the limbs, and then unseen braces."""

    ends: np.ndarray  # int (M, 2)
    gives: np.ndarray  # (M,) metres
    limbs: np.ndarray  # int (L, 2)

    @classmethod
    def of(
        cls,
        limbs: Sequence[tuple[int, int]],
        firm: Sequence[bool],
        braces: Sequence[tuple[int, int, float]],
    ) -> Self:
        ends = np.array([*limbs, *(brace[:2] for brace in braces)])
        gives = [*np.where(firm, _FIRM_GIVE, _LOOSE_GIVE), *(brace[2] for brace in braces)]
        return cls(ends, np.array(gives), np.array(limbs))


@dataclass(frozen=True, eq=False)
class Pins:
    """What is known from elsewhere: each joint lies within its slack of a place, or of a ray."""

    places: np.ndarray  # (N, 3)
    slacks: np.ndarray  # (N,) metres; infinite where nothing is known
    fixed: np.ndarray  # (N, 3, 3): projects on the directions in which the place is known
    marked: np.ndarray  # bool (N,)

    @classmethod
    def none(cls, joints: int) -> Self:
        fixed = np.tile(np.eye(3), (joints, 1, 1))
        return cls(np.zeros((joints, 3)), np.full(joints, np.inf), fixed, np.zeros(joints, bool))

    def mark(self, joint: int, views: Sequence[tuple[Camera, np.ndarray]]) -> None:
        """Put a joint where the operator's marks cross, or on the ray of a single one."""
        sums, pulls = np.zeros((3, 3)), np.zeros(3)
        for camera, pixel in views:
            ray = np.nan_to_num(unit(np.r_[camera.rays(pixel.astype(float)), 1] @ camera.axes))
            across = np.eye(3) * ray.any() - np.outer(ray, ray)
            sums, pulls = sums + across, pulls + across @ camera.centre
        inverse = np.linalg.pinv(sums, rcond=1e-2)
        self.places[joint], self.fixed[joint] = inverse @ pulls, inverse @ sums
        self.slacks[joint], self.marked[joint] = 0, True

    def excess(self, joints: np.ndarray) -> np.ndarray:
        """The shortest moves that bring `joints` within their slacks."""
        misses = (self.fixed @ (self.places - joints)[..., None])[..., 0]
        distances = np.maximum(np.linalg.norm(misses, axis=1), 1e-12)
        return misses * np.maximum(1 - self.slacks / distances, 0)[:, None]


class Fitter:
    """The terms are three for each joint, and then each limb's twist."""

    def __init__(self, ties: Ties, joints: np.ndarray) -> None:
        limbs = len(ties.limbs)
        ends = np.eye(len(joints))[ties.ends]
        self._gives, self._differences = ties.gives, ends[:, 1] - ends[:, 0]
        self.lengths = np.linalg.norm(self._differences @ joints, axis=1)
        # From joints to stations: (L, S, N).
        self.blend = ends[:limbs, :1] + self._differences[:limbs, None] * STATIONS[:, None]
        places = (3 * ties.limbs[:, :, None] + np.arange(3)).reshape(-1, 6)
        self._limb_terms = np.column_stack([places, joints.size + np.arange(limbs)])

    def fit(
        self,
        start: np.ndarray,
        expected: np.ndarray,
        twisted: np.ndarray,
        pins: Pins,
        planes: Sequence[Planes],
        patterns: Sequence[tuple[np.ndarray, np.ndarray]] = (),
    ) -> tuple[np.ndarray, np.ndarray]:
        """The joints, and the limbs' further twists. `patterns` are linearised at `start`."""
        places = start.size
        stiffness = np.repeat([_PREDICTION_GIVE**-2, _TWIST_GIVE**-2], [places, len(twisted)])
        fixed, pull = np.diag(stiffness), stiffness * np.r_[(expected - start).ravel(), -twisted]
        for curvatures, pulls in patterns:
            np.add.at(fixed, (self._limb_terms[:, :, None], self._limb_terms[:, None]), curvatures)
            np.add.at(pull, self._limb_terms, pulls)
        rows, offsets, weights, softness = self._rows(planes, places)
        change, joints = np.zeros(len(pull)), start
        own_terms = np.arange(places).reshape(-1, 3)
        for widening in (2, 1, 1):
            curvature, slope = fixed.copy(), pull - fixed @ change
            misses = offsets - rows @ joints.ravel()
            robust = weights / (1 + (misses / (widening * softness)) ** 2)
            spans = self._differences @ joints
            stretching = self._differences[:, :, None] * unit(spans)[:, None]
            stretching = stretching.reshape(-1, places) / self._gives[:, None]
            strains = (self.lengths - np.linalg.norm(spans, axis=1)) / self._gives
            curvature[:places, :places] += (rows.T * robust) @ rows + stretching.T @ stretching
            slope[:places] += rows.T @ (robust * misses) + stretching.T @ strains
            excess = pins.excess(joints)
            holds = pins.fixed * (pins.marked | excess.any(axis=1))[:, None, None]
            curvature[own_terms[:, :, None], own_terms[:, None]] += holds / _PIN_GIVE**2
            slope[:places] += excess.ravel() / _PIN_GIVE**2
            change += np.linalg.solve(curvature, slope)
            joints = start + change[:places].reshape(-1, 3)
        return joints, change[places:]

    def _rows(self, planes: Sequence[Planes], places: int) -> list[np.ndarray]:
        """The planes' equations over the joints' terms, with their weights and softness."""
        columns: list[list[np.ndarray]] = [
            [np.zeros((0, places))],
            [np.zeros(0)],
            [np.zeros(0)],
            [np.zeros(0)],
        ]
        for own in planes:
            used = np.nonzero(own.weights)
            rows = (self.blend[used[:2]][:, :, None] * own.normals[used][:, None]).reshape(
                -1, places
            )
            values = rows, own.offsets[used], own.weights[used], np.full(len(rows), own.softness)
            for column, value in zip(columns, values, strict=True):
                column.append(value)
        return [np.concatenate(column) for column in columns]
