"""What is left to track, and which sweep comes next."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from limbtrack.project.running.course import Course
from limbtrack.project.running.settling import AGREEMENT_S
from limbtrack.project.store import Front, Store


@dataclass(frozen=True)
class Pending:
    """Frames on which a name is still to be tracked. A correction may go on past its stretch."""

    name: str
    first: int
    last: int


class Plan:
    """A view of the store's fronts and of the frames that have no results, at one moment."""

    def __init__(self, store: Store, course: Course, times: np.ndarray) -> None:
        self._store, self._course, self._times = store, course, times
        with store.reading():
            self._missing = self._find_missing()
            self.fronts = store.fronts()
            self.fronts += self._fronts_into_gaps()
            self.ready = [front for front in self.fronts if self._can_run(front)]

    def next_front(self) -> Front | None:
        """The latest correction; else forward from the first mark, then back from the last.

        In that order each sweep takes along the fronts that it meets.
        """
        return min(
            self.ready,
            key=lambda front: (-front.priority, -front.direction, front.frame * front.direction),
            default=None,
        )

    def frames_left(self) -> int:
        """An estimate, since nobody knows how soon a correction will agree."""
        grid = self._course.grid
        forward, backward, checked = np.zeros((3, len(grid)), bool)
        for name, missing in self._missing.items():
            start = bisect_left(grid, min(self._course.marked[name]))
            backward[:start] |= missing[:start]
            forward[start:] |= missing[start:]
        for front in self.ready:
            first, last = self._reach(front)
            checked[bisect_left(grid, first) : bisect_left(grid, last + 1)] = True
        passes = forward.sum() + backward.sum() + (checked & ~forward & ~backward).sum()
        return max(int(passes), bool(self.ready))

    def pending(self) -> list[Pending]:
        grid = self._course.grid
        spans = {
            name: [(grid[start], grid[stop - 1]) for start, stop in _runs(missing)]
            for name, missing in self._missing.items()
        }
        for front in self.ready:
            spans[front.name].append(self._reach(front))
        stretches: list[Pending] = []
        for name, own in spans.items():
            for first, last in sorted(own):
                latest = stretches[-1] if stretches else None
                if latest and latest.name == name and first <= latest.last + grid.step:
                    stretches[-1] = Pending(name, latest.first, max(latest.last, last))
                else:
                    stretches.append(Pending(name, first, last))
        return stretches

    def _reach(self, front: Front) -> tuple[int, int]:
        """The least that a front will cover."""
        end = np.searchsorted(self._times, self._times[front.frame] + front.direction * AGREEMENT_S)
        frames = self._course.frames
        first, last = sorted((front.frame, min(max(int(end), frames[0]), frames[-1])))
        return first, last

    def _find_missing(self) -> dict[str, np.ndarray]:
        grid, ids = self._course.grid, self._store.ids()
        missing = {name: np.ones(len(grid), bool) for name in self._course.marked}
        for records in self._store.records(grid[0], grid[-1]):
            rows, between = np.divmod(records["frame"] - grid.start, grid.step)
            rows, keys = rows[between == 0], records["name"][between == 0]
            for name in missing:
                missing[name][rows[keys == ids[name]]] = False
        return missing

    def _fronts_into_gaps(self) -> list[Front]:
        """From both edges of each gap, such as a removed mark or a wider range leaves."""
        grid = self._course.grid
        queued = {(front.name, front.direction, front.frame) for front in self.fronts}
        fronts = []
        for name, missing in self._missing.items():
            # Marks and fronts divide a gap, since they may lie between the grid's steps.
            posts = self._course.marked[name] | {f.frame for f in self.fronts if f.name == name}
            within = sorted(filter(self._course.spans, posts))
            for start, stop in _runs(missing):
                before = grid[start - 1] if start else -1
                after = grid[stop] if stop < len(grid) else len(self._times)
                inside = within[bisect_left(within, before + 1) : bisect_left(within, after)]
                edges = [before, *inside, after]
                for left, right in pairwise(edges):
                    if bisect_left(grid, left + 1) == bisect_left(grid, right):
                        continue
                    for frame, direction in ((left, 1), (right, -1)):
                        if self._course.spans(frame) and (name, direction, frame) not in queued:
                            stored = self._store.row(frame, masks=False).get(name)
                            origin = stored.origin if stored else frame
                            fronts.append(Front(name, direction, frame, origin))
        return fronts

    def _can_run(self, front: Front) -> bool:
        """A front at or past the course's end waits until the range is widened."""
        return self._course.spans(front.frame) and (
            self._course.goes_on(front.frame, front.direction)
            or front.name not in self._store.row(front.frame, masks=False)
        )


def _runs(flags: np.ndarray) -> list[list[int]]:
    """Start and stop of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
