"""Giving each cell to one part."""

from collections.abc import Sequence

import cv2
import numpy as np

from limbtrack.trackers.fusion.part import Claim
from limbtrack.trackers.fusion.tune import P


def _in_reach(claim: Claim, odds: np.ndarray) -> np.ndarray:
    """`odds` without the specks, and the patches that lie away from where the part has been."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats((odds > 0).view(np.uint8))
    if count < 2:
        return odds
    areas = stats[:, cv2.CC_STAT_AREA]
    stray = (np.bincount(labels[claim.near], minlength=count) == 0) | (areas < 0.006 * areas[1:].max())
    stray[0] = False
    return np.where(stray[labels], np.float32(-1), odds) if stray.any() else odds


def _meet(a: Claim, b: Claim) -> bool:
    (low_a, high_a), (low_b, high_b) = a.window.corners(a.odds > 0), b.window.corners(b.odds > 0)
    gaps = (low_a - high_b, low_b - high_a)
    return all(max(gap.real, gap.imag) < 2 * a.window.cell for gap in gaps)


def divide(claims: Sequence[Claim]) -> list[tuple[np.ndarray, np.ndarray]]:
    for claim in claims:
        claim.odds = _in_reach(claim, claim.odds)
    shares = []
    for claim in claims:
        odds, taken = claim.odds, np.zeros(claim.odds.shape, bool)
        for rival in claims:
            if rival is not claim and _meet(claim, rival):
                wanted = claim.window.take(rival.odds, rival.window, -5)
                lead = claim.right - claim.window.take(rival.right, rival.window, -50)
                odds = np.minimum(odds, np.maximum(lead * 4, -wanted))
                taken |= (odds < 0) & (claim.odds > 0)
        shares.append((_in_reach(claim, odds) if taken.any() else odds, taken))
    return shares
