"""`tracks3d.csv`: a row for each frame and each part or point in space."""

from pathlib import Path

import numpy as np

from limbtrack.exports.tracks_csv import quoted
from limbtrack.files import whole_file
from limbtrack.model import Tracks

HEADER = "frame,time_s,name,x_m,y_m,z_m,cameras,error_px"
_FRAMES_AT_ONCE = 2000


def write_tracks3d(path: Path, tracks: Tracks, cameras: np.ndarray, errors: np.ndarray) -> None:
    names = [quoted(name) for name in tracks.names]
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write(HEADER + "\n")
        for start in range(0, len(tracks.frames), _FRAMES_AT_ONCE):
            some = np.s_[start : start + _FRAMES_AT_ONCE]
            values = np.dstack([tracks.positions[some], cameras[some], errors[some]]).tolist()
            moments = zip(tracks.frames[some].tolist(), tracks.times[some].tolist(), strict=True)
            for (frame, time), rows in zip(moments, values, strict=True):
                moment = f"{frame},{time:.6f}"
                file.writelines(
                    f"{moment},{name},{x:z.5f},{y:z.5f},{z:z.5f},{int(count)},{error:.2f}\n"
                    if count
                    else f"{moment},{name},,,,0,\n"
                    for name, (x, y, z, count, error) in zip(names, rows, strict=True)
                )
