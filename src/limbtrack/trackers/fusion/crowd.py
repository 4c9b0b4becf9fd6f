"""All parts of one sweep, stepped together from frame to frame."""

import copy
import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from limbtrack.trackers.fusion.ownership import divide
from limbtrack.trackers.fusion.part import Part
from limbtrack.trackers.fusion.search import Scout, Survey
from limbtrack.trackers.fusion.template import Pose
from limbtrack.trackers.fusion.tune import P
from limbtrack.trackers.pictures import Pyramid


@dataclass
class Crowd:
    parts: dict[str, Part] = field(default_factory=dict)
    scouts: dict[str, Scout] = field(default_factory=dict)
    age: int = 0

    def mark(self, frame, masks):
        for name, mask in masks.items():
            self.parts[name] = Part.from_mark(frame, mask)
            self.parts[name].name = name
            self.scouts[name] = Scout.blank()
        for name in masks:
            self._note(name, frame)

    def _owned(self, window, but=None):
        owned = np.zeros((window.height, window.width), np.float32)
        for part in self.parts.values():
            if not part.lost_for and part is not but:
                owned += window.take(part.share, part.window, 0)
        return cv2.dilate(owned, np.ones((3, 3), np.uint8)) > 0.3

    def _note(self, name, frame):
        part = self.parts[name]
        survey = Survey(frame, part.size)
        mask = survey.window.take(part.share, part.window, 0) > 0.5
        self.scouts[name].note(survey, mask, self._owned(survey.window), part.size)

    def _find(self, name, before, now):
        part = self.parts[name]
        survey = Survey(now, part.size)
        size = math.sqrt(part.expected_area)
        place = self.scouts[name].best_place(survey, self._owned(survey.window), size, part.pose.centre, size * (1 + part.lost_for / 5))
        if place is None:
            return None
        trial = copy.copy(part)
        trial.put(Pose(place, part.pose.turn), now)
        trial.lost_for = 1
        claim = trial.claim(now, now)
        mask = claim.odds > 0
        owned = self._owned(claim.window)
        mask &= ~owned
        if mask.sum() * claim.window.cell**2 < 0.3 * trial.expected_area or claim.look[mask].mean() < P["verify"]:
            return None
        return trial, claim, np.where(owned, np.float32(-1), claim.odds), owned

    def step(self, before: Pyramid, now: Pyramid):
        self.age += 1
        present = [name for name, part in self.parts.items() if not part.lost_for]
        claims = [self.parts[name].claim(before, now) for name in present]
        found = {}
        for name, claim, (odds, taken) in zip(present, claims, divide(claims), strict=True):
            if self.parts[name].settle(claim, odds, taken):
                found[name] = (claim.window, odds)
        for number, (name, part) in enumerate(self.parts.items()):
            if part.lost_for or part.full < P["rivals"]:
                part.lost_for += bool(part.lost_for)
                if trial := self._find(name, before, now):
                    self.parts[name] = trial[0]
                    if trial[0].settle(*trial[1:]):
                        trial[0].velocity = 0j
                        found[name] = (trial[1].window, trial[2])
            elif (self.age + number) % 8 == 0 and part.full > 0.6:
                self._note(name, now)
        return found
