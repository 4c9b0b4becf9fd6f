"""All parts of one sweep, stepped together from frame to frame."""

import math
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from limbtrack.trackers.findings import Finding
from limbtrack.trackers.fusion.maps import SQUARE
from limbtrack.trackers.fusion.ownership import divide
from limbtrack.trackers.fusion.part import Part
from limbtrack.trackers.fusion.relations import Link, Twins, find_link
from limbtrack.trackers.fusion.search import Scout
from limbtrack.trackers.fusion.tune import P
from limbtrack.trackers.pictures import Pyramid

LOG = []


@dataclass
class Crowd:
    parts: dict[str, Part] = field(default_factory=dict)
    scouts: dict[str, Scout] = field(default_factory=dict)
    links: dict[str, dict[str, Link]] = field(default_factory=dict)
    twins: dict[str, dict[str, Twins]] = field(default_factory=dict)
    swapped: dict[str, str] = field(default_factory=dict)
    age: int = 0

    def mark(self, frame, masks):
        for name, mask in masks.items():
            self.parts[name] = Part.from_mark(frame, mask)
            self.parts[name].name = name
        for name in masks:
            self.scouts[name] = Scout.of(self.parts[name], frame, self._owned)
            self.links[name] = {}
            self.twins[name] = {}
        for name in masks:
            for other, part in self.parts.items():
                self.links[other].pop(name, None)
                self.twins[other].pop(name, None)
                if other != name and (twins := Twins.find(self.parts[name], self.scouts[name], part, self.scouts[other])):
                    self.twins[name][other] = twins
                if other != name and not part.lost and (link := find_link(self.parts[name], part)):
                    self.links[name][other] = link
                    self.links[other][name] = Link(link.other, link.own, link.slack)

    def recall(self, frame, masks, name):
        if name in masks:
            then = Crowd()
            then.mark(frame, masks)
            self.parts[name], self.scouts[name] = then.parts[name], then.scouts[name]
            self.parts[name].lost = True
            self.links[name], self.twins[name] = {}, {}
            for other in self.parts.keys() & masks.keys() - {name}:
                pass

    def hold(self, frame, masks):
        for name, mask in masks.items():
            self.parts[name] = self.parts[name].holding(frame, mask)
            self.scouts[name].pose = self.parts[name].pose

    def hide(self, frame, name):
        self.parts[name].lost = True
        self.scouts[name].survey(self.parts[name], frame, self._owned)

    def finding(self, name):
        part, scout = self.parts[name], self.scouts[name]
        confidence = min(max(1 - 1.5 * max(scout.usual - part.match.score, 0) - 0.5 * abs(math.log(part.fullness)), 0), 1)
        return Finding(part.window, part.odds, part.pose, confidence, part.match.texture**4)

    @property
    def undecided(self):
        return any(twins.evidence for pairs in self.twins.values() for twins in pairs.values())

    def _owned(self, window, but=None):
        owned = np.zeros((window.height, window.width), bool)
        for name, part in self.parts.items():
            if not part.lost and name != but and not (but and self.scouts[name].unsure_for > 3 and self.scouts[name].usual > 0.75):
                mask = window.take(part.share, part.window, 0) > 0.3
                if but and part.match.texture > 0.7:
                    mask &= part.template.place(part.template.shape, part.pose, window) > -0.1
                owned |= mask
        return owned if but else cv2.dilate(owned.view(np.uint8), SQUARE).view(bool)

    def _hints(self, name):
        hints = []
        for other, link in self.links[name].items():
            if not self.scouts[other].unsure_for:
                pose = self.parts[other].pose
                hints.append((pose.centre + pose.turn * link.other, link.own, 3 * link.slack + 0.3 * self.parts[name].size))
        return sorted(hints, key=lambda hint: hint[2])

    def _recover(self, name, now):
        part, scout = self.parts[name], self.scouts[name]
        owned = partial(self._owned, but=name)
        hints = self._hints(name)
        pose = scout.propose(part, now, owned if scout.tries % 2 or not hints else lambda w: np.zeros(w.size[::-1], bool), hints)
        match = part.try_at(now, pose)
        score = match.score
        for joint, offset, slack in hints:
            score -= 0.1 * min(max(abs(match.pose.centre + match.pose.turn * offset - joint) / slack - 1, 0), 3)
        least = scout.usual - P["accept"] - P["accept2"] * min(scout.unsure_for / 60, 1) * part.lost
        if not part.lost:
            least = max(least, part.match.score + (0.02 + P["better"] * (1 - part.match.score)) * min(part.fullness / 0.5, 1) ** 2)
        if score < least:
            return None
        moved = part.moved_to(now, match)
        if match.texture < 0.8 and not scout.recognises(moved, now):
            return None
        shape, taken = moved.share > 0, owned(moved.window)
        if (shape & taken).sum() > (0.8 if match.texture > 0.85 else 0.5) * shape.sum():
            rivals = [other for other in self.parts.values() if other is not part and not other.lost and (shape & (moved.window.take(other.share, other.window, 0) > 0.5)).sum() > 0.3 * shape.sum()]
            if score < 0.7 or any(other.match.score > score - 0.05 for other in rivals):
                return None
            owned = lambda w: np.zeros(w.size[::-1], bool)
        claim = moved.claim(now, now)
        found = (claim.odds > 0) & ~owned(claim.window)
        if found.sum() < 0.3 * claim.expected_cells or claim.looks[found].mean() < 0:
            return None
        LOG.append((self.age, name, part.lost, round(part.match.score, 2), round(score, 2), round(scout.usual, 2)))
        return moved, claim

    def step(self, before: Pyramid, now: Pyramid):
        self.age += 1
        self.swapped = {}
        claims = {name: part.glide(before, now) or part.claim(before, now) for name, part in self.parts.items() if not part.lost}
        for name, pairs in self.twins.items():
            for other, twins in pairs.items():
                a, b = self.parts[name], self.parts[other]
                twins.watch(a, b)
                if twins.merged_for > 3:
                    weaker = min((name, other), key=lambda k: self.parts[k].fullness + self.parts[k].match.score - self.scouts[k].usual)
                    self.parts[weaker].lost = True
                    claims.pop(weaker, None)
                    LOG.append((self.age, weaker, 'merged'))
                elif not (a.lost or b.lost) and self.age % 5 == 0 and (twins.evidence or 0 < twins.apart_for < 15) and (places := twins.weigh(a, b, before)):
                    LOG.append((self.age, name, other, 'SWAP'))
                    self.swapped = {name: other, other: name}
                    for k, match in zip((name, other), places, strict=True):
                        self.parts[k] = self.parts[k].moved_to(before, match)
                        claims[k] = self.parts[k].claim(before, now)
        for number, (name, scout) in enumerate(self.scouts.items()):
            part = self.parts[name]
            wait = 1 if part.lost and scout.unsure_for < 60 else 4 if scout.unsure_for > 2 else 45
            if (self.age + number) % wait == 0 and (P["recover"] or part.lost):
                if name in claims:
                    kept, part.match = part.match, claims[name].match
                recovered = self._recover(name, now)
                if name in claims:
                    part.match = kept
                if recovered:
                    self.parts[name], claims[name] = recovered
        found = {}
        for (name, claim), (odds, taken) in zip(claims.items(), divide(list(claims.values())), strict=True):
            self.parts[name].settle(claim, odds, taken)
            if not self.parts[name].lost:
                found[name] = (claim.window, odds)
        for number, (name, part) in enumerate(self.parts.items()):
            scout = self.scouts[name]
            scout.watch(part)
            if (self.age + number) % 16 == 0 and not scout.unsure_for:
                scout.survey(part, now, self._owned)
        for name, links in self.links.items():
            for other, link in links.items():
                if not (self.scouts[name].unsure_for or self.scouts[other].unsure_for):
                    a, b = self.parts[name].pose, self.parts[other].pose
                    link.slack += 0.02 * (abs(a.centre + a.turn * link.own - b.centre - b.turn * link.other) - link.slack)
        if P["link"]:
            poses = {name: part.pose for name, part in self.parts.items()}
            for name, part in self.parts.items():
                c, t = part.pose
                for other, link in self.links[name].items():
                    o = self.parts[other]
                    if part.lost or o.lost:
                        continue
                    miss = poses[other].centre + poses[other].turn * link.other - c - t * link.own
                    a, b = part.template.size * (part.match.score + .1) ** 2, o.template.size * (o.match.score + .1) ** 2
                    w = P["link"] * b / (a + b) * (1 - part.match.texture**4) / (1 + abs(miss / part.size) ** 2)
                    k = abs(link.own) ** 2 / (abs(link.own) ** 2 + 0.3 * part.template.size**2)
                    c += w * miss * (1 - k)
                    t += w * miss * k / (link.own or 1)
                part.match = part.match._replace(pose=type(part.pose)(c, t))
        return found
