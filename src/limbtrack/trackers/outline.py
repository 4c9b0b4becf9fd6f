"""From clicks, strokes, boxes and masks to the areas that the operator meant.

The marks first give a rough guess: the middle of a box, a limb's width around a stroke, or the
region under a click. Colours learnt from that guess, and distances that count edges, refine it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from limbtrack.model import Mask, PartMark, Point, Size
from limbtrack.trackers.colour import (
    among_like,
    colour_bins,
    colour_histogram,
    colour_planes,
    kernel,
)
from limbtrack.trackers.pictures import Pyramid, Window, working_size

Q = dict(cells=140, it=4, col=1.0, geo=1.0, box0=1.5, box1=2.0, st0=1.2, st1=2.0, rad=0.2, flat=0.6, pe=20., sm=2.0, sm2=1.2, seedw=0.1, clip=4.5, own=0.3, floor=6e-5, gb=1.8, far=3.0, geos=1.0, side=0.0)


@dataclass
class _Guess:
    """One mark on its own window."""

    window: Window
    odds: np.ndarray
    inside: np.ndarray
    outside: np.ndarray


def outline(picture: np.ndarray, marks: Sequence[PartMark]) -> dict[str, Mask]:
    """The disjoint areas that one frame's marks mean, on its display-size RGB picture."""
    size = picture.shape[1], picture.shape[0]
    frame = Pyramid(cv2.resize(picture, working_size(size), interpolation=cv2.INTER_AREA))
    cell = size[0] / frame.size[0], size[1] / frame.size[1]
    masks = {name: Mask.crop(area, cell=cell) for name, area in areas(frame, size, marks).items()}
    return {name: mask for name, mask in masks.items() if mask}


def areas(frame: Pyramid, size: Size, marks: Sequence[PartMark]) -> dict[str, np.ndarray]:
    """The same at working size, as bool pictures. `size` is the display size."""
    cell = size[0] / frame.size[0], size[1] / frame.size[1]
    marks = [_to_working(mark, cell) for mark in marks if not mark.hidden]
    owner = np.full(frame.size[::-1], -1, np.int8)
    nearest = np.full(owner.shape, np.inf, np.float32)
    for number, mark in enumerate(marks):
        others = [other for other in marks if other is not mark]
        if mark.mask:
            area, cost = _amend(frame, mark.mask.full(frame.size, cell), mark, others), -1.0
        else:
            area, cost = _cut(frame, mark, others)
        won = area & (cost < nearest)
        owner[won], nearest = number, np.where(won, cost, nearest)
    found = {mark.name: owner == number for number, mark in enumerate(marks)}
    return {name: area for name, area in found.items() if area.any()}


def _to_working(mark: PartMark, cell: tuple[float, float]) -> PartMark:
    """The mark in working pixels, with its clicks as strokes of one vertex."""

    def scaled(*points: Point) -> tuple[Point, ...]:
        return tuple(((x + 0.5) / cell[0] - 0.5, (y + 0.5) / cell[1] - 0.5) for x, y in points)

    strokes = (*(scaled(*stroke) for stroke in mark.strokes), *map(scaled, mark.clicks))
    mark = replace(mark, clicks=(), strokes=strokes, outside=scaled(*mark.outside))
    if mark.box:
        low, high = scaled(mark.box[:2], mark.box[2:])
        mark = replace(mark, box=(*low, *high))
    return mark


def _amend(
    frame: Pyramid, area: np.ndarray, mark: PartMark, others: Sequence[PartMark]
) -> np.ndarray:
    """A given mask, with what its other entries add and take away."""
    beyond = tuple(line for line in mark.strokes if (_draw(frame.whole, [line]) & ~area).any())
    if beyond:
        area = area | _cut(frame, replace(mark, strokes=beyond), others)[0]
    for point in mark.outside:
        if (_draw(frame.whole, [(point,)]) & area).any():
            kept = tuple(vertex for line in mark.strokes for vertex in line)
            unwanted = PartMark(mark.name, mark.frame, strokes=((point,),), outside=kept)
            area = area & ~_cut(frame, unwanted, ())[0]
    return area & _in_box(frame.whole, mark) if mark.box else area


def _draw(window: Window, lines: Sequence[Sequence[Point]]) -> np.ndarray:
    drawn = np.zeros(window.size[::-1], np.uint8)
    for line in lines:
        cells = (np.array([*line, line[-1]]) - (window.origin.real, window.origin.imag)) / window.cell
        cv2.polylines(drawn, [cells.round().astype(np.int32)], False, 1)
    return drawn.view(bool)


def _box_offsets(window: Window, mark: PartMark) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's offset from the middle of the box, where its sides are at 1."""
    assert mark.box
    x0, y0, x1, y1 = mark.box
    xs = window.origin.real + np.arange(window.width) * window.cell - (x0 + x1) / 2
    ys = window.origin.imag + np.arange(window.height)[:, None] * window.cell - (y0 + y1) / 2
    return np.abs(xs) * 2 / (x1 - x0 + window.cell), np.abs(ys) * 2 / (y1 - y0 + window.cell)


def _in_box(window: Window, mark: PartMark) -> np.ndarray:
    return np.maximum(*_box_offsets(window, mark)) <= 1


def _away_from(cells: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~cells).view(np.uint8), cv2.DIST_L2, 5)


def _window(frame: Pyramid, points: np.ndarray, margin: float) -> Window:
    low = np.maximum(points.min(axis=0) - margin, 0)
    high = np.minimum(points.max(axis=0) + margin, frame.size)
    level = max(round(math.log2(max((high - low).prod(), 1) / Q["cells"] ** 2)), 0)
    return Window.around(level, complex(*low), complex(*high), frame.size)


