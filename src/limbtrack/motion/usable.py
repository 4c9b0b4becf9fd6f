"""The part of a recording's tracks that may be measured."""

from dataclasses import replace

import numpy as np

from limbtrack.errors import InputError
from limbtrack.model import Status, Tracks


def usable_tracks(tracks: Tracks, names: tuple[str, ...], include_inferred: bool) -> Tracks:
    """The tracks of `names`, with NaN where not measured, less the rows that repeat a time."""
    if not len(tracks.times) or not names:
        raise InputError("nothing is marked and tracked yet")
    rows = np.r_[True, tracks.times[1:] > np.maximum.accumulate(tracks.times)[:-1] + 1e-5]
    cells = np.ix_(rows, [tracks.names.index(name) for name in names])
    seen = tracks.status[cells] >= (Status.INFERRED if include_inferred else Status.TRACKED)
    return replace(
        tracks,
        names=names,
        frames=tracks.frames[rows],
        times=tracks.times[rows].astype(float),
        status=tracks.status[cells],
        positions=np.where(seen[..., None], tracks.positions[cells].astype(float), np.nan),
        confidence=np.where(seen, tracks.confidence[cells], np.nan),
        area=tracks.area[cells],
        angle=tracks.angle[cells],
    )
