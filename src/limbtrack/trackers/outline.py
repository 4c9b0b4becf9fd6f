"""From clicks, strokes, boxes and masks to the areas that the operator meant."""

from collections.abc import Sequence

import cv2
import numpy as np

from limbtrack.model import Mask, PartMark


def outline(picture: np.ndarray, marks: Sequence[PartMark]) -> dict[str, Mask]:
    size = picture.shape[1], picture.shape[0]
    free = np.ones(picture.shape[:2], bool)
    masks = {}
    for mark in marks:
        if mark.hidden:
            continue
        area = mark.mask.full(size) if mark.mask else _cut(picture, mark)
        if mask := Mask.crop(area & free):
            masks[mark.name] = mask
        free &= ~area
    return masks


def _cut(picture: np.ndarray, mark: PartMark) -> np.ndarray:
    strokes = [np.round(s).astype(np.int32) for s in (*mark.strokes, *[[c] for c in mark.clicks])]
    strokes = [np.vstack([stroke, stroke[-1:]]) for stroke in strokes]
    labels = np.zeros(picture.shape[:2], np.uint8)
    if mark.box:
        x0, y0, x1, y1 = (round(value) for value in mark.box)
        cv2.rectangle(labels, (x0, y0), (x1, y1), cv2.GC_PR_FGD, -1)
    else:
        cv2.polylines(labels, strokes, False, cv2.GC_PR_FGD, max(picture.shape) // 12)
    cv2.polylines(labels, strokes, False, cv2.GC_FGD, 3)
    x, y, width, height = cv2.boundingRect(labels)
    pad = max(width, height) // 3
    span = np.s_[max(y - pad, 0) : y + height + pad, max(x - pad, 0) : x + width + pad]
    crop = labels[span].copy()
    if crop.any() and not crop.all():
        cv2.setRNGSeed(0)
        cv2.grabCut(picture[span].copy(), crop, None, None, None, 3, cv2.GC_INIT_WITH_MASK)
    labels[span] = crop
    return (labels & 1) > 0
