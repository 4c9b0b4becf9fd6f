"""Following a sweep's points, beside any tracker of parts."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from limbtrack.model import LOST, FrameResult, PointMark, Sighting, Status
from limbtrack.trackers.findings import Finding
from limbtrack.trackers.flow import Flow
from limbtrack.trackers.footage import Footage
from limbtrack.trackers.landmark import INFERRED_CONFIDENCE, Landmark, Parts, Reading
from limbtrack.trackers.patches import Pose
from limbtrack.trackers.pictures import Pyramid
from limbtrack.trackers.protocol import State, Stretch, Sweep
from limbtrack.trackers.skeleton.limbs import Limbs
from limbtrack.trackers.skeleton.skeleton import Guide
from limbtrack.trackers.states import pack, unpack


@dataclass
class PointFollower:
    landmarks: dict[str, Landmark] = field(default_factory=dict)
    begun: dict[str, bool] = field(default_factory=dict)  # also the points with no patch yet
    limbs: Limbs = field(default_factory=Limbs)
    frame: int = -1

    def follow(
        self,
        footage: Footage,
        frame: int,
        before: Pyramid | None,
        now: Pyramid,
        parts: Parts,
        known: FrameResult | None,
    ) -> dict[str, Sighting]:
        """The points on `frame`. On a sweep's first frame there is no `before`."""
        sightings = dict.fromkeys(self.begun, LOST)
        if before and self.landmarks:
            sightings |= self._step(footage, before, now, parts)
        elif known and not before:
            sightings |= self._take_over(footage, known, parts)
        for mark in footage.marks_on(frame).points:
            if mark.at:
                self._mark(footage, now, mark, parts)
            elif landmark := self._recall(footage, mark.name, frame):
                landmark.unseen_for = 1
            sightings[mark.name] = Sighting(Status.MARKED, *mark.at, 1.0) if mark.at else LOST
        if not before or footage.is_marked(frame):
            self.limbs.mark(footage, frame, now, sightings, parts)
        self.begun, self.frame = dict.fromkeys(sightings, True), frame
        return sightings

    def _take_over(self, footage: Footage, known: FrameResult, parts: Parts) -> dict[str, Sighting]:
        """Carry on from an earlier result, with the patches of the nearest marks."""
        names = [name for name in footage.marks.point_names if name in known.sightings]
        sightings = {name: known.sightings[name] for name in names}
        for name, sighting in sightings.items():
            landmark = self._recall(footage, name, known.frame)
            if not landmark or sighting.status == Status.LOST:
                continue
            at, part = footage.to_working((sighting.x, sighting.y)), parts.get(landmark.on)
            landmark.pose, landmark.unseen_for = Pose(at), int(sighting.status == Status.INFERRED)
            if part and not _reseat(landmark, part):
                home = footage.to_display(landmark.pose.centre)
                sightings[name] = Sighting(Status.INFERRED, *home, INFERRED_CONFIDENCE)
        return sightings

    def _recall(self, footage: Footage, name: str, frame: int) -> Landmark | None:
        """The landmark as its nearest visible mark shows it, if it is not yet being followed."""
        shown = [mark for mark in footage.marks.points if mark.name == name and mark.at]
        if name not in self.landmarks and shown:
            mark = min(shown, key=lambda mark: abs(mark.frame - frame))
            areas = footage.areas(mark.frame).items()
            parts = {part: Finding.from_area(area, Status.MARKED) for part, area in areas}
            self._mark(footage, footage.pyramid(mark.frame), mark, parts)
            self.landmarks[name].unseen_for = 1
        return self.landmarks.get(name)

    def _mark(self, footage: Footage, now: Pyramid, mark: PointMark, parts: Parts) -> None:
        assert mark.at
        at = footage.to_working(mark.at)
        self.landmarks[mark.name] = Landmark.from_mark(now, at, mark.on or "", parts)

    def _step(
        self, footage: Footage, before: Pyramid, now: Pyramid, parts: Parts
    ) -> dict[str, Sighting]:
        landmarks = self.landmarks
        places = np.array([landmark.pose.centre for landmark in landmarks.values()])
        flow = Flow.around(places, before, now)
        readings, carried, guides = {}, {}, {}
        jointed = self.limbs.names
        for name, landmark in landmarks.items():
            centre, turn = landmark.pose
            move = complex(flow.typical(centre + 0.6 * turn * landmark.offsets[::3]))
            move = _leave_marked_parts(landmark, move, parts)
            carried[name] = Pose(landmark.pose.centre + move, landmark.pose.turn)
            if name not in jointed or landmark.needs_no_bones(parts):
                readings[name] = landmark.follow(now, move, parts)
            if name in readings and readings[name].is_exact:
                guides[name] = Guide(readings[name].at, is_exact=True)
            elif name in jointed and (placed := landmark.placed(carried[name].centre, parts)):
                guides[name] = Guide(placed.centre, is_exact=False)
        joints = self.limbs.step(now, flow, guides)
        for name in jointed:
            landmark, reading = landmarks[name], readings.get(name)
            # A patch that always matched, and now does not, is covered.
            if reading and (reading.is_exact or (landmark.grip > 0.7 and name in guides)):
                continue
            if name in joints:
                readings[name] = landmark.follow_joint(now, carried[name], parts, joints[name])
            elif name not in guides:
                readings[name] = Reading(Status.LOST, carried[name].centre, 0.0)
                landmark.unseen_for += 1
            elif not reading:
                move = carried[name].centre - landmark.pose.centre
                readings[name] = landmark.follow(now, move, parts)
        sightings = dict.fromkeys(landmarks, LOST)
        for name, (status, at, confidence, _) in readings.items():
            if status != Status.LOST:
                _take_seats(landmarks[name], status, parts)
                sightings[name] = Sighting(status, *footage.to_display(at), confidence)
        return sightings


