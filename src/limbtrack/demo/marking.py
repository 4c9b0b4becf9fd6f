"""The clicks, strokes and boxes that an operator would give for the scene."""

from collections.abc import Sequence

import cv2
import numpy as np

from limbtrack.demo.painting import as_point, moved
from limbtrack.demo.performance import Pose
from limbtrack.model import Mask, PartMark, Point

# A part's sprite, the lines drawn on it in that sprite's units, and whether it is boxed as well.
_GESTURES: dict[str, tuple[str, list[list[Point]], bool]] = {
    "head": ("head", [[(14, -24)], [(-6, -42)]], True),
    "trunk": ("trunk", [[(-19, -84), (-17, -45), (-16, -4), (14, -8)]], False),
    "upper arm": ("right upper arm", [[(0, 0), (24, 1), (46, 0)]], False),
    "forearm": ("right forearm", [[(2, 0), (26, 1), (48, 0)]], False),
    "right hand": ("right palm", [[(13, 0)]], True),
    "left hand": ("left palm", [[(13, -1)]], True),
}
_SLACK = 2  # stage units between a part and its box


def mark_part(name: str, frame: int, shown: np.ndarray, pose: Pose | None) -> PartMark:
    """Mark what is `shown` of a part in `pose`, which is in pixels. Without one, give its mask."""
    mask = Mask.crop(shown)
    if mask is None or pose is None:
        return PartMark(name, frame, mask=mask, hidden=mask is None)
    joint, gestures, boxed = _GESTURES[name]
    drawn = [tuple(map(as_point, moved(pose[joint], line).round(1))) for line in gestures]
    drawn = [line for line in drawn if _lies_on(shown, line)]
    if not drawn:  # Something is in the way, so the operator clicks in the middle of the rest.
        depth = cv2.distanceTransform(shown.view(np.uint8), cv2.DIST_L2, 3)
        drawn = [(as_point(np.array(cv2.minMaxLoc(depth)[3])),)]
    rows, columns = mask.cells.shape
    slack = round(_SLACK * float(np.hypot(*pose[joint][0, :2])))
    left, top = mask.left - slack, mask.top - slack
    box = left, top, left + columns - 1 + 2 * slack, top + rows - 1 + 2 * slack
    return PartMark(
        name,
        frame,
        clicks=tuple(line[0] for line in drawn if len(line) == 1),
        strokes=tuple(line for line in drawn if len(line) > 1),
        box=box if boxed else None,
    )


def label_at(labels: np.ndarray, at: Point) -> int | None:
    """None outside the picture."""
    column, row = round(at[0]), round(at[1])
    inside = 0 <= row < labels.shape[0] and 0 <= column < labels.shape[1]
    return int(labels[row, column]) if inside else None


def _lies_on(shown: np.ndarray, line: Sequence[Point]) -> bool:
    steps = np.linspace(0, len(line) - 1, 20 * (len(line) - 1) + 1)
    xs, ys = (np.interp(steps, range(len(line)), axis) for axis in zip(*line, strict=True))
    return all(label_at(shown, at) for at in zip(xs, ys, strict=True))
