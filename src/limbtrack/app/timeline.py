"""The rows of the page's timeline, and the stretches that the operator should look at."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from limbtrack.app.charts import PIECE_FRAMES, listed
from limbtrack.model import Status
from limbtrack.motion.midi import Notes
from limbtrack.project.marks import is_hidden
from limbtrack.project.project import Project
from limbtrack.trackers.doubt import Doubt, doubtful_stretches

_MOST_NOTES = 4000  # more would only be drawn over each other


def rows(project: Project, start_s: float, end_s: float, bins: int) -> dict[str, Any]:
    times, step = project.times, project.frames().step
    first, last = np.searchsorted(times, [start_s, end_s]).tolist()
    timeline = project.timeline(bins, max(first - step, 0), last)
    return {
        "edges": listed(times.take(timeline.edges, mode="clip")),
        "rows": [
            {
                "name": name,
                "tracked": listed(timeline.tracked[:, column]),
                "lost": listed(timeline.lost[:, column]),
                "confidence": listed(timeline.confidence[:, column], 2),
            }
            for column, name in enumerate(timeline.names)
        ],
    }


def notes_between(notes: Notes | None, start_s: float, end_s: float) -> list[list[float]]:
    """Start, end and pitch."""
    if notes is None:
        return []
    table = np.column_stack([notes.starts, notes.ends, notes.pitches])
    table = table[(notes.ends >= start_s) & (notes.starts <= end_s)]
    return table[:: len(table) // _MOST_NOTES + 1].round(3).tolist()


def doubts(project: Project) -> list[dict[str, Any]]:
    """Each doubtful stretch, with the `frame` on which to look at it, in order of those frames.

    That is its end that lies nearer to a mark: there the tracker came in and went wrong, while at
    the other end the person may not even be in the picture.
    """
    marks = project.marks()
    marked: dict[str, list[int]] = {}
    for mark in marks.parts + marks.points:
        if not is_hidden(mark):
            marked.setdefault(mark.name, []).append(mark.frame)
    entries = []
    for doubt in _open_doubts(project):
        ends = np.array([doubt.first, doubt.last])
        gaps = np.abs(ends[:, None] - marked.get(doubt.name, [0])).min(axis=1)
        entries.append(asdict(doubt) | {"frame": int(ends[gaps.argmin()])})
    return sorted(entries, key=lambda entry: entry["frame"])


def _open_doubts(project: Project) -> list[Doubt]:
    """In order of time, less what is not tracked yet and what the operator has marked hidden."""
    frames, pending, marks = project.frames(), project.pending(), project.marks()
    doubts: list[Doubt] = []
    latest: dict[str, int] = {}  # each name's last place in `doubts`
    for start in range(0, len(frames), PIECE_FRAMES):
        piece = frames[start : start + PIECE_FRAMES]
        tracks = project.tracks(piece[0], piece[-1])
        for name, first, last in ((one.name, one.first, one.last) for one in pending):
            waiting = (first <= tracks.frames) & (tracks.frames <= last), tracks.names.index(name)
            tracks.status[waiting], tracks.confidence[waiting] = Status.TRACKED, 1
        for doubt in doubtful_stretches(tracks, most=PIECE_FRAMES):
            place = latest.get(doubt.name)
            if place is not None and doubt.first - doubts[place].last <= frames.step:
                doubts[place] = replace(doubts[place], last=doubt.last)
            else:
                latest[doubt.name] = len(doubts)
                doubts.append(doubt)
    hidden = [mark for mark in marks.parts + marks.points if is_hidden(mark)]
    return [
        doubt
        for doubt in doubts
        if not any(
            one.name == doubt.name and doubt.first <= one.frame <= doubt.last for one in hidden
        )
    ]
