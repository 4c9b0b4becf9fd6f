"""The default tracker behind the protocol: frames in, sightings out."""

from collections.abc import Generator, Sequence
from contextlib import closing

import numpy as np

from limbtrack.model import FrameResult, Mask, PartMark
from limbtrack.trackers.footage import Footage, Moment
from limbtrack.trackers.fusion.crowd import Crowd
from limbtrack.trackers.fusion.run import MOST_HELD, Run
from limbtrack.trackers.outline import outline
from limbtrack.trackers.protocol import Stretch, Sweep
from limbtrack.trackers.settings import Settings
from limbtrack.trackers.states import pack, unpack
from limbtrack.trackers.threads import one_opencv_thread


class FusionTracker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings.fusion

    def outline(self, picture: np.ndarray, marks: Sequence[PartMark]) -> dict[str, Mask]:
        return outline(picture, marks)

    def track(self, sweep: Sweep) -> Generator[Stretch, None, None]:
        footage = Footage(sweep.video, sweep.marks)
        run = unpack(Run, sweep.state, "fusion") if sweep.state else Run(Crowd(self._settings))
        before = footage.pyramid(run.frame) if sweep.state else None
        held: list[FrameResult] = []
        with one_opencv_thread(), closing(footage.read(sweep.frames)) as pyramids:
            for frame, now in zip(sweep.frames, pyramids, strict=True):
                moment = Moment(footage, frame, before, now, sweep.known)
                findings = run.find_parts(moment)
                if run.crowd.swapped:
                    held = [run.put_right(result) for result in held]
                held.append(run.result(moment, findings))
                before = now
                full = len(held) == MOST_HELD or frame == sweep.frames[-1]
                if full or footage.is_marked(frame) or not run.crowd.undecided:
                    yield Stretch(held, lambda: pack(run, "fusion"))
                    held = []
