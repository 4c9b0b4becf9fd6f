"""A part with all that is known of it, for judging where it belongs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from limbtrack.trackers.fusion.part import Claim, Part
from limbtrack.trackers.fusion.search import Hint, Scout
from limbtrack.trackers.fusion.template import Match
from limbtrack.trackers.fusion.tune import P
from limbtrack.trackers.pictures import Pyramid, Window

LOG = []
DBG = []


class Suspect(NamedTuple):
    part: Part
    scout: Scout
    hints: Sequence[Hint]

    def merit(self, match: Match | None = None) -> float:
        """How well `match`, or the present one, suits the part: about 0 where it is as usual."""
        match = match or self.part.match
        merit = match.score - self.scout.usual
        shade = P["light"] * abs(math.log(match.light / self.scout.light)) + P["tint"] * abs(match.tint - self.scout.tint)
        merit -= min(max(shade - 0.02, 0), 0.25)
        if self.hints:
            strain = min(abs(match.pose.place(offset) - joint) / slack for joint, offset, slack in self.hints)
            merit += P["hint"] * (1 - min(max(strain - 0.5, 0), 2))
        return merit


def recover(suspect: Suspect, frame: Pyramid, others: Sequence[Suspect]) -> tuple[Part, Claim, list[Part]] | None:
    """The part at a better place than its present one, if one try finds such a place."""
    part, scout, hints = suspect

    def passed_over(window: Window) -> np.ndarray:
        cells = np.zeros(window.size[::-1], bool)
        for other in others if scout.tries % 4 != 2 else ():
            # A rigid part that no longer matches its mark may well be sitting on this one.
            if other.scout.unsure_for < 4 or other.scout.usual < 0.75:
                cells |= other.part.core(window)
        return cells | part.core(window) if not part.lost and scout.tries % 5 > 2 else cells

    match = part.try_at(frame, scout.propose(part, frame, passed_over, hints))
    merit, least = suspect.merit(match), -P["accept"]
    if part.lost:
        least -= P["accept2"] * min(scout.unsure_for / 30, 1)
    else:
        margin = (0.02 + P["better"] * (1 - part.match.score)) * min(2 * part.fullness, 1) ** 2
        least = max(least, suspect.merit() + margin)
    DBG.append((part.name, part.lost, complex(np.round(match.pose.centre)), round(match.score, 2), round(merit, 2), round(least, 2)))
    if merit < least:
        return None
    moved = part.moved_to(frame, match)
    if match.score < 0.75 and not scout.recognises(moved, frame):
        DBG.append('stale')
        return None
    shape, ousted = moved.share > 0, []
    for other in others:
        shared = np.count_nonzero(shape & other.part.core(moved.window))
        theirs = shared * moved.window.cell**2 / other.part.area
        if shared > 0.3 * shape.sum() and (theirs > 0.4 or match.texture < 0.8) or theirs > 0.6:
            if not (match.texture > 0.8 or hints and match.score > 0.6) or merit < other.merit() + P["steal"]:
                DBG.append('owned')
                return None
            if theirs > 0.5:
                ousted.append(other.part)
    claim = moved.claim(frame, frame)
    found = claim.odds > 0
    if found.sum() < 0.3 * claim.expected_cells or claim.looks[found].mean() < 0:
        DBG.append('claim')
        return None
    LOG.append((part.name, part.lost, round(part.match.score, 2), round(merit, 2), [o.name for o in ousted]))
    return moved, claim, ousted
