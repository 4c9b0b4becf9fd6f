"""Painting shapes once, and moving the painted sprites about on every frame.

Shapes are given in stage units, so that a drawing is the same at any resolution.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from limbtrack.model import Box, Point

Colour = tuple[float, float, float]
Texture = Callable[[np.ndarray, np.ndarray], np.ndarray]  # x, y to RGB (rows, columns, 3)
Paint = Colour | Texture
Outline = Sequence[Point] | np.ndarray

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
_GRAIN = np.random.default_rng(0).standard_normal((97, 101)).astype(np.float32)


def grain(x: np.ndarray, y: np.ndarray, width: float, height: float) -> np.ndarray:
    """Smooth noise of about unit spread, in blotches of `width` by `height`."""
    return cv2.remap(_GRAIN, x / width, y / height, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def mix(first: Colour | np.ndarray, second: Colour | np.ndarray, share: np.ndarray) -> np.ndarray:
    start = np.asarray(first, np.float32)
    return start + (np.asarray(second, np.float32) - start) * np.clip(share, 0, 1)[..., None]


def bands(position: np.ndarray, period: float, share: float = 0.5) -> np.ndarray:
    """1 on a `share` of every `period` and 0 between, with soft edges."""
    return np.clip(share * period / 2 - np.abs(position % period - period / 2) + 0.5, 0, 1)


def mottled(colour: Colour, depth: float, width: float, height: float) -> Texture:
    """Plaster, wood or skin: `colour`, varying by a share `depth` at two sizes of blotch."""

    def texture(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        shade = grain(x, y, width, height) + grain(y, x, height * 4, width * 4)
        return np.array(colour, np.float32) * (1 + depth * shade)[..., None]

    return texture


def tint(colour: Colour, factor: float) -> Colour:
    return colour[0] * factor, colour[1] * factor, colour[2] * factor


def rectangle(x0: float, y0: float, x1: float, y1: float) -> np.ndarray:
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)


def oval(x: float, y: float, across: float, down: float, turn: float = 0) -> np.ndarray:
    steps = np.linspace(0, 2 * math.pi, 48, endpoint=False)
    return moved(rigid(x, y, turn), np.c_[across * np.cos(steps), down * np.sin(steps)])


def capsule(start: Point, end: Point, radius: float, end_radius: float | None = None) -> np.ndarray:
    """A line with round ends, which may taper."""
    half = np.linspace(-math.pi / 2, math.pi / 2, 14)
    half += math.atan2(end[1] - start[1], end[0] - start[0])
    arc = np.c_[np.cos(half), np.sin(half)]
    return np.r_[end + arc * (end_radius or radius), start - arc * radius]


def rounded(outline: Outline) -> np.ndarray:
    """A smooth curve inside the corners of `outline`, by Chaikin's corner cutting."""
    points = np.asarray(outline, float)
    for _ in range(3):
        step = np.roll(points, -1, axis=0) - points
        points = np.stack([points + step / 4, points + 3 * step / 4], axis=1).reshape(-1, 2)
    return points


def rigid(x: float, y: float, turn: float = 0, zoom: float = 1) -> np.ndarray:
    """The 3x3 matrix that zooms, turns clockwise by `turn` radians, then moves to (x, y)."""
    cosine, sine = zoom * math.cos(turn), zoom * math.sin(turn)
    return np.array([[cosine, -sine, x], [sine, cosine, y], [0, 0, 1]])


def moved(matrix: np.ndarray, points: Outline | Point) -> np.ndarray:
    return np.asarray(points) @ matrix[:2, :2].T + matrix[:2, 2]


def as_point(position: np.ndarray) -> Point:
    return float(position[0]), float(position[1])