def _leave_marked_parts(landmark: Landmark, move: complex, parts: Parts) -> complex:
    """A mark begins its part's pose anew, so old seats are void. Returns what is left to move."""
    marked = {name for name, part in parts.items() if part.status == Status.MARKED}
    # Nobody knows where in the part an unseen point lies, unless it has sat there before.
    if landmark.on in marked and (landmark.on in landmark.seats or not landmark.unseen_for):
        landmark.pose, move = Pose(landmark.pose.centre + move, landmark.pose.turn), 0j
        _reseat(landmark, parts[landmark.on])
    for name in marked - {landmark.on}:
        landmark.seats.pop(name, None)
    return move


def _take_seats(landmark: Landmark, status: Status, parts: Parts) -> None:
    """In its own part once it is seen, and in neighbours that have just been marked."""
    for name, part in parts.items() if landmark.on else ():
        is_first = status == Status.TRACKED and name not in landmark.seats
        if is_first if name == landmark.on else part.status == Status.MARKED:
            landmark.sit(name, part)


def _reseat(landmark: Landmark, part: Finding) -> bool:
    """Seat a point in its part, whose pose is new. A point far from the part went astray with
    it: that one goes back to its old seat instead, and the answer is False."""
    seat, (centre, turn) = landmark.seats.get(landmark.on), part.pose
    if seat:
        home = Pose(centre + turn * seat.pose.centre, turn * seat.pose.turn)
        was_out = abs(seat.pose.centre * turn)
        is_out = abs(landmark.pose.centre - centre)
        if abs(is_out - was_out) > 0.4 * seat.size:
            landmark.pose, landmark.unseen_for = home, 1
            return False
    landmark.sit(landmark.on, part)
    return True


def with_points(
    track_parts: Callable[[Sweep], Generator[Stretch, None, None]], sweep: Sweep
) -> Generator[Stretch, None, None]:
    """The stretches of a tracker of parts, with the sweep's points added to them."""
    if not sweep.marks.points:
        yield from track_parts(sweep)
        return
    footage = Footage(sweep.video, sweep.marks)
    follower = unpack(PointFollower, sweep.state, "points") if sweep.state else PointFollower()
    before = footage.pyramid(follower.frame) if sweep.state else None

    def state(stretch: Stretch) -> State:
        return stretch.state() | pack(follower, "points")

    with closing(footage.read(sweep.frames)) as frames, closing(track_parts(sweep)) as stretches:
        for stretch in stretches:
            results = []
            for result, now in zip(stretch.results, frames, strict=False):
                parts = {
                    name: Finding.from_area(area, seen.status)
                    for name, seen in result.sightings.items()
                    if seen.mask and (area := seen.mask.full(footage.size, footage.cell)).any()
                }
                points = follower.follow(footage, result.frame, before, now, parts, sweep.known)
                results.append(FrameResult(result.frame, {**result.sightings, **points}))
                before = now
            yield Stretch(results, partial(state, stretch))
