"""The cost of rendering the scene, of the whole demo, and of the five baselines on real footage."""

import tempfile
import time
from pathlib import Path

from benchmarks.commands import cost_of
from limbtrack.demo.scene import Scene
from limbtrack.video.source import open_video

BASELINES = ("mog", "skin", "camshift", "mrfh", "mlp")


def run(data: Path | None, quick: bool) -> None:
    for size in ((640, 360), (1920, 1080)):
        scene, numbers = Scene(size), range(0, 300, 30 if quick else 3)
        scene.frame(0)
        start = time.process_time()
        for number in numbers:
            scene.frame(number)
        spent = 1000 * (time.process_time() - start) / len(numbers)
        print(f"scene at {size[0]}x{size[1]}: {spent:.1f} ms of CPU a frame")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cost_of("demo", "-o", folder / "compiling", "--seconds", 1)
        if not quick:
            wall, cpu, peak = cost_of("demo", "-o", folder / "demo")
            print(f"limbtrack demo: {wall:.1f} s, {cpu:.1f} s of CPU, {peak:.0f} MB")
        if data:
            _baselines(data / "long" / "pianist", folder, quick)


def _baselines(clip: Path, folder: Path, quick: bool) -> None:
    video = next(clip.glob("video.*"))
    with open_video(video) as opened:
        count = 400 if quick else len(opened)
    for method in BASELINES:
        options = "--method", method, "--frames", f"0:{count}", "-o", folder / method
        wall, cpu, peak = cost_of("track", video, "--marks", clip / "marks.json", *options)
        print(
            f"{method} on the pianist: {count / wall:.0f} frames a second, "
            f"{1000 * cpu / count:.1f} ms of CPU a frame, {peak:.0f} MB"
        )
