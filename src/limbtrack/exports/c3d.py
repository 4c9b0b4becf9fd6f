"""Marker positions as a C3D file."""

import warnings
from pathlib import Path

import c3d
import numpy as np

from limbtrack.errors import InputError
from limbtrack.exports.exchange import measured_in_metres, plain_labels, y_up
from limbtrack.exports.recording import Recording
from limbtrack.files import whole_file
from limbtrack.model import Progress

_MOST_MARKERS = 255  # a parameter's dimension is one byte


def write(project: Recording, progress: Progress | None = None) -> Path:
    """Write `tracks.c3d`: filtered millimetres, Y up, at one rate from the video's start."""
    measurements = measured_in_metres(project, "C3D")
    if len(measurements.names) > _MOST_MARKERS:
        raise InputError(f"{project.folder}: C3D holds at most {_MOST_MARKERS} parts and points")
    times = measurements.timeline.even_grid()
    positions = measurements.timeline.resample(y_up(measurements), times)
    points = np.zeros((*positions.shape[:2], 5), np.float32)  # x, y, z, residual, cameras
    points[..., :3] = np.nan_to_num(1000 * positions)
    points[..., 3] = np.where(np.isnan(positions).any(axis=2), -1, 0)

    writer = c3d.Writer(point_rate=measurements.timeline.rate, point_units="mm")
    writer.set_point_labels(plain_labels(measurements.names, "marker"))
    writer.set_screen_axis("+X", "+Y")
    # An array of objects, because NumPy would otherwise try to stack points and analog samples.
    frames = np.empty((len(times), 2), object)
    no_analog = np.zeros((0, 0))
    for row, frame in enumerate(points):
        frames[row, 0], frames[row, 1] = frame, no_analog
    writer.add_frames(frames)
    path = project.folder / "tracks.c3d"
    with whole_file(path) as draft, draft.open("wb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No analog data")
        writer.write(file)
    if progress:
        progress(len(times), len(times))
    return path
