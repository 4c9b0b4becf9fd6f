"""Giving each cell to one part."""

from collections.abc import Sequence

import cv2
import numpy as np

from limbtrack.trackers.fusion.part import Claim
from limbtrack.trackers.fusion.tune import P


def _in_one_piece(claim: Claim, odds: np.ndarray, contested: bool = False) -> np.ndarray:
    """`odds` without specks, patches away from where the part has been, and pieces beyond its
    size. Other pieces stay: something may lie across the part."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats((odds > 0).view(np.uint8))
    if count < 2:
        return odds
    areas = stats[:, cv2.CC_STAT_AREA]
    areas[0] = 0
    stray = (np.bincount(labels[claim.near], minlength=count) == 0) | (areas < 0.006 * areas.max())
    if count > 2:
        in_shape = np.bincount(labels[claim.shape > 0], minlength=count) * (areas > 0)
        if contested and P["con"] or areas[in_shape.argmax()] > 0.6 * claim.expected_cells and areas.sum() > P["crowded"] * claim.expected_cells:
            stray |= in_shape < np.minimum(0.3 * areas, in_shape.max())
    stray[0] = False
    return np.where(stray[labels], np.float32(-1), odds) if stray.any() else odds


def divide(claims: Sequence[Claim]) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each claim its final odds, and the cells that it lost to another."""
    wishes = [_in_one_piece(claim, claim.odds) for claim in claims]
    boxes = [claim.window.corners(odds > 0) for claim, odds in zip(claims, wishes, strict=True)]
    shares = []
    for claim, wish, (low, high) in zip(claims, wishes, boxes, strict=True):
        odds = wish
        for rival, rival_wish, (rival_low, rival_high) in zip(claims, wishes, boxes, strict=True):
            gap = max(max(way.real, way.imag) for way in (low - rival_high, rival_low - high))
            if rival is not claim and gap < 2 * claim.window.cell:
                wanted = claim.window.take(rival_wish, rival.window, -5)
                lead = claim.right - claim.window.take(rival.right, rival.window, -50)
                odds = np.minimum(odds, np.maximum(lead * 4, -wanted))
        taken = (odds <= 0) & (wish > 0)
        shares.append((_in_one_piece(claim, odds, True) if taken.any() else odds, taken))
    return shares
