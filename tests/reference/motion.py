"""Slow, literal forms of the smoother and of the longest hold."""

import numpy as np


def smooth(times, values, durations, stiffness):
    """Minimise sum(duration * (mean of the error)**2 + duration * stiffness * acceleration**2)."""
    mean, bend = np.eye(len(times)), np.zeros((len(times), len(times)))
    for row in range(1, len(times) - 1):
        near = slice(row - 1, row + 2)
        mean[row, near] = 0.25, 0.5, 0.25
        bend[row, near] = 2 * np.polyfit(times[near] - times[row], np.eye(3), 2)[0]
    fit, penalty = (operator.T @ np.diag(durations) @ operator for operator in (mean, bend))
    return np.linalg.solve(fit + stiffness * penalty, fit @ values)


def longest_hold(times, values, joined, tolerance):
    return max(
        times[last] - times[first]
        for first in range(len(times))
        for last in range(first, len(times))
        if np.ptp(values[first : last + 1]) <= 2 * tolerance and joined[first:last].all()
    )
