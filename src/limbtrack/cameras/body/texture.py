"""Matching the pattern on each limb's surface to how it looked before.

The pattern fixes what edges cannot: sliding along a limb, and its twist. Since the samples lie on
the tube and not on the picture, a limb that turns or foreshortens still matches.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from limbtrack.cameras.body.layout import Layout
from limbtrack.cameras.body.pose import STATIONS, Pose, unit

TERMS = 7  # of a limb: both joints, and its twist

_SAMPLES = 280
_ALONG = np.linspace(0, len(STATIONS) - 1.001, _SAMPLES)  # in stations
_TURNS = np.arange(_SAMPLES) * math.pi * (3 - math.sqrt(5))  # the golden angle spreads them evenly
_SPIRAL = np.column_stack([_ALONG, np.cos(_TURNS), np.sin(_TURNS)])
_LEAST_FACING = 0.4
_NOISE = 4.0  # levels; a sample's pull halves at this difference


@dataclass(frozen=True, eq=False)
class Skin:
    """The samples on every limb, as one camera sees them."""

    colours: np.ndarray  # (L, K, 3)
    weights: np.ndarray  # (L, K): 0 for one that is hidden or faces away
    slopes: np.ndarray  # (L, K, 3, TERMS): of the colours, by the limb's terms


def sample_skin(
    picture: np.ndarray,
    owners: np.ndarray,
    layout: Layout,
    pose: Pose,
    radii: np.ndarray,
    eye: np.ndarray,
    spacing: float,
) -> Skin:
    """`spacing` is the distance in pixels over which slopes are taken, to suit the blur."""
    shape = len(radii), _SAMPLES
    skin = Skin(np.zeros((*shape, 3)), np.zeros(shape), np.zeros((*shape, 3, TERMS)))
    _sample(
        picture,
        owners,
        layout.pixels,
        layout.slopes,
        radii,
        pose.axes,
        np.maximum(np.linalg.norm(pose.spans, axis=1), 1e-3),
        unit(eye - layout.stations),
        _SPIRAL,
        STATIONS,
        spacing,
        skin.colours,
        skin.weights,
        skin.slopes,
    )
    return skin


def match_skin(now: Skin, before: Skin) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each limb's normal equations (L, 7, 7) and (L, 7), and its resemblance from 0 to 1."""
    limbs = len(now.weights)
    equations, resemblances = np.zeros((limbs, TERMS + 1, TERMS + 1)), np.zeros(limbs)
    weights = now.weights * before.weights
    _match(now.colours, before.colours, weights, now.slopes, equations, resemblances)
    return equations[:, :TERMS, :TERMS], equations[:, :TERMS, TERMS], resemblances


@njit(cache=True, nogil=True)
def _colour(picture: np.ndarray, x: float, y: float, plane: int) -> float:
    i, j = int(x), int(y)
    top = picture[j, i, plane] * (i + 1 - x) + picture[j, i + 1, plane] * (x - i)
    bottom = picture[j + 1, i, plane] * (i + 1 - x) + picture[j + 1, i + 1, plane] * (x - i)
    return top * (j + 1 - y) + bottom * (y - j)


