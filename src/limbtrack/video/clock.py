"""From a file's timestamps to real time."""

import math

import numpy as np

_STEADY_SHARE = 0.9
_PAUSE_FRAMES, _PAUSE_S = 5, 0.3
_SLOWEST_PLAYBACK_RATE = 23
_FASTEST_ORDINARY_RATE = 61


def usual_rate(times: np.ndarray) -> float:
    """Frames a second where none is dropped. Averaging undoes stamps rounded to milliseconds."""
    steps = np.diff(times)
    middle = np.quantile(steps, 0.5, method="lower")
    return float(1 / steps[np.abs(steps - middle) <= 0.34 * middle].mean())


def pauses(times: np.ndarray) -> np.ndarray:
    """The frames after which an otherwise steady recording has a long gap."""
    steps = np.diff(times) * usual_rate(times)
    if np.mean(np.abs(steps - 1) < 0.5) < _STEADY_SHARE:
        return np.empty(0, int)
    return np.flatnonzero((steps > _PAUSE_FRAMES) & (np.diff(times) > _PAUSE_S))


def is_retimed(stored_rate: float, capture_rate: float | None) -> bool:
    """Whether a phone stored slow motion or a time lapse at the speed of playback.

    Ordinary recordings carry the capture rate too, and fall below it in dim light.
    """
    if capture_rate is None or not math.isfinite(capture_rate) or capture_rate <= 0:
        return False
    if capture_rate > 1.5 * stored_rate:
        return capture_rate > _FASTEST_ORDINARY_RATE or stored_rate >= _SLOWEST_PLAYBACK_RATE
    return capture_rate < stored_rate / 1.5
