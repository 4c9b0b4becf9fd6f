"""What two parts are to each other: joined, like a hand and its forearm, or twins, like two hands."""

from dataclasses import dataclass

import numpy as np

from limbtrack.trackers.fusion.maps import depth
from limbtrack.trackers.fusion.part import Part
from limbtrack.trackers.fusion.search import Scout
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


def find_link(part: Part, other: Part) -> Link | None:
    if abs(part.pose.centre - other.pose.centre) > 4 * (part.size + other.size):
        return None
    window = part.window
    theirs = window.take(other.share, other.window, 0) > 0.5
    seam = theirs & (depth(part.share > 0.5) > -2 - 0.1 * part.size / window.cell)
    if not seam.any():
        return None
    joint = window.weigh(seam)[0]
    own, their = ((joint - pose.centre) / pose.turn for pose in (part.pose, other.pose))
    return Link(own, their, 0.1 * part.size)


@dataclass
class Twins:
    """Two parts that look alike, and the evidence that each has taken the other's place."""

    layout: complex  # the way from the first to the second when they were marked
    apart_for: int = 1000  # frames since they last touched, or one of them was lost
    evidence: float = 0.0
    merged_for: int = 0

    @classmethod
    def find(cls, part: Part, scout: Scout, other: Part, other_scout: Scout) -> "Twins | None":
        a, b = (each.own / max(each.own.sum(), 1e-12) for each in (scout, other_scout))
        alike = np.sqrt(a * b).sum() > 0.6 and 0.5 < part.template.size / other.template.size < 2
        return cls(other.pose.centre - part.pose.centre) if alike else None

    def watch(self, part: Part, other: Part) -> None:
        gap = abs(other.pose.centre - part.pose.centre) / ((part.size + other.size) / 2)
        gone = part.lost or other.lost
        self.apart_for = 0 if gone or gap < P["touch"] else self.apart_for + 1
        self.merged_for = self.merged_for + 1 if not gone and gap < P["merged"] else 0

    def weigh(self, part: Part, other: Part, frame: Pyramid) -> tuple[Match, Match] | None:
        """Add this frame's evidence. Returns where each belongs, once it is enough to swap them."""
        way = (other.pose.centre - part.pose.centre) * self.layout.conjugate()
        turned = -way.real / max(abs(way), 1e-9)
        pairs = ((part, other), (other, part))
        first, second = (a.try_at(frame, Pose(b.pose.centre)) for a, b in pairs)
        stay = sum(max(a.try_at(frame, Pose(a.pose.centre)).score, a.match.score - 0.1) for a in (part, other))
        gain = min(max(first.score + second.score - stay, -0.3), 0.3)
        firm = min(part.match.texture, other.match.texture)
        self.evidence = max(self.evidence + gain + P["swapw"] * turned * (1 - firm), 0)
        if self.evidence < P["swap"]:
            return None
        self.evidence = 0.0
        return first, second