def _guess(frame: Pyramid, mark: PartMark, others: Sequence[PartMark]) -> _Guess:
    if mark.box:
        corners = np.reshape(mark.box, (2, 2))
        window = _window(frame, corners, 0.3 * np.ptp(corners, axis=0).mean() + 4)
        odds = Q["box0"] - Q["box1"] * np.hypot(*_box_offsets(window, mark)) ** 2
        return _Guess(window, odds, _draw(window, mark.strokes), ~_in_box(window, mark))
    points = np.concatenate(mark.strokes)
    length = max(math.hypot(*np.ptp(line, axis=0)) for line in mark.strokes)
    radius = max(Q["rad"] * length, 3) if length > 6 else max(frame.size) / 25
    window = _window(frame, points, 4 * radius)
    inside = _draw(window, mark.strokes)
    core = inside.astype(np.uint8)
    cv2.fillConvexPoly(core, cv2.convexHull(cv2.findNonZero(core)), 1)
    reach = (_away_from(core.view(bool)) + _away_from(inside)) / 2 * (window.cell / radius)
    return _Guess(window, Q["st0"] - Q["st1"] * reach, inside, reach > Q["far"])


def _cut(
    frame: Pyramid, mark: PartMark, others: Sequence[PartMark]
) -> tuple[np.ndarray, np.ndarray]:
    """The area that a mark means, and how far each pixel is from its seeds."""
    guess = _guess(frame, mark, others)
    window, inside = guess.window, guess.inside
    refused = _draw(window, [(point,) for point in mark.outside])
    outside = (guess.outside | refused) & ~inside
    seeds = inside if inside.any() else guess.odds >= guess.odds.max() - 0.1
    picture = frame.crop(window)
    colour, bins = colour_planes(picture), colour_bins(picture).ravel()
    planes = np.zeros((4, *inside.shape), np.float32)
    planes[:3] = [cv2.GaussianBlur(plane, (3, 3), 0.7) for plane in colour]
    prior = guess.odds.astype(np.float32)
    if refused.any():
        prior -= 3 * np.maximum(_nearer(planes, refused, seeds)[0], 0).clip(max=2)
    odds = prior + _nearer(planes, seeds, outside)[0] * (Q["geo"] if mark.box else Q["geos"])
    for _ in range(Q["it"]):
        share = np.where(outside, 0, 0.5 + 0.5 * np.tanh(odds / 2)).ravel()
        own = colour_histogram(bins, share + seeds.ravel() * (Q["seedw"] * share.sum() / seeds.sum()))
        rest = colour_histogram(bins, 1 - share)
        ratios = np.log((own / own.sum() + Q["floor"]) / (rest / max(rest.sum(), 1) + Q["floor"]))
        looks = ratios.clip(-Q["clip"], Q["clip"]).take(bins).reshape(inside.shape)
        planes[3] = cv2.GaussianBlur(np.tanh(looks / 2), (3, 3), 0.7) * Q["pe"]
        nearer, cost = _nearer(planes, seeds, outside)
        odds = np.where(outside, np.float32(-5), prior + Q["col"] * looks + nearer * (Q["geo"] if mark.box else Q["geos"]))
        near, _ = among_like(colour, colour, np.tanh(odds / 2), 2)
        wide, weights = among_like(colour, colour, odds.clip(-4, 4), 4)
        odds = cv2.GaussianBlur(odds.clip(-4, 4), (5, 5), 1) + Q["sm"] * near / 25 + Q["sm2"] * wide / weights
    core = cv2.dilate(seeds.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    odds = np.where(outside, np.minimum(odds, -1), np.where(core, np.maximum(odds, 1), odds))
    _, pieces = cv2.connectedComponents((odds > 0).view(np.uint8))
    odds[(odds > 0) & ~np.isin(pieces, pieces[seeds])] = -1
    cost = (_away_from(seeds) + Q["own"] * cost) * (window.cell * (Q["side"] + 0.5 if mark.box else 1))
    return frame.whole.take(odds, window, -4) > 0, frame.whole.take(cost, window)


def _nearer(
    planes: np.ndarray, seeds: np.ndarray, rivals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log of how much nearer each cell is to `seeds` than to `rivals`, and the distance."""
    own, other = (np.where(cells, np.float32(0), np.float32(1e4)) for cells in (seeds, rivals))
    right, down = (np.linalg.norm(np.diff(planes, axis=axis), axis=0) for axis in (2, 1))
    right, down = (np.maximum(step - Q["gb"], 0) + np.float32(Q["flat"]) for step in (right, down))
    for distances in (own, other):
        _flood(right, down, distances)
    return np.log((other + 10) / (own + 10)).clip(-3, 3), own


@kernel
def _flood(right: np.ndarray, down: np.ndarray, distances: np.ndarray) -> None:
    """Shorten `distances` along steps of the given costs, in sweeps to and fro."""
    rows, columns = distances.shape
    for sweep in range(6):
        for row in range(rows):
            y = rows - 1 - row if sweep % 2 else row
            source = y + 1 if sweep % 2 else y - 1
            for x in range(columns if row else 0):
                step = down[min(y, source), x]
                distances[y, x] = min(distances[y, x], distances[source, x] + step)
            for x in range(1, columns):
                distances[y, x] = min(distances[y, x], distances[y, x - 1] + right[y, x - 1])
            for x in range(columns - 2, -1, -1):
                distances[y, x] = min(distances[y, x], distances[y, x + 1] + right[y, x])
