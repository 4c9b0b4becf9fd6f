"""The near knee of a person who walks through `unlabelled/outdoor.mp4`, from four clicks.

`walking.csv` is model-labelled: MediaPipe Pose's landmarks on a crop around her, on every third
frame. It is another estimate, not the truth.
"""

from pathlib import Path

import numpy as np

import limbtrack
from limbtrack.model import Marks, PointMark, Status

_NAMES = "shoulder", "hip", "knee", "ankle"
_BEFORE_SHE_COMES, _AFTER_SHE_LEAVES = 28, 206  # frames


def run(data: Path | None, quick: bool) -> None:
    if not data:
        return
    table = np.loadtxt(Path(__file__).with_suffix(".csv"), delimiter=",", skiprows=1)
    frames, labels = table[:, 0].astype(int), table[:, 1:].reshape(len(table), -1, 2)
    print("| Marked on frame | Knee angle given | Median difference | 90% within | Ghosts |")
    for row in range(1, len(table), 40 if quick else 7):
        points = (
            PointMark(name, int(frames[row]), tuple(at))
            for name, at in zip(_NAMES, labels[row].tolist(), strict=True)
        )
        video = data / "unlabelled" / "outdoor.mp4"
        tracks = limbtrack.track(video, Marks(points=tuple(points))).tracks()
        columns = [tracks.names.index(name) for name in _NAMES]
        given = (tracks.status[:, columns[1:]] >= Status.TRACKED).all(axis=1)
        misses = np.abs(_flexion(tracks.positions[frames][:, columns]) - _flexion(labels))
        median, most = np.percentile(misses[given[frames]], (50, 90))
        ghosts = given[:_BEFORE_SHE_COMES].sum() + given[_AFTER_SHE_LEAVES:].sum()
        share = given[frames].mean()
        print(f"| {frames[row]} | {share:.0%} | {median:.1f}° | {most:.1f}° | {ghosts} |")


def _flexion(places: np.ndarray) -> np.ndarray:
    _, hip, knee, ankle = (places[..., 0] + 1j * places[..., 1]).T
    return np.angle((ankle - knee) / (knee - hip), deg=True)
