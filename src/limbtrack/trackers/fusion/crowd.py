"""All parts of one sweep, stepped together from frame to frame."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from limbtrack.trackers.findings import Finding
from limbtrack.trackers.fusion.maps import SQUARE
from limbtrack.trackers.fusion.ownership import divide
from limbtrack.trackers.fusion.part import Claim, Part
from limbtrack.trackers.fusion.suspects import DBG, LOG, Suspect, recover
from limbtrack.trackers.fusion.relations import Link, Twins
from limbtrack.trackers.fusion.search import Scout
from limbtrack.trackers.fusion.tune import P
from limbtrack.trackers.pictures import Pyramid, Window

Areas = Mapping[str, np.ndarray]  # bool pictures at working size

_SURVEY_EVERY = 24
_WEIGH_TWINS_EVERY = 5


@dataclass
class Crowd:
    parts: dict[str, Part] = field(default_factory=dict)
    scouts: dict[str, Scout] = field(default_factory=dict)
    links: dict[str, dict[str, Link]] = field(default_factory=dict)  # each pair both ways
    twins: dict[str, dict[str, Twins]] = field(default_factory=dict)  # each pair once
    homes: dict[str, complex] = field(default_factory=dict)  # where each was first marked
    swapped: dict[str, str] = field(default_factory=dict)  # by the last step
    age: int = 0

    def mark(self, frame: Pyramid, areas: Areas) -> None:
        """Model these parts anew."""
        for name, area in areas.items():
            self.parts[name] = Part.from_mark(frame, area)
            self.parts[name].name = name
        for name in areas:
            self.scouts[name] = Scout.of(self.parts[name], frame, self._owned)
        self._relate(areas)

    def recall(self, frame: Pyramid, areas: Areas, name: str) -> None:
        """Model one part from the marks of another frame. It is lost until found or held."""
        if name in areas:
            owned = np.any(list(areas.values()), axis=0).view(np.uint8)
            part = self.parts[name] = Part.from_mark(frame, areas[name])
            part.name = name
            self.scouts[name] = Scout.of(part, frame, lambda window: window.take(owned, frame.whole) > 0)
            part.lost = True
            self._relate([name])

    def hold(self, frame: Pyramid, areas: Areas) -> None:
        """Put parts where they are known to be, keeping their models."""
        found = [name for name in areas if self.parts[name].lost]
        for name, area in areas.items():
            part = self.parts[name] = self.parts[name].holding(frame, area)
            self.scouts[name].watch(part)
            self.scouts[name].pose = part.pose
        self._relate(found)

    def hide(self, frame: Pyramid, name: str) -> None:
        """The part does not show on this frame, so whatever looks like it is a decoy."""
        self.parts[name].lost = True
        self.scouts[name].survey(self.parts[name], frame, self._owned, rate=1.0)

    def step(self, before: Pyramid, now: Pyramid) -> None:
        self.age += 1
        self._tell_twins_apart(before)
        shown = {name: part for name, part in self.parts.items() if not part.lost}
        claims = {name: part.glide(before, now) or part.claim(before, now) for name, part in shown.items()}
        for number, name in enumerate(self.parts):
            self._search(name, now, claims, self.age + number)
        for (name, claim), share in zip(claims.items(), divide(list(claims.values())), strict=True):
            self.parts[name].settle(claim, *share)
        for number, (name, part) in enumerate(self.parts.items()):
            scout = self.scouts[name]
            scout.watch(part)
            if scout.unsure_for > 2 and part.area < P["rem"] * scout.area and part.match.score < 0.35 * scout.usual:
                part.lost = True
            if (self.age + number) % _SURVEY_EVERY == 0 and not scout.unsure_for:
                scout.survey(part, now, self._owned)
        for name, links in self.links.items():
            for other, link in links.items():
                if not (self.scouts[name].unsure_for or self.scouts[other].unsure_for):
                    link.watch(self.parts[name], self.parts[other])

    def finding(self, name: str) -> Finding:
        part, scout = self.parts[name], self.scouts[name]
        confidence = min(max(1 - 1.5 * max(scout.usual - part.match.score, 0) - 0.5 * abs(math.log(part.fullness)), 0), 1)
        return Finding(part.window, part.odds, part.pose, confidence, part.match.texture**4)

    @property
    def undecided(self) -> bool:
        """Whether two twins may yet turn out to have been swapped."""
        return any(twins.evidence for _, _, twins in self._pairs())

    def _pairs(self) -> Iterator[tuple[str, str, Twins]]:
        return ((a, b, twins) for a, pairs in self.twins.items() for b, twins in pairs.items())

    def _relate(self, names: Iterable[str]) -> None:
        names = list(names)
        for name in names:
            self.links[name], self.twins[name] = {}, {}
            self.homes.setdefault(name, self.parts[name].template.centre)
        for name in names:
            part = self.parts[name]
            for other, partner in self.parts.items():
                if other == name:
                    continue
                self.links[other].pop(name, None)
                self.twins[other].pop(name, None)
                link = None if part.lost or partner.lost else Link.find(part, partner)
                if link:
                    self.links[name][other] = link
                    self.links[other][name] = Link(link.other, link.own, link.slack)
                if Twins.look_alike(part, self.scouts[name], partner, self.scouts[other]):
                    way = self.homes[other] - self.homes[name]
                    self.twins[name][other] = Twins(way / max(abs(way), 1e-9))

    def _owned(self, window: Window) -> np.ndarray:
        owned = np.zeros(window.size[::-1], np.float32)
        for part in self.parts.values():
            if not part.lost:
                owned += window.take(part.share, part.window, 0)
        return cv2.dilate(owned, SQUARE) > 0.3

    def _tell_twins_apart(self, frame: Pyramid) -> None:
        self.swapped = {}
        for name, other, twins in self._pairs():
            first, second = self.parts[name], self.parts[other]
            twins.watch(first, self.scouts[name], second, self.scouts[other])
            due = self.age % _WEIGH_TWINS_EVERY == 0 and (twins.evidence or 0 < twins.apart_for < 15 or self.age % 30 == 0)
            if twins.merged_for > 3:
                weaker = min((name, other), key=self._standing)
                self.parts[weaker].lost = True
                LOG.append((self.age, weaker, 'merged'))
            elif due and not (first.lost or second.lost or self.swapped):
                if matches := twins.weigh(self._suspect(name), self._suspect(other), frame):
                    LOG.append((self.age, name, other, 'SWAP'))
                    self.swapped = {name: other, other: name}
                    self.parts[name] = first.moved_to(frame, matches[0])
                    self.parts[other] = second.moved_to(frame, matches[1])

    def _standing(self, name: str) -> float:
        part, scout = self.parts[name], self.scouts[name]
        return min(part.area / scout.area, 1) * 0.5 + self._suspect(name).merit() - 0.01 * min(scout.unsure_for, 20)

    def _suspect(self, name: str) -> Suspect:
        return Suspect(self.parts[name], self.scouts[name], self._hints(name))

    def _hints(self, name: str):
        part = self.parts[name]
        hints = (
            link.hint(part, self.parts[other])
            for other, link in self.links[name].items()
            if not self.scouts[other].unsure_for and link.slack < 0.3 * part.size
        )
        return sorted(hints, key=lambda hint: hint.slack)

    def _search(self, name: str, frame: Pyramid, claims: dict[str, Claim], turn: int) -> None:
        """Look for a lost part on every frame, and now and then for a better place for the rest."""
        part, scout, claim = self.parts[name], self.scouts[name], claims.get(name)
        if claim and not part.would_keep(claim):
            part, tries, scout.tries = replace(part, lost=True), 3, 0
        elif claim:
            part = replace(part, match=claim.match)
            every = (2 if scout.usual > 0.8 else 4) if scout.unsure_for > 2 else 10 if claim.match.score < scout.usual - 0.05 and scout.usual > 0.8 else 45
            tries = turn % every == 0
        else:
            tries = scout.unsure_for < 60 or turn % 3 == 0
        for _ in range(tries):
            others = [self._suspect(n) for n, p in self.parts.items() if n != name and not p.lost]
            DBG.append(self.age)
            if found := recover(Suspect(part, scout, self._hints(name)), frame, others):
                LOG.append(self.age)
                self.parts[name], claims[name], ousted = found
                for other, rival in self.parts.items():
                    if any(rival is each for each in ousted):
                        rival.lost = True
                        claims.pop(other, None)
                return
