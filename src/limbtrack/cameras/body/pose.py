"""Where the limbs are. A limb is a tube around a link, with its own radius at each station."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# Places along a limb, from its first joint (0) to its second (1), and a little beyond.
STATIONS = np.linspace(-0.1, 1.1, 9)
INNER = np.s_[1:-1]

_SHARES = np.column_stack([1 - STATIONS, STATIONS])
_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True) + 1e-24)


@dataclass(frozen=True, eq=False)
class Pose:
    joints: np.ndarray  # (N, 3)
    limbs: np.ndarray  # int (L, 2), numbers of joints
    stations: np.ndarray  # (L, S, 3)
    axes: np.ndarray  # (L, 3, 3): two across each limb, which twist with it, and the one along it

    @classmethod
    def untwisted(cls, joints: np.ndarray, limbs: np.ndarray) -> Self:
        spans = joints[limbs[:, 1]] - joints[limbs[:, 0]]
        return cls._of(joints, limbs, np.eye(3)[np.abs(spans).argmin(axis=1)])

    def moved(self, joints: np.ndarray, twists: np.ndarray) -> Self:
        turned = twists[:, None]
        spokes = self.axes[:, 0] * np.cos(turned) + self.axes[:, 1] * np.sin(turned)
        return self._of(joints, self.limbs, spokes)

    def carried(self, moves: np.ndarray) -> np.ndarray:
        """The stations, once the joints have made `moves`."""
        return self.stations + _SHARES @ moves[self.limbs]

    @classmethod
    def _of(cls, joints: np.ndarray, limbs: np.ndarray, spokes: np.ndarray) -> Self:
        ends = joints[limbs]
        along = unit(ends[:, 1] - ends[:, 0])
        side = unit(_cross(along, spokes))
        axes = np.stack([_cross(side, along), side, along], axis=1)
        return cls(joints, limbs, _SHARES @ ends, axes)


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`np.cross`, without its overhead."""
    return a.take(_NEXT, 1) * b.take(_PREVIOUS, 1) - a.take(_PREVIOUS, 1) * b.take(_NEXT, 1)
