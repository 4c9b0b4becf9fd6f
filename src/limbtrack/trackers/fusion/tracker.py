"""The default tracker behind the protocol: frames in, sightings out."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from limbtrack.model import LOST, FrameResult, Mask, PartMark, Sighting, Status
from limbtrack.trackers.footage import Footage
from limbtrack.trackers.fusion.crowd import Crowd
from limbtrack.trackers.landmark import Carrier
from limbtrack.trackers.outline import areas, outline
from limbtrack.trackers.patches import Pose
from limbtrack.trackers.pictures import Pyramid, Window
from limbtrack.trackers.points import PointFollower
from limbtrack.trackers.protocol import Stretch, Sweep
from limbtrack.trackers.settings import Settings
from limbtrack.trackers.sightings import sight
from limbtrack.trackers.states import pack, unpack


@dataclass
class _Memory:
    crowd: Crowd = field(default_factory=Crowd)
    points: PointFollower = field(default_factory=PointFollower)
    frame: int = -1
    names: dict[str, bool] = field(default_factory=dict)


class FusionTracker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings.fusion

    def outline(self, picture: np.ndarray, marks: Sequence[PartMark]) -> dict[str, Mask]:
        return outline(picture, marks)

    def track(self, sweep: Sweep) -> Generator[Stretch, None, None]:
        footage = Footage(sweep.video, sweep.marks)
        memory = unpack(_Memory, sweep.state, "fusion") if sweep.state else _Memory()
        before = footage.pyramid(memory.frame) if sweep.state else None
        crowd = memory.crowd
        with closing(footage.read(sweep.frames)) as pyramids:
            for frame, now in zip(sweep.frames, pyramids, strict=True):
                sightings: dict[str, Sighting] = dict.fromkeys(memory.names, LOST)
                found = crowd.step(before, now) if before else {}
                marks = footage.marks_on(frame).parts
                given = areas(now, sweep.video.size, marks) if marks else {}
                fresh = dict(given)
                if not before and sweep.known:
                    for name in sweep.marks.part_names:
                        if name in sweep.known.sightings and name not in given:
                            sighting = sightings[name] = sweep.known.sightings[name]
                            if sighting.mask and (area := sighting.mask.full(footage.size, footage.cell)).any():
                                fresh[name] = area
                crowd.mark(now, fresh)
                for mark in marks:
                    sightings[mark.name] = LOST
                    found.pop(mark.name, None)
                    if mark.name not in given and mark.name in crowd.parts:
                        crowd.parts[mark.name].lost_for = 1
                taken = np.zeros(footage.size[::-1], bool)
                for name, area in fresh.items():
                    status = Status.MARKED if name in given else Status.TRACKED
                    sightings[name] = sight(Mask.crop(area & ~taken, cell=footage.cell), status, 1.0)
                    taken |= area
                for name, (window, odds) in found.items():
                    fine = Window.around(0, *window.corners(odds > -1), now.size)
                    span = np.s_[fine.top : fine.top + fine.height, fine.left : fine.left + fine.width]
                    free = ~taken[span]
                    area = (fine.take(odds.clip(-4, 4), window, -4) > 0)[: free.shape[0], : free.shape[1]] & free
                    taken[span] |= area
                    sightings[name] = sight(Mask.crop(area, fine.left, fine.top, footage.cell), Status.TRACKED, 0.9)
                carriers = {
                    name: Carrier(part.pose, part.window, part.share, part.match**4, name in fresh)
                    for name, part in crowd.parts.items()
                    if not part.lost_for
                }
                if before:
                    sightings |= memory.points.step(footage, before, now, carriers)
                elif sweep.known:
                    sightings |= memory.points.start(footage, sweep.known, carriers)
                sightings |= memory.points.obey(footage, frame, now, carriers)
                before, memory.frame, memory.names = now, frame, dict.fromkeys(sightings, True)
                yield Stretch([FrameResult(frame, sightings)], lambda: pack(memory, "fusion"))
