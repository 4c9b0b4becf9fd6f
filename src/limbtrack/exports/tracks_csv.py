"""`tracks.csv`: a row for each frame and each part or point."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from limbtrack.exports.spreadsheet import text_cell
from limbtrack.files import whole_file
from limbtrack.model import Progress, Status, Tracks
from limbtrack.project.project import Project

HEADER = "frame,time_s,name,status,x_px,y_px,area_px,angle_deg,confidence"
_FRAMES_AT_ONCE = 2000
_STATUS_WORDS = {status.value: status.name.lower() for status in Status}


def write(project: Project, progress: Progress | None = None) -> Path:
    path, frames = project.folder / "tracks.csv", project.frames()
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write(HEADER + "\n")
        for start in range(0, len(frames), _FRAMES_AT_ONCE):
            some = frames[start : start + _FRAMES_AT_ONCE]
            file.writelines(lines(project.tracks(some[0], some[-1])))
            if progress:
                progress(start + len(some), len(frames))
    return path


def lines(tracks: Tracks) -> Iterator[str]:
    names = [quoted(name) for name in tracks.names]
    values = np.dstack([tracks.positions, tracks.area, tracks.angle, tracks.confidence])
    values[tracks.status == Status.LOST] = np.nan
    for frame, time, statuses, rows in zip(
        tracks.frames.tolist(),
        tracks.times.tolist(),
        tracks.status.tolist(),
        values.tolist(),
        strict=True,
    ):
        start = f"{frame},{time:.6f}"
        for name, status, (x, y, area, angle, confidence) in zip(
            names, statuses, rows, strict=True
        ):
            numbers = f"{x:z.2f},{y:z.2f},{area:.1f},{angle:z.2f},{confidence:.3f}"
            yield f"{start},{name},{_STATUS_WORDS[status]},{numbers.replace('nan', '')}\n"


def quoted(name: str) -> str:
    cell = io.StringIO()
    csv.writer(cell).writerow([text_cell(name)])
    return cell.getvalue().removesuffix("\r\n")
