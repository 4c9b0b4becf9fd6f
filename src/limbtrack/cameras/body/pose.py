"""Where the limbs are. A limb is a tube around a link, with its own radius at each station."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

# Places along a limb, from its first joint (0) to its second (1), and a little beyond.
STATIONS = np.linspace(-0.1, 1.1, 9)
INNER = np.s_[1:-1]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True) + 1e-24)


@dataclass(frozen=True, eq=False)
class Pose:
    joints: np.ndarray  # (N, 3)
    limbs: np.ndarray  # int (L, 2), numbers of joints
    spokes: np.ndarray  # (L, 3): a direction across each limb, which turns as the limb twists

    @classmethod
    def untwisted(cls, joints: np.ndarray, limbs: np.ndarray) -> Self:
        spans = joints[limbs[:, 1]] - joints[limbs[:, 0]]
        least = np.eye(3)[np.abs(spans).argmin(axis=1)]
        return cls(joints, limbs, unit(np.cross(spans, least)))

    @cached_property
    def spans(self) -> np.ndarray:
        return self.joints[self.limbs[:, 1]] - self.joints[self.limbs[:, 0]]

    @cached_property
    def stations(self) -> np.ndarray:
        """(L, S, 3)"""
        return self.joints[self.limbs[:, 0], None] + self.spans[:, None] * STATIONS[:, None]

    @cached_property
    def axes(self) -> np.ndarray:
        """(L, 3, 3): two directions across each limb, and the one along it."""
        along = unit(self.spans)
        side = unit(np.cross(along, self.spokes))
        return np.stack([np.cross(side, along), side, along], axis=1)

    def moved(self, joints: np.ndarray, twists: np.ndarray | None = None) -> Self:
        axes = replace(self, joints=joints).axes
        twists = np.zeros(len(axes)) if twists is None else twists
        spokes = axes[:, 0] * np.cos(twists)[:, None] + axes[:, 1] * np.sin(twists)[:, None]
        return replace(self, joints=joints, spokes=spokes)
