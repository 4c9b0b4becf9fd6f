"""The run loop: sweep after sweep until nothing is left, saving about once a second.

A save holds results, fronts and the tracker's state in one transaction, so a run that is killed
and resumed takes the very steps of one that was not.
"""

from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING

from limbtrack.errors import InputError
from limbtrack.model import LOST, FrameResult, Progress, Status
from limbtrack.project.codec import decode_state, encode_state
from limbtrack.project.database import exclusive
from limbtrack.project.exported import set_aside_outdated
from limbtrack.project.running.course import Course
from limbtrack.project.running.handover import hand_over
from limbtrack.project.running.plan import Plan
from limbtrack.project.running.settling import Settler
from limbtrack.project.store import Checkpoint, Row
from limbtrack.trackers.methods import make_tracker
from limbtrack.trackers.protocol import State, Sweep, Tracker
from limbtrack.trackers.settings import Settings

if TYPE_CHECKING:
    from limbtrack.project.project import Project

SAVE_EVERY_S = 1.0
_LISTEN_EVERY_S = 0.2
# A larger state is saved less often, to spare the disk.
_STATE_BYTES_A_SAVE = 5e6
_MOST_PATIENCE = 3


class RunLoop:
    def __init__(
        self, project: "Project", progress: Progress | None, stop: Callable[[], bool] | None
    ) -> None:
        self._project, self._store = project, project.store
        self._progress, self._stop = progress, stop
        self._tracker: tuple[Settings, Tracker] | None = None
        self._revision = 0
        self._stopped = False
        self._patience = 1.0  # multiplies the time between saves
        self._done = self._left = 0
        self._timed_from: tuple[float, int] | None = None  # after any compiling

    def run(self) -> bool:
        """Whether all is tracked."""
        with exclusive(self._project.folder, "tracking"):
            with self._store.writing():
                self._store.set_fact("stop", None)
                self._done = self._store.fact("progress", {}).get("done", 0)
            self._set_aside_exports()  # also now, since the run may be killed
            while sweep := self._next_sweep():
                if self._stopped:
                    break
                self._follow(*sweep)
            self._set_aside_exports()
            if sweep:
                return False
            self._store.shrink()
        if self._progress and self._done:
            self._progress(self._done, self._done)
        return True

    def _set_aside_exports(self) -> None:
        # Whoever is exporting sets them aside when done.
        with suppress(InputError), exclusive(self._project.folder, "exporting", patience_s=0):
            set_aside_outdated(self._project)

    def _next_sweep(self) -> tuple[Tracker, Sweep, Settler] | None:
        project, store = self._project, self._store
        with store.reading():
            self._revision = store.fact("plan_revision")
            marks, settings, times = project.marks(), project.settings(), project.times
            course = Course.through(project.frames(), marks)
            plan = Plan(store, course, times)
            checkpoint = store.checkpoint()
            if checkpoint and checkpoint.version != _version():
                checkpoint = None
            fronts = store.fronts() if checkpoint else plan.fronts
        if not (front := plan.next_front()):
            store.set_fact("progress", None)
            return None
        self._left = plan.frames_left()
        self._report()
        video, tracker = project.video(), self._tracker_for(settings)
        frame, direction = checkpoint[:2] if checkpoint else (front.frame, front.direction)
        if checkpoint:
            state = decode_state(checkpoint.state)
            sweep = Sweep(video, marks, course.beyond(frame, direction), state=state)
        else:
            known = hand_over(
                store,
                course,
                marks,
                frame,
                lambda parts: tracker.outline(video.frame(frame), parts),
            )
            sweep = Sweep(video, marks, course.onward(frame, direction), known)
        return tracker, sweep, Settler(fronts, frame, direction, course, marks, video.size, times)

    def _tracker_for(self, settings: Settings) -> Tracker:
        if not self._tracker or self._tracker[0] != settings:
            self._tracker = settings, make_tracker(settings)
        return self._tracker[1]

    def _follow(self, tracker: Tracker, sweep: Sweep, settler: Settler) -> None:
        stored = self._store.rows(sweep.frames)
        rows: dict[int, Row] = {}
        saved = listened = monotonic()
        with closing(tracker.track(sweep)) as stretches:
            for stretch in stretches:
                for result, old in zip(stretch.results, stored, strict=False):
                    if result.frame in getattr(sweep.video, "damaged", ()):
                        result = _without_guesses(result)
                    if written := settler.step(result, old):
                        rows[result.frame] = old | written
                    self._done, self._left = self._done + 1, max(self._left - 1, 1)
                    if settler.is_over or result.frame == sweep.frames[-1]:
                        self._save(rows, settler, None)
                        return
                self._report()
                now = monotonic()
                self._timed_from = self._timed_from or (now, self._done)
                if now - listened >= _LISTEN_EVERY_S:
                    listened = now
                    if not self._listen():
                        return
                self._stopped |= bool(self._stop and self._stop())
                if self._stopped or now - saved >= SAVE_EVERY_S * self._patience:
                    if not self._save(rows, settler, stretch.state()) or self._stopped:
                        return
                    rows, saved = {}, monotonic()
        raise RuntimeError(f"the tracker stopped at frame {settler.frame}, before its last")

    def _listen(self) -> bool:
        """Whether the plan still stands. Another process may have changed it, or asked to stop."""
        with self._store.reading():
            self._stopped |= self._store.fact("stop", False)
            return self._store.fact("plan_revision") == self._revision

    def _save(self, rows: dict[int, Row], settler: Settler, state: State | None) -> bool:
        store = self._store
        checkpoint = None
        if state is not None:
            checkpoint = Checkpoint(
                settler.frame, settler.direction, _version(), encode_state(state)
            )
            self._patience = min(
                max(len(checkpoint.state) / _STATE_BYTES_A_SAVE, 1), _MOST_PATIENCE
            )
        with store.writing():
            if not self._listen():
                return False  # these rows rest on marks that have changed
            store.set_rows(rows)
            store.set_fronts(settler.fronts())
            store.set_checkpoint(checkpoint)
            total = self._done + self._left
            store.set_fact(
                "progress", {"done": self._done, "total": total, "left": self._time_left()}
            )
        self._stopped |= bool(self._stop and self._stop())
        return True

    def _time_left(self) -> float | None:
        if not self._timed_from or self._done == self._timed_from[1]:
            return None
        since, done = self._timed_from
        return self._left * (monotonic() - since) / (self._done - done)

    def _report(self) -> None:
        if self._progress:
            self._progress(self._done, self._done + self._left)


@cache
def _version() -> str:
    from importlib.metadata import version

    return version("limbtrack")


def _without_guesses(result: FrameResult) -> FrameResult:
    """For a frame whose picture is only a stand-in."""
    sightings = result.sightings.items()
    return FrameResult(
        result.frame, {n: s if s.status == Status.MARKED else LOST for n, s in sightings}
    )