@njit(cache=True, nogil=True)
def _sample(
    picture: np.ndarray,
    owners: np.ndarray,
    pixels: np.ndarray,
    pixel_slopes: np.ndarray,
    radii: np.ndarray,
    axes: np.ndarray,
    lengths: np.ndarray,
    to_eye: np.ndarray,
    spiral: np.ndarray,
    stations: np.ndarray,
    spacing: float,
    colours: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
) -> None:
    rows, columns = owners.shape
    outward, pull = np.empty(3), np.empty(3)
    for limb in range(len(radii)):
        for k in range(len(spiral)):
            at, cosine, sine = int(spiral[k, 0]), spiral[k, 1], spiral[k, 2]
            past = spiral[k, 0] - at
            share = stations[at] * (1 - past) + stations[at + 1] * past
            radius = radii[limb, at] * (1 - past) + radii[limb, at + 1] * past
            x = pixels[limb, at, 0] * (1 - past) + pixels[limb, at + 1, 0] * past
            y = pixels[limb, at, 1] * (1 - past) + pixels[limb, at + 1, 1] * past
            facing = 0.0
            for i in range(3):
                outward[i] = cosine * axes[limb, 0, i] + sine * axes[limb, 1, i]
                facing += outward[i] * to_eye[limb, at, i]
                x += pixel_slopes[limb, at, 0, i] * outward[i] * radius
                y += pixel_slopes[limb, at, 1, i] * outward[i] * radius
            within = spacing <= x < columns - 1 - spacing and spacing <= y < rows - 1 - spacing
            if facing <= _LEAST_FACING or not within:
                continue
            owner = owners[int(y + 0.5), int(x + 0.5)]
            if owner != 0 and owner != limb + 1:
                continue
            weights[limb, k] = min(3 * (facing - _LEAST_FACING), 1.0)
            for plane in range(3):
                colours[limb, k, plane] = _colour(picture, x, y, plane)
                by_x = _colour(picture, x + spacing, y, plane) - _colour(
                    picture, x - spacing, y, plane
                )
                by_y = _colour(picture, x, y + spacing, plane) - _colour(
                    picture, x, y - spacing, plane
                )
                lengthwise = twist = 0.0
                for i in range(3):
                    pull[i] = (
                        by_x * pixel_slopes[limb, at, 0, i] + by_y * pixel_slopes[limb, at, 1, i]
                    )
                    pull[i] /= 2 * spacing
                    lengthwise += pull[i] * axes[limb, 2, i]
                    twist += pull[i] * (cosine * axes[limb, 1, i] - sine * axes[limb, 0, i])
                slopes[limb, k, plane, 6] = twist * radius
                for i in range(3):
                    # When the limb swings, its surface moves along it.
                    swing = lengthwise * outward[i] * radius / lengths[limb]
                    slopes[limb, k, plane, i] = pull[i] * (1 - share) + swing
                    slopes[limb, k, plane, 3 + i] = pull[i] * share - swing


@njit(cache=True, nogil=True)
def _match(
    now: np.ndarray,
    before: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
    equations: np.ndarray,
    resemblances: np.ndarray,
) -> None:
    """Robust least squares, with each plane's mean taken out to allow for changes of light."""
    row, sums = np.empty(TERMS + 1), np.empty(TERMS + 1)
    for limb in range(len(weights)):
        total = mismatch = energy = 0.0
        for k in range(weights.shape[1]):
            total += weights[limb, k]
        if total < 5:
            continue
        for plane in range(3):
            now_mean = before_mean = pulls = 0.0
            for k in range(weights.shape[1]):
                now_mean += weights[limb, k] * now[limb, k, plane] / total
                before_mean += weights[limb, k] * before[limb, k, plane] / total
            for m in range(TERMS + 1):
                sums[m] = 0.0
            for k in range(weights.shape[1]):
                weight = weights[limb, k]
                if weight == 0:
                    continue
                seen, wanted = now[limb, k, plane] - now_mean, before[limb, k, plane] - before_mean
                miss = row[TERMS] = wanted - seen
                mismatch += weight * min(miss * miss, 400.0)
                energy += weight * (min(seen * seen, 400.0) + min(wanted * wanted, 400.0))
                pull = weight / (_NOISE**2 + miss * miss)
                pulls += pull
                for m in range(TERMS):
                    row[m] = slopes[limb, k, plane, m]
                for m in range(TERMS + 1):
                    sums[m] += pull * row[m]
                    for n in range(TERMS + 1):
                        equations[limb, m, n] += pull * row[m] * row[n]
            for m in range(TERMS + 1):
                for n in range(TERMS + 1):
                    equations[limb, m, n] -= sums[m] * sums[n] / pulls
        resemblances[limb] = max(1 - (mismatch + 20) / (energy + 20), 0.0)
