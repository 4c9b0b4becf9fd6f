"""Where every limb is at any moment. Nothing depends on an earlier frame, and nothing loops."""

import math
from dataclasses import dataclass

import numpy as np

from limbtrack.demo.figures import FOREARM, PALM, UPPER_ARM
from limbtrack.demo.painting import moved, rigid
from limbtrack.demo.room import METRONOME, key_at

# From each sprite's own units to the stage's, as 3x3 matrices.
Pose = dict[str, np.ndarray]

# A landmark's sprite, its place there, and the part that it rides on.
LANDMARKS = {
    "ear": ("head", (2.0, -27.0), "head"),
    "neck": ("trunk", (-11.0, -104.0), "trunk"),
    "shoulder": ("right upper arm", (0.0, 0.0), "upper arm"),
    "elbow": ("right forearm", (0.0, 0.0), "forearm"),
    "wrist": ("right forearm", (FOREARM, 0.0), "forearm"),
    "knuckle": ("right palm", (PALM, 0.0), "right hand"),
    "hip": ("trunk", (0.0, 0.0), "trunk"),
}
FINGERS = 4

_HIP = (260.0, 226.0)
_BOW_SECONDS = 2.5


@dataclass(frozen=True)
class _Event:
    """Something that happens once in each `period`: at `first`, and later at odd moments."""

    first: float
    seconds: float
    period: float

    def progress(self, time: float, seed: int) -> tuple[int, float]:
        """Which occasion is nearest, and how far it has gone: 0 to 1 while it lasts."""
        occasion = int(time // self.period)
        start = self.first
        if occasion:
            start = np.random.default_rng([seed, occasion]).uniform(0, self.period - self.seconds)
        return occasion, (time - occasion * self.period - start) / self.seconds


_CROSSING = _Event(first=2.2, seconds=3.0, period=13.0)
_VISIT = _Event(first=5.4, seconds=4.0, period=31.0)


class Wander:
    """Several smooth signals that never repeat, mostly within -1 and 1."""

    def __init__(self, hertz: list[float], seed: list[int]) -> None:
        chance = np.random.default_rng(seed)
        spread = np.array([0.37, 0.63, 1, 1.55]) * chance.uniform(0.8, 1.2, (len(hertz), 4))
        self._speeds = 2 * math.pi * np.array(hertz)[:, None] * spread
        self._phases = chance.uniform(0, 2 * math.pi, spread.shape)

    def __call__(self, time: float) -> list[float]:
        return (np.sin(self._speeds * time + self._phases).sum(axis=1) / 3).tolist()


class Performance:
    def __init__(self, seed: int, crossing: bool, visitor: bool) -> None:
        self._seed, self._crossing, self._visitor = seed, crossing, visitor
        self._body = Wander([0.1, 0.13, 0.45, 0.04], [seed, 1])
        self._hands = {
            side: Wander([0.35, 1.1, 0.8, *[2.6] * FINGERS], [seed, 2, number])
            for number, side in enumerate(("left", "right"))
        }

    def bows(self, time: float) -> float:
        """How often the trunk has leant forward and back: four times in every ten seconds."""
        rubato = 0.2 * self._body(time)[0] * math.sin(math.pi * time / (4 * _BOW_SECONDS))
        return time / _BOW_SECONDS + rubato

    def pose(self, time: float) -> Pose:
        _, depth, nod, shift = self._body(time)
        bow = (1 - math.cos(2 * math.pi * self.bows(time))) / 2
        lean = math.radians(3 + (10 + 2.5 * depth) * bow)
        trunk = rigid(_HIP[0] + 1.5 * shift, _HIP[1], lean)
        pose = {
            "trunk": trunk,
            "head": trunk @ rigid(1, -108, math.radians(5 + 7 * nod + 3 * bow)),
            "wand": rigid(*METRONOME, 0.45 * math.sin(4.8 * time)),
        }
        phase = _CROSSING.progress(time, self._seed)[1] if self._crossing else 0
        crossed = _ease(min(phase, 1 - phase) / 0.36)
        leap = 13 * math.sin(math.pi * crossed) + 3 * crossed
        pose |= self._arm("left", time, moved(trunk, (2, -93)), 0.74 - 0.47 * crossed, 0)
        pose |= self._arm("right", time, moved(trunk, (-2, -88)), 0.27 + 0.45 * crossed, leap)
        return pose | (self._visit(time) if self._visitor else {})

    def _arm(self, side: str, time: float, shoulder: np.ndarray, key: float, lift: float) -> Pose:
        run, bounce, flex, *taps = self._hands[side](time)
        wrist = key_at(key + 0.11 * run) - (33, 9 + 3 * bounce + lift)
        across, down = wrist - shoulder
        reach = min(math.hypot(across, down), UPPER_ARM + FOREARM - 1)
        bearing = math.atan2(down, across)
        upper_turn = bearing + _corner(UPPER_ARM, reach, FOREARM)
        fore_turn = bearing - _corner(FOREARM, reach, UPPER_ARM)
        upper_arm = rigid(shoulder[0], shoulder[1], upper_turn)
        forearm = upper_arm @ rigid(UPPER_ARM, 0, fore_turn - upper_turn)
        palm = forearm @ rigid(FOREARM, 0, 0.14 * bounce + 0.1 * flex - 0.75 * fore_turn)
        pose = {f"{side} upper arm": upper_arm, f"{side} forearm": forearm, f"{side} palm": palm}
        for finger, tap in enumerate(taps):
            turn = 0.3 * tap + 0.13 * finger - 0.3
            pose[f"{side} finger {finger}"] = palm @ rigid(PALM + 1, 3.4 * finger - 5.6, turn)
        return pose

    def _visit(self, time: float) -> Pose:
        """Someone walks through, nearer to the camera, from the left and the right in turn."""
        occasion, phase = _VISIT.progress(time, self._seed + 1)
        if not 0 < phase < 1:
            return {}
        stride = math.sin(7 * math.pi * phase)
        hip = rigid(-130 + 900 * phase, 252 + 4 * stride**2, 0.04, zoom=1.25)
        if occasion % 2:
            hip = np.array([[-1, 0, 640], [0, 1, 0], [0, 0, 1]]) @ hip
        return {
            "visitor leg 0": hip @ rigid(0, 0, math.pi / 2 + 0.33 * stride),
            "visitor leg 1": hip @ rigid(0, 0, math.pi / 2 - 0.33 * stride),
            "visitor head": hip @ rigid(1, -108),
            "visitor trunk": hip,
            "visitor arm": hip @ rigid(-2, -88, math.pi / 2 + 0.3 * stride),
        }


def _ease(share: float) -> float:
    share = min(max(share, 0), 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


def _corner(side: float, other_side: float, opposite: float) -> float:
    return math.acos((side**2 + other_side**2 - opposite**2) / (2 * side * other_side))
