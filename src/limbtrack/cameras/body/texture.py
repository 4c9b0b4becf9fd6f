"""Matching the pattern on each limb's surface to how it looked before.

The pattern fixes what edges cannot: sliding along a limb, and its twist. Since the samples lie on
the tube and not on the picture, a limb that turns or foreshortens still matches.
"""

import math

import numpy as np
from numba import njit

from limbtrack.cameras.body.pose import STATIONS
from limbtrack.cameras.body.view import View

TERMS = 7  # of a limb: both joints, and its twist
SAMPLES = 280
WEIGHT = 3  # a sample's column after its colour; 0 if it is hidden or faces away

_ALONG = np.linspace(0, len(STATIONS) - 1.001, SAMPLES)  # in stations
_TURNS = np.arange(SAMPLES) * math.pi * (3 - math.sqrt(5))  # the golden angle spreads them evenly
_SPIRAL = np.column_stack([_ALONG, np.cos(_TURNS), np.sin(_TURNS)])
_SPACINGS = (2, 1)  # for each blur, the pixels to either side over which slopes are taken
_LEAST_FACING = 0.4
_NOISE = 4.0  # levels; a sample's pull halves at this difference
_RESEMBLANCE_POWER = 3  # a pattern that no longer matches soon stops counting


def sample_skin(view: View, radii: np.ndarray, blur: int) -> np.ndarray:
    """The samples (L, K, 4) on every limb, as one camera sees them."""
    return _sampled(view, radii, blur, np.empty((0, SAMPLES, 3, TERMS), np.float32))


def match_skin(
    view: View, radii: np.ndarray, blur: int, looks: np.ndarray, trusts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each limb's normal equations (L, 7, 8) from earlier `looks`, and its resemblance to each.

    `looks` (2, L, K, 4) are samples, and count by their `trusts`. Resemblance is from 0 to 1.
    """
    slopes = np.empty((len(radii), SAMPLES, 3, TERMS), np.float32)
    skin = _sampled(view, radii, blur, slopes)
    equations, resemblances = np.zeros((len(radii), TERMS, TERMS + 1)), np.zeros(looks.shape[:2])
    _match(skin, slopes, looks, trusts, equations, resemblances)
    return equations, resemblances


def _sampled(view: View, radii: np.ndarray, blur: int, slopes: np.ndarray) -> np.ndarray:
    skin, layout = np.zeros((len(radii), SAMPLES, WEIGHT + 1), np.float32), view.layout
    _sample(
        view.blurred[blur],
        _SPACINGS[blur],
        view.owners,
        view.camera.centre,
        layout.stations,
        layout.pixels,
        layout.slopes,
        view.pose.axes,
        radii,
        skin,
        slopes,
    )
    return skin


@njit(cache=True, nogil=True, fastmath=True)
def _colour(levels: np.ndarray, at: int, row: int, right: float, down: float) -> float:
    """Between the pixel `at` of a flattened picture and its neighbours."""
    top, bottom = levels[np.uint64(at)] * 1.0, levels[np.uint64(at + row)] * 1.0
    top += (levels[np.uint64(at + 3)] - top) * right
    bottom += (levels[np.uint64(at + row + 3)] - bottom) * right
    return top + (bottom - top) * down


@njit(cache=True, nogil=True, fastmath=True)
def _dot(a: tuple[float, float, float], b: tuple[float, float, float]) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True, nogil=True, fastmath=True)
def _mix(
    a: tuple[float, float, float], of_a: float, b: tuple[float, float, float], of_b: float
) -> tuple[float, float, float]:
    return a[0] * of_a + b[0] * of_b, a[1] * of_a + b[1] * of_b, a[2] * of_a + b[2] * of_b


@njit(cache=True, nogil=True)
def _row(table: np.ndarray, row: int) -> tuple[float, float, float]:
    return table[row, 0], table[row, 1], table[row, 2]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _sample(
    picture: np.ndarray,
    spacing: int,
    owners: np.ndarray,
    eye: np.ndarray,
    stations: np.ndarray,
    pixels: np.ndarray,
    pixel_slopes: np.ndarray,
    axes: np.ndarray,
    radii: np.ndarray,
    skin: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """`slopes`, of the colours by the limb's terms, are left out if they have no rows."""
    rows, columns = owners.shape
    levels, row = picture.reshape(-1), 3 * columns
    for limb in range(len(radii)):
        first, second, along = _row(axes[limb], 0), _row(axes[limb], 1), _row(axes[limb], 2)
        span = _dot(_mix(_row(stations[limb], -1), 1.0, _row(stations[limb], 0), -1.0), along)
        length, known = max(span / (STATIONS[-1] - STATIONS[0]), 1e-3), -1
        to_eye = x_slopes = y_slopes = along
        for k in range(SAMPLES):
            at, cosine, sine = int(_SPIRAL[k, 0]), _SPIRAL[k, 1], _SPIRAL[k, 2]
            if at != known:
                to_eye = _mix((eye[0], eye[1], eye[2]), 1.0, _row(stations[limb], at), -1.0)
                to_eye = _mix(to_eye, 1 / math.sqrt(_dot(to_eye, to_eye) + 1e-24), to_eye, 0.0)
                known = at
                x_slopes = _row(pixel_slopes[limb, at], 0)
                y_slopes = _row(pixel_slopes[limb, at], 1)
            outward = _mix(first, cosine, second, sine)
            facing = _dot(outward, to_eye)
            if facing <= _LEAST_FACING:
                continue
            past = _SPIRAL[k, 0] - at
            radius = radii[limb, at] * (1 - past) + radii[limb, at + 1] * past
            x = pixels[limb, at, 0] * (1 - past) + pixels[limb, at + 1, 0] * past
            y = pixels[limb, at, 1] * (1 - past) + pixels[limb, at + 1, 1] * past
            x, y = x + radius * _dot(x_slopes, outward), y + radius * _dot(y_slopes, outward)
            if not (spacing <= x < columns - 1 - spacing and spacing <= y < rows - 1 - spacing):
                continue
            owner = owners[int(y + 0.5), int(x + 0.5)]
            if owner != 0 and owner != limb + 1:
                continue
            skin[limb, k, WEIGHT] = min(3 * (facing - _LEAST_FACING), 1.0)
            share = STATIONS[at] * (1 - past) + STATIONS[at + 1] * past
            around = _mix(second, cosine * radius, first, -sine * radius)
            right, down = x - int(x), y - int(y)
            for plane in range(3):
                level = int(y) * row + 3 * int(x) + plane
                skin[limb, k, plane] = _colour(levels, level, row, right, down)
                if not len(slopes):
                    continue
                by_x = _colour(levels, level + 3 * spacing, row, right, down)
                by_x -= _colour(levels, level - 3 * spacing, row, right, down)
                by_y = _colour(levels, level + row * spacing, row, right, down)
                by_y -= _colour(levels, level - row * spacing, row, right, down)
                pull = _mix(x_slopes, by_x / (2 * spacing), y_slopes, by_y / (2 * spacing))
                # When the limb swings, its surface moves along it.
                swing = _dot(pull, along) * radius / length
                for i in range(3):
                    slopes[limb, k, plane, i] = pull[i] * (1 - share) + swing * outward[i]
                    slopes[limb, k, plane, 3 + i] = pull[i] * share - swing * outward[i]
                slopes[limb, k, plane, 6] = _dot(pull, around)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _match(
    now: np.ndarray,
    slopes: np.ndarray,
    looks: np.ndarray,
    trusts: np.ndarray,
    equations: np.ndarray,
    resemblances: np.ndarray,
) -> None:
    """Robust least squares, with each plane's mean taken out to allow for changes of light."""
    seen, weights = np.empty(SAMPLES, np.uint32), np.empty(SAMPLES)
    # By sample that is seen. The last of the rows holds the misses, summed by pull.
    rows, pulls = np.empty((TERMS + 1, 3 * SAMPLES)), np.empty(3 * SAMPLES)
    own_pulls, misses = np.empty(3 * SAMPLES), np.empty(3 * SAMPLES)
    for limb in range(len(now)):
        count = 0
        for k in range(SAMPLES):
            seen[count] = k
            count += now[limb, k, WEIGHT] > 0
        for i in range(3 * count):
            pulls[i] = rows[TERMS, i] = 0.0
        for look in range(len(looks)):
            before, total, mismatch, energy = looks[look, limb], 0.0, 0.0, 0.0
            for i in range(count):
                weights[i] = now[limb, seen[i], WEIGHT] * before[seen[i], WEIGHT]
                total += weights[i]
            if total < 5:
                continue
            for plane in range(3):
                now_sum = before_sum = 0.0
                for i in range(count):
                    now_sum += weights[i] * now[limb, seen[i], plane]
                    before_sum += weights[i] * before[seen[i], plane]
                for i in range(count):
                    shown = now[limb, seen[i], plane] - now_sum / total
                    wanted = before[seen[i], plane] - before_sum / total
                    miss = misses[plane * count + i] = wanted - shown
                    mismatch += weights[i] * min(miss * miss, 400.0)
                    energy += weights[i] * (min(shown * shown, 400.0) + min(wanted * wanted, 400.0))
                    own_pulls[plane * count + i] = weights[i] / (_NOISE**2 + miss * miss)
            resemblances[look, limb] = max(1 - (mismatch + 20) / (energy + 20), 0.0)
            trust = trusts[look] * resemblances[look, limb] ** _RESEMBLANCE_POWER
            for i in range(3 * count):
                pulls[i] += trust * own_pulls[i]
                rows[TERMS, i] += trust * own_pulls[i] * misses[i]
        for m in range(TERMS):
            for plane in range(3):
                total, mean = 1e-30, 0.0
                for i in range(count):
                    total += pulls[plane * count + i]
                    mean += pulls[plane * count + i] * slopes[limb, seen[i], plane, m]
                for i in range(count):
                    rows[m, plane * count + i] = slopes[limb, seen[i], plane, m] - mean / total
            for n in range(m + 1):
                total = 0.0
                for i in range(3 * count):
                    total += pulls[i] * rows[m, i] * rows[n, i]
                equations[limb, m, n] = equations[limb, n, m] = total
            total = 0.0
            for i in range(3 * count):
                total += rows[m, i] * rows[TERMS, i]
            equations[limb, m, TERMS] = total
