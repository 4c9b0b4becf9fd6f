"""Positions in DeepLabCut's CSV form, which most pose tools read."""

import csv
from pathlib import Path

import numpy as np

from limbtrack.errors import warn
from limbtrack.exports.exchange import format_rows
from limbtrack.exports.recording import stored_definitions
from limbtrack.exports.spreadsheet import text_cell
from limbtrack.files import whole_file
from limbtrack.model import Progress
from limbtrack.motion.timeline import Timeline
from limbtrack.motion.usable import usable_tracks
from limbtrack.project.project import Project


def write(project: Project, progress: Progress | None = None) -> Path:
    """Write `tracks_dlc.csv`: unfiltered pixels, at one rate from the video's start.

    Readers take a row's place for its time, so no row of the even grid is left out.
    """
    tracks = project.tracks()
    tracks = usable_tracks(tracks, tracks.names, stored_definitions(project).include_inferred)
    timeline = Timeline.of(tracks.times)
    times = timeline.even_grid()
    values = timeline.resample(np.dstack([tracks.positions, tracks.confidence]), times)
    values[..., 2] = np.nan_to_num(values[..., 2])
    columns = [np.arange(len(times)), *values.reshape(len(times), -1).T]
    header = [
        ["scorer", *["limbtrack"] * 3 * len(tracks.names)],
        ["bodyparts", *(text_cell(name) for name in tracks.names for _ in range(3))],
        ["coords", *["x", "y", "likelihood"] * len(tracks.names)],
    ]
    path = project.folder / "tracks_dlc.csv"
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(header)
        file.writelines(format_rows(columns, [0] + [3] * (len(columns) - 1), ",", "", progress))
    if np.abs(tracks.times * timeline.rate - tracks.frames).max() > 0.25:
        warn(f"{path}: its rows are not the video's frames; read it at {timeline.rate:.6g} fps")
    return path
