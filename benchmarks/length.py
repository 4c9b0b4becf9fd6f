"""Peak memory and time for a short and a long 1080p recording: tracking and every export.

Other lengths, in seconds: python -m benchmarks.length 60 600
Backward tracking starts ten seconds before the end, so give at least 20.
"""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks import footage
from benchmarks.commands import Cost, cost_of
from limbtrack.api.exporting import KINDS
from limbtrack.api.measuring import define_measures
from limbtrack.demo.scene import PARTS
from limbtrack.model import Marks
from limbtrack.project.marks import gather
from limbtrack.project.marks_file import write_marks
from limbtrack.video.source import open_video

LOOP_FRAMES = 300
MEASURES = {
    "scale": {"points": [[100, 900], [1100, 900]], "length_m": 1.0},
    "angles": [{"name": "lean", "segment": ["trunk", "head"]}],
}


def run(data: Path | None, quick: bool) -> None:
    compare(*((20, 40) if quick else (360, 3600)))


def compare(short_s: float, long_s: float) -> None:
    marks = footage.scene().marks(parts=PARTS[:5], points=())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _track(footage.full_hd(10), marks, 0, folder / "warm", "--frames", "0:30")  # compiles
        short, long = (_costs(seconds, marks, folder) for seconds in (short_s, long_s))
    print(f"{'':10}{f'{short_s:g} s':>19}{f'{long_s:g} s':>19}{'time':>8}{'memory':>8}")
    for job, (one, other) in {job: (short[job], long[job]) for job in short}.items():
        both = "".join(f"{cost.wall_s:9.1f} s{cost.peak_mb:5.0f} MB" for cost in (one, other))
        ratios = f"{other.wall_s / one.wall_s:7.1f}x{other.peak_mb / one.peak_mb - 1:+8.0%}"
        print(f"{job:10}{both}{ratios}")


def _costs(seconds: float, marks: Marks, scratch: Path) -> dict[str, Cost]:
    video, project = footage.full_hd(seconds), scratch / "forward"
    with open_video(video) as opened:
        frames = len(opened)
    costs = {
        "forward": _track(video, marks, 0, project),
        "backward": _track(video, marks, frames - LOOP_FRAMES, scratch / "backward"),
    }
    hourly = (project / "project.sqlite").stat().st_size / 1e6 * 3600 * footage.FPS / frames
    rates = ", ".join(f"{way} {frames / cost.wall_s:.0f} fps" for way, cost in costs.items())
    print(f"{frames} frames, five parts: {rates}; {hourly:.0f} MB of project an hour", flush=True)
    define_measures(project, MEASURES)
    costs |= {kind: cost_of("export", project, kind) for kind in KINDS}
    for way in ("forward", "backward"):
        shutil.rmtree(scratch / way)
    return costs


def _track(video: Path, marks: Marks, frame: int, project: Path, *options: str) -> Cost:
    path = project.with_suffix(".json")
    write_marks(gather(replace(mark, frame=frame) for mark in marks.parts), path, footage.FULL_HD)
    return cost_of("track", video, "--marks", path, "-o", project, *options)


if __name__ == "__main__":
    compare(*map(float, sys.argv[1:]))
