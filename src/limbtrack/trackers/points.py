"""Following a sweep's points, beside any tracker of parts."""

import math
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from limbtrack.model import LOST, FrameResult, PointMark, Sighting, Status
from limbtrack.trackers.footage import Footage
from limbtrack.trackers.landmark import Carrier, Landmark, R, sample
from limbtrack.trackers.patches import Pose
from limbtrack.trackers.pictures import Pyramid, Window
from limbtrack.trackers.protocol import State, Stretch, Sweep
from limbtrack.trackers.states import pack, unpack

_FLOW_CELLS = 260**2


@dataclass
class PointFollower:
    landmarks: dict[str, Landmark] = field(default_factory=dict)

    def start(self, footage: Footage, known: FrameResult, carriers: Mapping[str, Carrier]) -> dict[str, Sighting]:
        """Take over the points of an earlier result, with the patches of their nearest marks."""
        sightings = {}
        for name in footage.marks.point_names:
            if name in known.sightings:
                sighting = sightings[name] = known.sightings[name]
                landmark = self._recall(footage, name, known.frame)
                if landmark and sighting.status != Status.LOST:
                    landmark.pose = Pose(footage.to_working((sighting.x, sighting.y)))
                    landmark.unseen_for = int(sighting.status == Status.INFERRED)
                    if landmark.on in carriers:
                        landmark.sit(carriers[landmark.on])
        return sightings

    def _recall(self, footage: Footage, name: str, frame: int) -> Landmark | None:
        """The landmark as its nearest visible mark shows it, not yet seen on `frame`."""
        shown = [mark for mark in footage.marks.points if mark.name == name and mark.at]
        if name not in self.landmarks and shown:
            mark = min(shown, key=lambda mark: abs(mark.frame - frame))
            self._mark(footage, footage.pyramid(mark.frame), mark, {})
            self.landmarks[name].unseen_for = 1
        return self.landmarks.get(name)

    def _mark(self, footage: Footage, now: Pyramid, mark: PointMark, carriers: Mapping[str, Carrier]) -> None:
        assert mark.at
        carrier = carriers.get(mark.on or "")
        landmark = Landmark.from_mark(now, footage.to_working(mark.at), mark.on or "", carrier)
        if carrier:
            landmark.sit(carrier)
        self.landmarks[mark.name] = landmark

    def obey(self, footage: Footage, frame: int, now: Pyramid, carriers: Mapping[str, Carrier]) -> dict[str, Sighting]:
        """Take this frame's marks."""
        sightings = {}
        for mark in footage.marks_on(frame).points:
            if mark.at:
                self._mark(footage, now, mark, carriers)
            elif landmark := self._recall(footage, mark.name, frame):
                landmark.unseen_for = 1
            sightings[mark.name] = Sighting(Status.MARKED, *mark.at, 1.0) if mark.at else LOST
        return sightings

    def step(self, footage: Footage, before: Pyramid, now: Pyramid, carriers: Mapping[str, Carrier]) -> dict[str, Sighting]:
        if not self.landmarks:
            return {}
        flow, window = self._flow(before, now)
        sightings = {}
        for name, landmark in self.landmarks.items():
            centre, turn = landmark.pose
            arms = landmark.offsets[landmark.own] * turn * R["nb"]
            moves = np.sort(sample(flow, window, centre + arms), axis=0)
            move = complex(*moves[len(moves) // 2]) * window.cell
            status, confidence = landmark.follow(now, Pose(centre + move, turn), carriers.get(landmark.on))
            if status == Status.INFERRED and not carriers:
                status = Status.LOST
            at = footage.to_display(landmark.pose.centre)
            sightings[name] = LOST if status == Status.LOST else Sighting(status, *at, confidence)
        return sightings

    def _flow(self, before: Pyramid, now: Pyramid) -> tuple[np.ndarray, Window]:
        places = np.array([landmark.pose.centre for landmark in self.landmarks.values()])
        margin = max(now.size) / 10 * (1 + 1j)
        low = complex(places.real.min(), places.imag.min()) - margin
        high = complex(places.real.max(), places.imag.max()) + margin
        level = max(math.ceil(math.log2((high - low).real * (high - low).imag / _FLOW_CELLS)), 0)
        window = Window.around(level, low, high, now.size)
        estimator = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        greys = (cv2.extractChannel(frame.crop(window), 0) for frame in (before, now))
        return estimator.calc(*greys, None), window


def _carriers(footage: Footage, result: FrameResult) -> dict[str, Carrier]:
    """Parts of which only the masks are known."""
    carriers = {}
    for name, sighting in result.sightings.items():
        if sighting.mask:
            (rows, columns), cells = sighting.mask.window(footage.size, footage.cell)
            window = Window(0, columns.start, rows.start, cells.shape[1], cells.shape[0])
            pose = Pose(footage.to_working((sighting.x, sighting.y)))
            fresh = sighting.status == Status.MARKED
            carriers[name] = Carrier(pose, window, cells.astype(np.float32), 0.0, fresh)
    return carriers


def with_points(
    track_parts: Callable[[Sweep], Generator[Stretch, None, None]], sweep: Sweep
) -> Generator[Stretch, None, None]:
    """The stretches of a tracker of parts, with the sweep's points added to them."""
    if not sweep.marks.points:
        yield from track_parts(sweep)
        return
    footage = Footage(sweep.video, sweep.marks)
    follower, before, names = PointFollower(), None, []
    if sweep.state:
        follower = unpack(PointFollower, sweep.state, "points")
        before = footage.pyramid(int(sweep.state["points frame"]))
        names = sweep.state["point names"].tolist()

    def state(stretch: Stretch) -> State:
        own = {"points frame": np.array(stretch.results[-1].frame), "point names": np.array(names, str)}
        return stretch.state() | pack(follower, "points") | own

    with closing(footage.read(sweep.frames)) as frames, closing(track_parts(sweep)) as stretches:
        for stretch in stretches:
            results = []
            for result, now in zip(stretch.results, frames, strict=False):
                carriers = _carriers(footage, result)
                points = dict.fromkeys(names, LOST)
                if before:
                    points |= follower.step(footage, before, now, carriers)
                elif sweep.known:
                    points |= follower.start(footage, sweep.known, carriers)
                points |= follower.obey(footage, result.frame, now, carriers)
                results.append(FrameResult(result.frame, {**result.sightings, **points}))
                before, names = now, list(points)
            yield Stretch(results, partial(state, stretch))
