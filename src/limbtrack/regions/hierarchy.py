"""The record of a merging, which can be cut anywhere."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Hierarchy:
    labels: np.ndarray  # int32 ([frames,] rows, columns): the finest regions, from 0
    count: int  # of the finest regions
    merges: np.ndarray  # (merges, 2): the region that stays and the one that joins it, in order
    costs: np.ndarray  # (merges,), on the criterion's own scale; they need not rise
    chosen: int  # how many of the merges the settings ask for

    def groups(self, *, count: int | None = None) -> np.ndarray:
        """For each finest region, its region in a cut, numbered from 0.

        The cut leaves `count` regions. Without one, the settings decide.
        """
        done = self.merges[: self.chosen if count is None else max(self.count - count, 0)]
        roots = np.arange(self.count)
        roots[done[:, 1]] = done[:, 0]
        return (np.cumsum(roots == np.arange(self.count), dtype=np.int32) - 1)[find_roots(roots)]

    def cut(self, *, count: int | None = None) -> np.ndarray:
        """The labels of the cut that `groups` describes."""
        return self.groups(count=count).take(self.labels)


def find_roots(forest: np.ndarray) -> np.ndarray:
    """Follow each entry of `forest` to one that points to itself."""
    while not np.array_equal(forest, further := forest[forest]):
        forest = further
    return forest
