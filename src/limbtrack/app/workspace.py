"""What the server holds for an open project. All that matters is in the project's own file."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np

from limbtrack.app import worker
from limbtrack.app.areas import Areas
from limbtrack.app.charts import Charts, list_measures
from limbtrack.app.folders import Folders
from limbtrack.app.history import History
from limbtrack.app.jobs import Job
from limbtrack.app.marking import clicks_use_model
from limbtrack.app.notices import Notices, for_page
from limbtrack.app.pictures import Pictures
from limbtrack.app.priority import Priority
from limbtrack.app.roster import Roster
from limbtrack.errors import InputError
from limbtrack.exports.recording import Recording, stored_definitions
from limbtrack.exports.view import stored_view
from limbtrack.project.project import Project
from limbtrack.video.base import OpenVideo
from limbtrack.video.sound import has_sound


class Desk(ABC):
    """What one video's project and a triangulated folder share: measuring and exporting."""

    def __init__(self, recording: Recording, notices: Notices) -> None:
        self.recording, self.notices = recording, notices
        self.name = recording.folder.resolve().name.removesuffix(".limbtrack")
        self.priority = Priority()
        self.charts = Charts(recording, self._revision, self.priority)
        self.lock = threading.RLock()  # one change at a time, whichever tab sends it
        self.exporting: Job | None = None

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """What does not change while the page is open."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """What may change. The page asks for it every second, and gets it after each edit."""

    @abstractmethod
    def times(self) -> np.ndarray: ...

    @abstractmethod
    def video(self) -> OpenVideo:
        """The video whose sound is played."""

    @abstractmethod
    def check_reach(self) -> None:
        """Refuse a video outside the chosen folders: a project that was sent may name any file."""

    @abstractmethod
    def _revision(self) -> Hashable:
        """Changes when the tracks do."""

    @contextmanager
    def editing(self, label: str, *documents: str) -> Iterator[None]:
        with self.lock:
            yield

    def export(self, kind: str) -> None:
        self.check_reach()
        with self.lock:
            if self.exporting and self.exporting.running:
                raise InputError("Another export is being made. Wait for it, or cancel it.")
            self.exporting = Job(self.recording.folder, kind, self.notices.add)

    def rest(self) -> None:
        """Let go of what is only kept for speed."""
        self.charts.forget()

    def close(self) -> None:
        if self.exporting:
            self.exporting.stop()

    def _shared_state(self, names: list[dict[str, Any]], dimensions: int) -> dict[str, Any]:
        definitions, job = stored_definitions(self.recording), self.exporting
        parts = [one["name"] for one in names if one["kind"] == "part"]
        marked = {one["name"] for one in names if one["marked"]}
        every = [one["name"] for one in names]
        return {
            "names": names,
            "definitions": definitions.model_dump(mode="json"),
            "measures": list_measures(definitions, every, parts, marked, dimensions),
            "notices": self.notices.latest,
            "exporting": {
                "kind": job.task,
                "running": job.running,
                "finished": bool(job.path),
                "done": job.done,
                "total": job.total,
                "error": job.error,
            }
            if job
            else {},
        }


class Workspace(Desk):
    def __init__(self, project: Project, folders: Folders, notices: Notices) -> None:
        super().__init__(project, notices)
        self.project, self._folders = project, folders
        self.history, self.roster = History(project), Roster(project)
        self.areas = Areas(project, self.video)
        self.pictures = Pictures(project, self.video, self.areas)
        self._video: OpenVideo | None = None
        self._tracking: Job | None = None
        self._paused = False
        self._is_pending = lru_cache(maxsize=1)(lambda _revision: bool(project.pending()))

    def video(self) -> OpenVideo:
        if self._video is None:
            self.check_reach()
            self._video = cast(OpenVideo, self.project.video())
        return self._video

    def relocate(self, video: Path) -> None:
        self.project.set_video(self._folders.check(video))
        self._video = None

    def times(self) -> np.ndarray:
        return self.project.times

    def describe(self) -> dict[str, Any]:
        path = self.project.video_path
        description = {"name": self.name, "video_name": path.name if path else "the video"}
        try:
            return description | {"size": self.project.size, "has_sound": has_sound(self.video())}
        except InputError as error:
            return description | {"problem": for_page(error)}

    def state(self, just_marked: bool = False) -> dict[str, Any]:
        """A new mark always leaves work, so an outline need not wait for the search for any."""
        project = self.project
        with project.store.reading():
            activity, frames = project.activity(), project.frames()
            job = self._tracking
            # A job that is stopping still holds the project; so does tracking from a terminal.
            running = job.running if job and job.is_alive else activity.running
            pending = running or just_marked or self._is_pending(self._revision())
            is_live = job and job.running and job.total
            return self._shared_state(self.roster.entries(), 2) | {
                **self.history.labels,
                "marks_revision": activity.marks_revision,
                "results_revision": activity.results_revision,
                "has_results": any(map(len, project.store.records(frames[0], frames[-1]))),
                "range": [frames.start, frames.stop - 1, frames.step],
                "view": stored_view(project).model_dump(),
                "clicks_use_model": clicks_use_model(project),
                "tracking": {
                    "running": running,
                    "paused": self._paused and pending and not running,
                    "pending": pending,
                    "done": job.done if job and is_live else activity.done,
                    "total": job.total if job and is_live else activity.total,
                    "seconds_left": activity.seconds_left,
                    "error": job.error if job else None,
                },
            }

    @contextmanager
    def editing(self, label: str, *documents: str) -> Iterator[None]:
        with self.lock, self.history.step(label, *documents):
            yield

    def start_tracking(self) -> None:
        with self.lock:
            if self._tracking and self._tracking.running:
                return
            if not self.project.marks().frames:
                raise InputError("Mark something first: click on a body part in the picture.")
            self.video()
            if self._tracking:
                self._tracking.wait()
            self._tracking = Job(self.project.folder, worker.TRACK, self.notices.add)
            self._paused = False

    def stop_tracking(self, pause: bool) -> None:
        """Either way, what is tracked is kept, and the next start carries on from it."""
        with self.lock:
            self._paused = pause
            if self._tracking and self._tracking.is_alive:
                self._tracking.stop()
            elif self.project.activity().running:
                self.project.request_stop()

    def rest(self) -> None:
        super().rest()
        if self._video is not None:
            self._video.close()
            self._video.sharing = 1

    def close(self) -> None:
        super().close()
        if self._tracking:
            self._tracking.stop()

    def check_reach(self) -> None:
        if (path := self.project.video_path) and path.exists():
            self._folders.check(path)

    def _revision(self) -> Hashable:
        activity = self.project.activity()
        return activity.marks_revision, activity.results_revision
