"""Writing tracks.csv, masks, the overlay and COCO."""

import tempfile
import time
from collections import deque
from pathlib import Path

import numpy as np

from limbtrack.api.tracking import track
from limbtrack.exports import coco, masks, overlay, tracks_csv
from limbtrack.model import Status, Tracks


def run(data: Path | None, quick: bool) -> None:
    _rows(10_000 if quick else 100_000)
    if data is not None:
        clip = data / "long" / "pianist"
        with tempfile.TemporaryDirectory() as folder:
            _exports(clip, Path(folder), "200:500" if quick else None)


def _rows(frames: int, names: int = 10) -> None:
    values = np.random.default_rng(0).uniform(0, 1000, (frames, names, 5))
    status = np.full((frames, names), Status.TRACKED, np.uint8)
    parts = tuple(f"part {number}" for number in range(names))
    clock = np.arange(frames)
    confidence, area, angle = values[..., 2:].transpose(2, 0, 1)
    tracks = Tracks(
        parts, parts, clock, clock / 30, values[..., :2], status, confidence, area, angle
    )
    started = time.process_time()
    deque(tracks_csv.lines(tracks), 0)
    print(f"tracks.csv: {frames * names:,} rows in {time.process_time() - started:.1f} s of CPU")


def _exports(clip: Path, folder: Path, frames: str | None) -> None:
    started = time.perf_counter()
    project = track(clip / "video.avi", clip / "marks.json", folder, frames=frames)
    count = len(project.frames())
    print(f"{clip.name}: tracking, {count / (time.perf_counter() - started):.0f} frames a second")
    for export in (masks, overlay, coco):
        wall, cpu = time.perf_counter(), time.process_time()
        path = export.write(project)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(
            f"  {path.name}: {count / wall:.0f} frames a second, {1e3 * cpu / count:.2f} ms of CPU"
        )