@dataclass(frozen=True, eq=False)
class Sprite:
    pixels: np.ndarray  # uint8 RGBA, premultiplied
    to_stage: np.ndarray  # 3x3, from its pixels to the units in which it was painted

    def shadow(self, softness: float, darkness: float) -> Self:
        """The sprite's blurred silhouette, in black."""
        blur = softness / self.to_stage[0, 0]
        margin = math.ceil(2.5 * blur)
        alpha = np.pad(self.pixels[..., 3], margin)
        pixels = np.zeros((*alpha.shape, 4), np.uint8)
        pixels[..., 3] = cv2.GaussianBlur(alpha, (0, 0), blur) * min(darkness, 1)
        return type(self)(pixels, self.to_stage @ rigid(-margin, -margin))

    def draw(self, picture: np.ndarray, to_picture: np.ndarray) -> None:
        if placed := self._place(picture, to_picture):
            under, pixels = placed
            clear = cv2.cvtColor(~cv2.extractChannel(pixels, 3), cv2.COLOR_GRAY2RGB)
            behind = cv2.multiply(under, clear, scale=1 / 255)
            cv2.add(behind, cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), dst=under)

    def label(self, labels: np.ndarray, to_picture: np.ndarray, label: int) -> None:
        """Give `label` to the pixels of which `draw` covers more than half."""
        if placed := self._place(labels, to_picture):
            under, pixels = placed
            under[pixels[..., 3] > 127] = label

    def _place(
        self, picture: np.ndarray, to_picture: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The window of `picture` that the sprite falls on, and the sprite as it lies there."""
        matrix = (to_picture @ self.to_stage)[:2]
        rows, columns = self.pixels.shape[:2]
        xs, ys = (matrix @ ((0, columns, 0, columns), (0, 0, rows, rows), (1, 1, 1, 1))).tolist()
        x0, x1 = max(int(min(xs)), 0), min(int(max(xs)) + 1, picture.shape[1])
        y0, y1 = max(int(min(ys)), 0), min(int(max(ys)) + 1, picture.shape[0])
        if x0 >= x1 or y0 >= y1:
            return None
        matrix[:, 2] -= x0, y0
        return picture[y0:y1, x0:x1], cv2.warpAffine(self.pixels, matrix, (x1 - x0, y1 - y0))


class Canvas:
    """A transparent sheet over `box`, with `zoom` pixels to a stage unit."""

    def __init__(self, box: Box, zoom: float) -> None:
        self.box = box
        self._zoom = zoom
        self._to_stage = rigid(box[0] + 0.5 / zoom, box[1] + 0.5 / zoom, zoom=1 / zoom)
        shape = math.ceil((box[3] - box[1]) * zoom), math.ceil((box[2] - box[0]) * zoom)
        self._pixels = np.zeros((*shape, 4), np.float32)

    def fill(
        self,
        outline: Outline,
        paint: Paint,
        opacity: float = 1,
        blur: float = 0,
        bulge: float = 0,
    ) -> None:
        """Paint a shape. With `bulge`, that wide a rim is shaded as if the shape were round."""
        points = (np.asarray(outline, float) - self.box[:2]) * self._zoom
        margin = 2 + 2.5 * max(blur, bulge) * self._zoom
        limit = self._pixels.shape[1::-1]
        x0, y0 = np.clip(points.min(axis=0) - margin, 0, limit).astype(int)
        x1, y1 = np.clip(points.max(axis=0) + margin, 0, limit).astype(int)
        if x0 == x1 or y0 == y1:
            return
        cover = self._coverage(points - (x0, y0), x1 - x0, y1 - y0)
        colour = np.full((*cover.shape, 4), 255, np.float32)
        if callable(paint):
            xs, ys = np.arange(x0, x1) + 0.5, np.arange(y0, y1) + 0.5
            xs, ys = xs / self._zoom + self.box[0], ys / self._zoom + self.box[1]
            colour[..., :3] = paint(*np.meshgrid(xs.astype(np.float32), ys.astype(np.float32)))
        else:
            colour[..., :3] = paint
        if bulge:
            height = cv2.GaussianBlur(cover, (0, 0), bulge * self._zoom)
            down, right = np.gradient(height * bulge * self._zoom)
            colour[..., :3] *= (0.68 + 0.36 * height + 0.35 * down - 0.25 * right)[..., None]
        if blur:
            cover = cv2.GaussianBlur(cover, (0, 0), blur * self._zoom)
        cover *= opacity
        under = self._pixels[y0:y1, x0:x1]
        under[:] = cv2.blendLinear(colour, under, cover, 1 - cover)

    def line(
        self, start: Point, end: Point, width: float, paint: Paint, opacity: float = 1
    ) -> None:
        self.fill(capsule(start, end, width / 2), paint, opacity)

    def sprite(self) -> Sprite:
        # As soft as a lens makes it, which also hides the blur that resampling adds and takes away.
        soft = cv2.GaussianBlur(self._pixels, (3, 3), 0.45)
        return Sprite(cv2.convertScaleAbs(soft), self._to_stage)

    def _coverage(self, points: np.ndarray, width: int, height: int) -> np.ndarray:
        fine = math.ceil(4 / self._zoom)
        inside = np.zeros((height * fine, width * fine), np.uint8)
        cv2.fillPoly(inside, [np.rint((points * fine - 0.5) * 16).astype(np.int32)], 255, shift=4)
        cover = cv2.resize(inside, (width, height), interpolation=cv2.INTER_AREA)
        return cover.astype(np.float32) / 255
