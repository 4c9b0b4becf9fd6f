"""A jointed pianist in space: x to the right, y towards the keys, z up, in metres."""

import math

import cv2
import numpy as np

from limbtrack.demo.performance import Wander
from limbtrack.demo.solids import Capsule, mottle

SIDES = {"left": -1, "right": 1}
_JOINTS = ("shoulder", "elbow", "wrist", "knuckle", "hip")
POINTS = ("neck", *(f"{side} {joint}" for joint in _JOINTS for side in SIDES))

_UPPER_ARM, _FOREARM, _PALM = 0.30, 0.26, 0.09
_SKIN, _SHIRT, _TROUSERS, _HAIR, _WOOD, _KEYS = range(6)
_X, _Y, _Z = np.eye(3)


def textures(seed: int) -> np.ndarray:
    materials = (
        ((216, 166, 138), 0.035, 0),
        ((52, 116, 150), 0.07, 0.16),
        ((62, 62, 78), 0.08, 0),
        ((74, 52, 36), 0.15, 0),
        ((92, 58, 42), 0.07, 0),
        ((228, 226, 218), 0.02, 0.1),
    )
    return np.array([mottle(*material, seed + i) for i, material in enumerate(materials)])


def furniture() -> list[Capsule]:
    """A stage piano on a stand, and a bench."""
    bars = [((-0.68, y, 0.69), (0.68, y, 0.69), 0.035, _KEYS) for y in (0.47, 0.52, 0.57)]
    bars += [((-0.68, y, 0.71), (0.68, y, 0.71), 0.055, _WOOD) for y in (0.64, 0.70)]
    bars += [((-0.32, y, 0.42), (0.32, y, 0.42), 0.05, _WOOD) for y in (-0.13, -0.05, 0.03, 0.11)]
    for side in SIDES.values():
        bars += [((0.62 * side, 0.62, 0), (0.62 * side, 0.62, 0.68), 0.03, _WOOD)]
        bars += [((0.28 * side, y, 0), (0.28 * side, y, 0.4), 0.022, _WOOD) for y in (-0.12, 0.1)]
    return [Capsule(np.array(a), np.array(b), r, _Y, material) for a, b, r, material in bars]


class Pianist:
    """The trunk leans, sways and turns; the hands run along the keys and lift off them."""

    def __init__(self, seed: int) -> None:
        self._trunk = Wander([0.3, 0.22, 0.25], [seed, 1])
        self._arms = {
            side: Wander([0.4, 0.6, 0.5, 0.9], [seed, 2 + x]) for side, x in SIDES.items()
        }

    def pose(self, time: float) -> tuple[dict[str, np.ndarray], list[Capsule]]:
        """The joints' centres, and the body around them."""
        lean, sway, turn = self._trunk(time)
        seat = np.array([0, 0, 0.56])

        def turned(height: float) -> np.ndarray:
            """The pelvis stays on the bench, so the spine twists more the higher it is."""
            twist = 10 * turn * min(height / 0.4, 1)
            return cv2.Rodrigues(np.radians([-10 - 8 * lean, 7 * sway, twist]))[0]

        def trunk(x: float, y: float, z: float) -> np.ndarray:
            return seat + turned(z) @ (x, y, z)

        front = turned(0.4) @ _Y

        joints = {"neck": trunk(0, 0, 0.54)}
        body = [
            Capsule(trunk(0, 0, 0.05), trunk(0, 0, 0.2), 0.11, turned(0.1) @ _Y, _SHIRT),
            Capsule(trunk(0, 0, 0.2), trunk(0, 0, 0.41), 0.11, turned(0.3) @ _Y, _SHIRT),
            Capsule(trunk(0, 0, 0.5), trunk(0, 0.01, 0.62), 0.05, front, _SKIN),
            Capsule(trunk(0, 0.035, 0.66), trunk(0, 0.025, 0.71), 0.078, front, _SKIN),
            Capsule(trunk(0, 0.0, 0.70), trunk(0, 0.01, 0.73), 0.085, front, _HAIR),
        ]
        for side, x in SIDES.items():
            hip, shoulder = seat + 0.09 * x * _X, trunk(0.18 * x, 0, 0.48)
            knee, ankle = hip + np.array([(0.04 * x, 0.42, -0.03), (0.03 * x, 0.47, -0.48)])
            elbow, wrist, knuckle = self._arm(side, time, shoulder)
            places = (shoulder, elbow, wrist, knuckle, hip)
            joints |= {f"{side} {name}": at for name, at in zip(_JOINTS, places, strict=True)}
            waist = trunk(0.065 * x, 0, 0.24)
            hinge = np.cross(elbow - shoulder, wrist - elbow)
            body += [
                Capsule(trunk(0.06 * x, 0, 0.08), waist, 0.095, turned(0.15) @ _Y, _SHIRT),
                Capsule(waist, trunk(0.075 * x, 0, 0.4), 0.095, turned(0.32) @ _Y, _SHIRT),
                Capsule(trunk(0.03 * x, 0, 0.505), shoulder, 0.052, front, _SHIRT),
                Capsule(hip, knee, 0.08, _Z, _TROUSERS),
                Capsule(knee, ankle, 0.055, _Y, _TROUSERS),
                Capsule(ankle - 0.04 * _Z, ankle + 0.16 * _Y - 0.045 * _Z, 0.04, _Z, _HAIR),
                Capsule(shoulder, 0.45 * shoulder + 0.55 * elbow, 0.05, hinge, _SHIRT),
                Capsule(shoulder, elbow, 0.041, hinge, _SKIN),
                Capsule(elbow, (elbow + wrist) / 2, 0.036, hinge, _SKIN),
                Capsule(elbow, wrist, 0.027, _Z, _SKIN),
            ]
            across = np.cross(knuckle - wrist, _Z) / _PALM
            for finger, spread in enumerate((-0.027, -0.009, 0.009, 0.027)):
                base = knuckle + spread * across
                tap = 0.012 * math.sin(9 * time + 2.1 * finger + x)
                tip = base + 0.6 * (knuckle - wrist) + 0.3 * spread * across + (tap - 0.035) * _Z
                body.append(Capsule(wrist + 0.4 * spread * across, base, 0.016, _Z, _SKIN))
                body.append(Capsule(base, tip, 0.009, _Z, _SKIN))
        return joints, body

    def _arm(self, side: str, time: float, shoulder: np.ndarray) -> tuple[np.ndarray, ...]:
        run, lift, swing, flex = self._arms[side](time)
        x = SIDES[side]
        wrist = np.array([0.26 * x + 0.17 * run, 0.4, 0.8 + 0.1 * lift**2])
        reach = min(float(np.linalg.norm(wrist - shoulder)), _UPPER_ARM + _FOREARM - 0.01)
        towards = _unit(wrist - shoulder)
        wrist = shoulder + reach * towards
        along = (reach**2 + _UPPER_ARM**2 - _FOREARM**2) / (2 * reach)
        hang = (0.45 + 0.3 * swing) * x * _X - _Z
        hang = _unit(hang - (hang @ towards) * towards)
        elbow = shoulder + along * towards + math.sqrt(_UPPER_ARM**2 - along**2) * hang
        hand = _unit(0.5 * _unit(wrist - elbow) + 0.5 * _Y + (0.25 * flex - 0.1) * _Z)
        return elbow, wrist, wrist + _PALM * hand


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
