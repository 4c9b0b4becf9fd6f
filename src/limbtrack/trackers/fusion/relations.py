"""What two parts are to each other: joined, like hand and forearm, or twins, like two hands."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from limbtrack.trackers.fusion.maps import depth
from limbtrack.trackers.fusion.part import Part
from limbtrack.trackers.fusion.search import Hint, Scout
from limbtrack.trackers.fusion.suspects import Suspect
from limbtrack.trackers.fusion.template import Match
from limbtrack.trackers.fusion.tune import P
from limbtrack.trackers.patches import Pose
from limbtrack.trackers.pictures import Pyramid


@dataclass
class Link:
    """A place that two parts shared when they were marked."""

    own: complex  # as an offset in each part
    other: complex
    slack: float  # how far the two have usually been apart since

    @classmethod
    def find(cls, part: Part, other: Part) -> Self | None:
        if abs(part.pose.centre - other.pose.centre) > 4 * (part.size + other.size):
            return None
        window = part.window
        theirs = window.take(other.share, other.window, 0) > 0.5
        seam = theirs & (depth(part.share > 0.5) > -2 - 0.1 * part.size / window.cell)
        if not seam.any():
            return None
        joint = window.weigh(seam)[0]
        own, their = ((joint - pose.centre) / pose.turn for pose in (part.pose, other.pose))
        return cls(own, their, 0.1 * part.size)

    def hint(self, part: Part, other: Part) -> Hint:
        return Hint(other.pose.place(self.other), self.own, 3 * self.slack + 0.3 * part.size)

    def watch(self, part: Part, other: Part) -> None:
        apart = abs(part.pose.place(self.own) - other.pose.place(self.other))
        self.slack += 0.02 * (apart - self.slack)


@dataclass
class Twins:
    """Two parts that look alike, and the evidence that each has taken the other's place."""

    layout: complex  # the usual direction from the first to the second
    apart_for: int = 1000  # frames since they last touched, or one of them was lost
    merged_for: int = 0  # frames for which they have shared what is only one part
    evidence: float = 0.0

    @staticmethod
    def look_alike(part: Part, scout: Scout, other: Part, other_scout: Scout) -> bool:
        a, b = (each.own / max(each.own.sum(), 1e-12) for each in (scout, other_scout))
        return np.sqrt(a * b).sum() > 0.6 and 0.6 < part.template.size / other.template.size < 1 / 0.6

    def watch(self, part: Part, scout: Scout, other: Part, other_scout: Scout) -> None:
        way = other.pose.centre - part.pose.centre
        gap, gone = 2 * abs(way) / (part.size + other.size), part.lost or other.lost
        self.apart_for = 0 if gone or gap < P["touch"] else self.apart_for + 1
        shrunk = part.area + other.area < P["shrunk"] * (scout.area + other_scout.area)
        merged = not gone and gap < (1 if shrunk else P["merged"])
        self.merged_for = self.merged_for + 1 if merged else 0
        if self.apart_for and not self.evidence:
            self.layout += 0.003 * (way / abs(way) - self.layout)

    def weigh(self, one: Suspect, two: Suspect, frame: Pyramid) -> tuple[Match, Match] | None:
        """Add this frame's evidence. Returns where each belongs, once it is enough to swap them.

        Looks decide where they can. Where they cannot, parts that stay the wrong way round
        after touching have more likely been confused than crossed.
        """
        part, other = one.part, two.part
        way = other.pose.centre - part.pose.centre
        reversal = -(way * self.layout.conjugate()).real / max(abs(way), 1e-9)
        if not self.evidence and reversal < -0.5 and self.apart_for > 5 and min(one.merit(), two.merit()) > -0.15:
            return None
        first, second = (a.try_at(frame, Pose(b.pose.centre)) for a, b in ((part, other), (other, part)))
        stay = sum(max(a.merit(a.part.try_at(frame, Pose(a.part.pose.centre))), a.merit() - 0.1) for a in (one, two))
        gain = min(max(one.merit(first) + two.merit(second) - stay, -0.3), 0.3)
        loose = 1 - min(part.match.texture, other.match.texture)
        self.evidence = max(self.evidence + gain + P["swapw"] * reversal * loose, 0.0)
        if self.evidence < P["swap"]:
            return None
        self.evidence = 0.0
        return first, second
