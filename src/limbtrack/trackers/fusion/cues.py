"""The evidence that a cell is the part's, as log-odds, and its sum."""

import cv2
import numpy as np

from limbtrack.trackers.colour import among_like, colour_planes
from limbtrack.trackers.fusion import kernels
from limbtrack.trackers.fusion.maps import typical, unlikeness
from limbtrack.trackers.fusion.motion import Motion
from limbtrack.trackers.fusion.plate import Plate
from limbtrack.trackers.fusion.tune import HOOK, P, W


def _telling(bins: np.ndarray, sides: np.ndarray, shape: tuple[int, int], floor: float) -> np.ndarray:
    """Log-odds of each cell's bin, by how often it occurs inside and outside the carried mask.

    A cue that does not tell the two apart on this frame thus weighs nothing.
    """
    counts = np.zeros((2, shape[0] * shape[1]), np.float32)
    kernels.count_sides(bins.reshape(-1), sides.reshape(-1), counts)
    counts /= np.maximum(counts.sum(axis=1, keepdims=True), 1)
    outer, inner = (cv2.GaussianBlur(side.reshape(shape), (5, 5), 1) + floor for side in counts)
    return np.log(inner / outer).take(bins)


def gather(colour, motion: Motion, plate: Plate, rested, across):
    inward = motion.inward
    inside, outside = inward > 1, inward < -2
    sides = inside.view(np.int8) - outside.view(np.int8)
    unlike = unlikeness(colour, plate.picture)
    steps = np.log(unlike * (1 / (typical(unlike[outside], 3) + 1.5)) + 0.3) * 5 + 8
    pll = _telling(np.minimum(steps, 31).astype(np.int32), sides * (plate.trust > 0.3), (1, 32), 3e-3) * plate.trust
    bins = np.empty(inward.shape, np.int32)
    usual = max(typical(np.abs(motion.relative[inside])), 0.3)
    kernels.bin_motions(motion.relative.reshape(-1), usual, bins.reshape(-1))
    mll = _telling(bins, sides, (32, 32), 5e-4)
    still = np.log((unlikeness(colour, rested) + 3) / (unlikeness(colour, motion.warped) + 3)).clip(-1.5, 1.5)
    n, d = among_like(colour, colour_planes(motion.warped), motion.carried, P["far"])
    return dict(car=2 * motion.carried - 1, out=np.log(1 + np.maximum(-inward, 0) * (20 / across)), ins=np.log(1 + np.maximum(inward, 0) * (20 / across)),
        mll=mll, pll=pll, still=still, far=np.log((n + 0.03) / (np.maximum(d - n, 0) + 0.03)))


def fuse(cues, colour, part, window, held):
    z = np.zeros(colour.shape[1:], np.float32)
    for k, v in W[0].items():
        z += cues[k] * v
    n, d = among_like(colour, colour, np.tanh(z / 2), 2)
    zc = z.clip(-5, 5)
    n2, d2 = among_like(colour, colour, zc, 4)
    c2 = dict(one=1.0, z=zc, b1u=n / 25, b2=n2 / d2, g=cv2.GaussianBlur(zc, (5, 5), 1.2))
    odds = sum(c2[k] * v for k, v in W[1].items()) * P["gain"] + P["bias"]
    for hook in HOOK:
        hook(part, window, {k: np.broadcast_to(np.float32(v), z.shape) for k, v in cues.items()}, {k: np.broadcast_to(np.float32(v), z.shape) for k, v in c2.items()}, held)
    return odds
