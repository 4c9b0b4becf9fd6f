"""A tracked or triangulated folder as something to measure, and the definitions that it keeps."""

import hashlib
import pickle
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from limbtrack.cameras.reconstruction import Reconstruction
from limbtrack.errors import InputError, warn
from limbtrack.files import validate
from limbtrack.model import Tracks
from limbtrack.motion.definitions import Definitions
from limbtrack.motion.measurements import Measurements, measure_tracks
from limbtrack.motion.midi import Notes
from limbtrack.project.project import Project

Recording = Project | Reconstruction

DEFINITIONS_KEY = "measures"
PERFORMANCE_KEY = "midi"
NOTE_FIELDS = ("starts", "ends", "pitches", "velocities")

_latest: WeakKeyDictionary[Recording, tuple[object, Measurements]] = WeakKeyDictionary()


def open_recording(source: Recording | Path | str) -> Recording:
    if not isinstance(source, Path | str):
        return source
    folder = Path(source)
    return Reconstruction.open(folder) if Reconstruction.holds(folder) else Project.open(folder)


def filmed_by(recording: Recording) -> Project:
    """The project whose video has the recording's frames and times."""
    if isinstance(recording, Reconstruction):
        return Project.open(recording.sources[0].project)
    return recording


def stored_definitions(recording: Recording) -> Definitions:
    return validate(Definitions, recording.document(DEFINITIONS_KEY) or {}, recording.folder)


def notes_of(performance: dict[str, Any]) -> Notes:
    """A stored performance's notes, on the clock of its MIDI file."""
    starts, ends, pitches, velocities = (np.array(performance[field]) for field in NOTE_FIELDS)
    return Notes(starts, ends, pitches, velocities)


def aligned_notes(performance: dict[str, Any] | None) -> Notes | None:
    """A stored performance's notes, on the video's clock."""
    if performance is None:
        return None
    return notes_of(performance).moved(performance["offset_s"], performance["rate"])


def tracks_and_up(recording: Recording) -> tuple[Tracks, np.ndarray | None]:
    """The tracks as their CSV file has them and, in 3D, which way is up."""
    if isinstance(recording, Reconstruction):
        return recording.tracks(world=True), recording.upright[2]
    return recording.tracks(), None


def measure_recording(
    recording: Recording,
    definitions: Definitions,
    performance: dict[str, Any] | None,
    only: str | None = None,
) -> Measurements:
    tracks, up = tracks_and_up(recording)
    try:
        return measure_tracks(tracks, definitions, aligned_notes(performance), up, only)
    except InputError as error:
        raise InputError(f"{recording.folder}: {error}") from None


def measured(recording: Recording) -> Measurements:
    """The recording measured as it has been defined, with a warning for each remark.

    Several exports in a row measure once, as long as tracks and definitions stay the same.
    """
    definitions = stored_definitions(recording)
    performance = recording.document(PERFORMANCE_KEY) if definitions.midi else None
    digest = hashlib.sha256(pickle.dumps(tracks_and_up(recording))).digest()
    inputs = digest, definitions, performance
    if recording not in _latest or _latest[recording][0] != inputs:
        _latest[recording] = inputs, measure_recording(recording, definitions, performance)
    measurements = _latest[recording][1]
    for remark in measurements.remarks:
        warn(f"{recording.folder}: {remark}")
    return measurements
