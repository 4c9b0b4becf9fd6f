"""How quickly the page answers, timed inside Chromium, and how much memory its server takes.

The video is 1080p H.264 with ten seconds between key frames, and its project holds results for
three parts and seven landmarks on every frame. One length, in seconds:
python -m benchmarks.page 3600
"""

import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from benchmarks import footage
from limbtrack.api.measuring import define_measures
from limbtrack.demo.scene import PARTS
from limbtrack.model import Mask, Sighting, Status
from limbtrack.project.project import Project
from limbtrack.project.store import Stored
from limbtrack.trackers.sightings import sight
from tests.app.browsing import LAPTOP, Operator, chromium, find_chromium, served

SAMPLES = 15
_LOOP = 300
# Notes the time of the last input, and of each picture that is painted after it.
_STOPWATCH = """() => {
  const sheet = document.querySelector(".sheet");
  const start = (event) => Object.assign(window, { began: event.timeStamp, painted: [] });
  addEventListener("keydown", start, true);
  addEventListener("pointerdown", start, true);
  const note = () => window.painted?.push([+sheet.dataset.frame, performance.now() - began]);
  new MutationObserver(note).observe(sheet, { attributeFilter: ["data-frame"] });
}"""


def run(data: Path | None, quick: bool) -> None:
    if not find_chromium():
        print("page: skipped, because there is no chromium on PATH")
        return
    short, long = (measure(seconds) for seconds in ((10, 60) if quick else (360, 3600)))
    print(f"the longer video takes {long / short - 1:+.0%} memory")


def measure(seconds: float) -> float:
    """Print the figures for one length, and return the server's peak memory."""
    video = footage.full_hd(seconds)
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        folder = Path(scratch)
        (folder / video.name).symlink_to(video)
        page = browser.new_page(viewport=LAPTOP)
        page.set_default_timeout(120_000)
        operator = Operator(page, footage.FULL_HD)

        started = time.perf_counter()
        with served(folder, video.name) as server:
            page.goto(server.url)
            operator.sees(0)
            first_s = time.perf_counter() - started
            page.goto("about:blank")

        project = _filled(Project.open(folder / f"{video.stem}.limbtrack"))
        with served(folder, project.folder) as server:
            page.goto(server.url)
            operator.sees(0)
            page.wait_for_load_state("networkidle")
            page.evaluate(_STOPWATCH)
            times = _timings(operator, len(project.times))
            operator.tab("Measure")
            page.get_by_text("Mostly").first.wait_for()
            peak = _peak_mb(server.pid)
    print(f"{seconds:g} s of 1080p: first picture {first_s:.2f} s after the command is given")
    for label, values in times.items():
        print(f"  {label}: median {median(values):.0f} ms, longest {max(values):.0f} ms")
    print(f"  the server's peak memory: {peak:.0f} MB", flush=True)
    return peak


def _timings(operator: Operator, frames: int) -> dict[str, list[float]]:
    page, scene, chance = operator.page, footage.scene(), random.Random(0)
    times: dict[str, list[float]] = {}

    def note(label: str, frame: int) -> None:
        found = page.wait_for_function("n => painted.find(([frame]) => frame === n)", arg=frame)
        times.setdefault(label, []).append(found.json_value()[1])

    operator.click(*scene.joints(0)["ear"])  # the first click also loads the kernels
    for sample in range(SAMPLES):
        # Evenly spread over the ten seconds after a key frame, as random frames would be.
        frame = _LOOP * chance.randrange(frames // _LOOP) + (7 * sample % SAMPLES) * 20 + 10
        page.mouse.move(0, 0)
        operator.go_to(frame)
        note("a random seek", frame)
        times.setdefault("something shown", []).append(page.evaluate("painted[0][1]"))
        for key, label, offset in (
            *(("ArrowLeft", "a step back", -n) for n in (1, 2)),
            *(("ArrowRight", "a step on", n) for n in (-1, 0, 1, 2, 3)),
        ):
            page.keyboard.press(key)
            note(label, frame + offset)
        pose = min((frame + 3) % _LOOP, -(frame + 3) % _LOOP)
        page.mouse.move(*operator.spot(*scene.joints(pose)["ear"]))
        page.wait_for_selector(".region")
        page.mouse.down()
        note("a click to its outline", frame + 3)
        page.mouse.up()
    return times


def _filled(project: Project) -> Project:
    """Store the scene's truth as results, which takes far less time than tracking."""
    half = footage.scene((960, 540))
    project.set_marks(footage.scene().marks(parts=PARTS[:3]))
    define_measures(project, {"templates": ["pianist side"]})
    rows = []
    for number in range(0, _LOOP // 2 + 1, 10):
        masks = half.masks(number)
        seen = {
            name: sight(Mask.crop(masks[name], cell=(2, 2)), Status.TRACKED, 0.9)
            for name in PARTS[:3]
        }
        seen |= {
            name: Sighting(Status.TRACKED, 2 * x, 2 * y, 0.9)
            for name, (x, y) in half.joints(number).items()
        }
        rows.append({name: Stored(sighting, 0) for name, sighting in seen.items()})
    for first in range(0, len(project.times), _LOOP):
        project.store.set_rows({first + n: rows[min(n, _LOOP - n) // 10] for n in range(_LOOP)})
    project.store.set_fronts([])
    return project


def _peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return psutil.Process(pid).memory_info().rss / 1e6


if __name__ == "__main__":
    measure(float(sys.argv[1]))
