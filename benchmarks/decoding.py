"""Opening, seeking and reading long 1080p and 4K files."""

import statistics
import time
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

import av
import numpy as np

from benchmarks import footage
from limbtrack.video.source import open_video

TRACKER_SIZE = (960, 540)


def run(data: Path | None, quick: bool) -> None:
    _stepping(footage.full_hd(60 if quick else 3600), 8 if quick else 30)
    _reading("1080p H.264", footage.full_hd(60), 300 if quick else 1800)
    _reading("4K 10-bit HLG HEVC", footage.ultra_hd(4), 60 if quick else 120)


def _stepping(path: Path, jumps: int) -> None:
    started = time.perf_counter()
    video = open_video(path)
    video.frame(0)
    print(f"{path.name}: first picture after {time.perf_counter() - started:.2f} s")
    places = np.random.default_rng(0).integers(len(video), size=jumps).tolist()
    for label, fetch, numbers in [
        ("preview", video.preview, places),
        ("random seek", video.frame, places),
        ("step forward", video.frame, range(750, 810)),
        ("step backward", video.frame, range(1350, 1290, -1)),
    ]:
        waits = [_cost(lambda: fetch(number, TRACKER_SIZE))[0] * 1e3 for number in numbers]  # noqa: B023
        print(f"  {label}: median {statistics.median(waits):.0f} ms, longest {max(waits):.0f} ms")
    video.close()


def _reading(label: str, path: Path, count: int) -> None:
    video = open_video(path)
    video.preview(0, TRACKER_SIZE)  # compiles the tone mapping
    print(f"{label}, {count} frames at {TRACKER_SIZE[0]}x{TRACKER_SIZE[1]}:")
    ways: dict[str, Callable[[], Iterable]] = {
        "decoding alone": lambda: decoded(path, count),
        "forward": lambda: video.read(range(count), TRACKER_SIZE),
        "backward": lambda: video.read(range(count)[::-1], TRACKER_SIZE),
        "every 4th": lambda: video.read(range(0, count, 4), TRACKER_SIZE),
    }
    for way, frames in ways.items():
        wall, cpu = _cost(lambda: deque(frames(), 0))  # noqa: B023
        print(
            f"  {way}: {count / wall:.0f} frames a second, {1e3 * cpu / count:.2f} ms of CPU each"
        )


def decoded(path: Path, count: int) -> Iterable[av.VideoFrame]:
    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = "AUTO"
        for _, frame in zip(range(count), container.decode(video=0), strict=False):
            yield frame


def _cost(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and of CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu
