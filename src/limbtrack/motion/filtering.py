"""Gap filling, zero-phase smoothing and derivatives on real timestamps.

Each function takes `values` (T, K), in which a row that holds NaN is unknown.
"""

import math

import numpy as np
from scipy.linalg import solveh_banded

from limbtrack.errors import InputError
from limbtrack.motion.timeline import Timeline

# Below this share of the sampling rate, the smoother's equations lose their precision.
_LOWEST_CUTOFF_SHARE = 1 / 2000


def _known(values: np.ndarray) -> np.ndarray:
    return np.isfinite(values).all(axis=1)


def fill_gaps(timeline: Timeline, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`values` with short gaps bridged by straight lines, and which rows were filled."""
    known = _known(values)
    rows = np.flatnonzero(known)
    filled = np.zeros(len(values), bool)
    result = np.where(known[:, None], values, np.nan)
    if len(rows) < 2:
        return result, filled
    missing_s = np.diff(timeline.times[rows]) - timeline.period
    # The margin lets a gap of exactly the limit pass, however its timestamps were rounded.
    short = (missing_s <= timeline.max_gap_s + timeline.period / 10) & (timeline.max_gap_s > 0)
    filled[rows[0] : rows[-1]] = np.repeat(short, np.diff(rows))
    filled &= ~known
    for column in result.T:
        column[filled] = np.interp(timeline.times[filled], timeline.times[rows], column[rows])
    return result, filled


def usable_cutoff(timeline: Timeline, cutoff_hz: float) -> float:
    """`cutoff_hz`, or 0 if the samples are too far apart to hold anything above it."""
    lowest = _LOWEST_CUTOFF_SHARE / timeline.period
    if 0 < cutoff_hz < lowest:
        raise InputError(f"filter.cutoff_hz: must be at least {lowest:.2g} at this frame rate")
    return cutoff_hz if cutoff_hz * timeline.period < 0.499 else 0.0


def smooth(
    timeline: Timeline, values: np.ndarray, filled: np.ndarray, cutoff_hz: float
) -> np.ndarray:
    """Low-pass `values` without delay; amplitude at `cutoff_hz` falls to 1/sqrt(2).

    This is a discrete cubic smoothing spline. It minimises the squared distance from the samples
    plus a multiple of the squared acceleration, both integrated over time. Its response falls
    with the fourth power of frequency, like a second-order Butterworth filter run both ways, but
    it needs no even grid. `filled` rows have no say, and nothing couples the sides of a gap.
    """
    if not cutoff_hz or len(values) < 3:
        return values
    known = _known(values)
    steps = np.diff(timeline.times) / timeline.period
    before, after = steps[:-1], steps[1:]
    stiffness = (math.sqrt(2) - 1) / (2 * math.sin(math.pi * cutoff_hz * timeline.period)) ** 4
    linked = timeline.joined & known[:-1] & known[1:]
    penalty = stiffness * (linked[:-1] & linked[1:]) * (before + after) / 2
    taps = 2 / (before * (before + after)), -2 / (before * after), 2 / (after * (before + after))

    weights = np.where(filled, 1e-9, timeline.durations / timeline.period)
    bands = np.zeros((3, len(values)))
    bands[0] = weights
    for first in range(3):
        for second in range(first, 3):
            bands[second - first, first : first + len(penalty)] += (
                penalty * taps[first] * taps[second]
            )
    weighted = np.where(known[:, None], values * weights[:, None], 0)
    result = solveh_banded(bands, weighted, lower=True, check_finite=False)
    result[~known] = np.nan
    return result


def _slopes(timeline: Timeline, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope and length of each step, padded so that row t is the step that ends at t."""
    steps = np.full((len(values) + 1, 1), np.nan)
    steps[1:-1, 0] = np.where(timeline.joined, np.diff(timeline.times), np.nan)
    return np.diff(values, axis=0, prepend=np.nan, append=np.nan) / steps, steps


def compute_velocity(timeline: Timeline, values: np.ndarray) -> np.ndarray:
    """The first derivative: central, and one-sided beside a gap."""
    slopes, steps = _slopes(timeline, values)
    before, after = slopes[:-1], slopes[1:]
    central = (before * steps[1:] + after * steps[:-1]) / (steps[:-1] + steps[1:])
    return np.where(np.isnan(before), after, np.where(np.isnan(after), before, central))


def compute_acceleration(timeline: Timeline, values: np.ndarray) -> np.ndarray:
    """The second derivative, which is unknown beside a gap."""
    slopes, steps = _slopes(timeline, values)
    return 2 * np.diff(slopes, axis=0) / (steps[:-1] + steps[1:])


def compute_path_length(timeline: Timeline, values: np.ndarray) -> np.ndarray:
    """The distance travelled so far (T,). The jump across a gap does not count."""
    lengths = np.linalg.norm(np.diff(values, axis=0), axis=1) * timeline.joined
    return np.where(_known(values), np.r_[0, np.nancumsum(lengths)], np.nan)
