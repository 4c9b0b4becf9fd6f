"""What the layers hand to each other.

Positions are pixels of the picture as a player shows it: x to the right, y down, and (0, 0) the
centre of the top left pixel.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Self

import cv2
import numpy as np

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # x0, y0, x1, y1
Size = tuple[int, int]  # width, height
Progress = Callable[[int, int], None]  # steps done, steps in all

MAX_PARTS = 32


@dataclass(frozen=True, eq=False)
class Mask:
    """An area of the picture, as a crop of the grid on which it was found.

    Cell (row, column) covers `cell` display pixels, and the crop's corner is the corner of grid
    cell (`top`, `left`). A mask from a 4K video thus costs no more than its tracker's grid.
    """

    cells: np.ndarray  # bool (rows, columns)
    left: int = 0
    top: int = 0
    cell: tuple[float, float] = (1.0, 1.0)  # width, height

    @classmethod
    def crop(
        cls, cells: np.ndarray, left: int = 0, top: int = 0, cell: tuple[float, float] = (1.0, 1.0)
    ) -> Self | None:
        """The tightest mask around the true `cells`, or None if there are none."""
        cells = np.ascontiguousarray(cells, dtype=bool)
        x, y, width, height = cv2.boundingRect(cells.view(np.uint8))
        if not width:
            return None
        return cls(cells[y : y + height, x : x + width].copy(), left + x, top + y, cell)

    def window(
        self, size: Size, cell: tuple[float, float] = (1.0, 1.0)
    ) -> tuple[tuple[slice, slice], np.ndarray]:
        """The mask on another grid of `size`: the rows and columns it spans, and its cells."""
        zoom_x, zoom_y = self.cell[0] / cell[0], self.cell[1] / cell[1]
        rows, columns = self.cells.shape
        x0 = min(max(math.floor(self.left * zoom_x), 0), size[0])
        y0 = min(max(math.floor(self.top * zoom_y), 0), size[1])
        x1 = max(min(math.ceil((self.left + columns) * zoom_x), size[0]), x0)
        y1 = max(min(math.ceil((self.top + rows) * zoom_y), size[1]), y0)
        span = np.s_[y0:y1, x0:x1]
        if x0 == x1 or y0 == y1:
            return span, np.zeros((y1 - y0, x1 - x0), bool)
        if zoom_x == zoom_y == 1:
            return span, self.cells[y0 - self.top : y1 - self.top, x0 - self.left : x1 - self.left]
        # Interpolating before the threshold gives a smooth outline, not the grid's steps.
        to_cells = np.array(
            [
                [1 / zoom_x, 0, (x0 + 0.5) / zoom_x - 0.5 - self.left],
                [0, 1 / zoom_y, (y0 + 0.5) / zoom_y - 0.5 - self.top],
            ]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        shades = self.cells.astype(np.uint8) * 255
        return span, cv2.warpAffine(shades, to_cells, (x1 - x0, y1 - y0), flags=flags) > 127

    def full(self, size: Size, cell: tuple[float, float] = (1.0, 1.0)) -> np.ndarray:
        """The mask as a whole bool picture of `size`, whose pixels span `cell` display pixels."""
        picture = np.zeros(size[::-1], bool)
        span, cells = self.window(size, cell)
        picture[span] = cells
        return picture


@dataclass(frozen=True)
class PartMark:
    """What the operator said of one part on one frame."""

    name: str
    frame: int
    clicks: tuple[Point, ...] = ()
    strokes: tuple[tuple[Point, ...], ...] = ()
    outside: tuple[Point, ...] = ()  # the marks file's `not`
    box: Box | None = None
    mask: Mask | None = None
    hidden: bool = False


@dataclass(frozen=True)
class PointMark:
    """A landmark on one frame. It has no position where the operator marked it hidden."""

    name: str
    frame: int
    at: Point | None
    on: str | None = None


@dataclass(frozen=True)
class Marks:
    """All marks of a video, at most one for a name on a frame."""

    parts: tuple[PartMark, ...] = ()
    points: tuple[PointMark, ...] = ()

    @property
    def part_names(self) -> tuple[str, ...]:
        """In order of first mention, which numbers the parts in masks."""
        return tuple(dict.fromkeys(mark.name for mark in self.parts))

    @property
    def point_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(mark.name for mark in self.points))

    @property
    def names(self) -> tuple[str, ...]:
        """Parts first, which is the order of every table of results."""
        return self.part_names + self.point_names

    @property
    def each(self) -> tuple[PartMark | PointMark, ...]:
        return (*self.parts, *self.points)

    @property
    def frames(self) -> list[int]:
        return sorted({mark.frame for mark in self.each})

    def on_frame(self, frame: int) -> "Marks":
        return Marks(
            tuple(mark for mark in self.parts if mark.frame == frame),
            tuple(mark for mark in self.points if mark.frame == frame),
        )


class Status(IntEnum):
    LOST = 0
    INFERRED = 1
    TRACKED = 2
    MARKED = 3


@dataclass(frozen=True, slots=True)
class Sighting:
    """One part or point on one frame. What is not known is NaN."""

    status: Status
    x: float = math.nan
    y: float = math.nan
    confidence: float = math.nan  # 0 to 1
    area: float = math.nan  # square pixels
    angle: float = math.nan  # of the long axis: degrees anticlockwise from the right, in (-90, 90]
    mask: Mask | None = None


LOST = Sighting(Status.LOST)


@dataclass(frozen=True)
class FrameResult:
    frame: int
    sightings: Mapping[str, Sighting] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Tracks:
    """The paths of N names over T frames. What is not known is NaN."""

    names: tuple[str, ...]
    parts: tuple[str, ...]  # the names that are areas; the others are points
    frames: np.ndarray  # int (T,)
    times: np.ndarray  # seconds (T,)
    positions: np.ndarray  # (T, N, 2) pixels, or (T, N, 3) metres
    status: np.ndarray  # uint8 (T, N), values of Status
    confidence: np.ndarray  # (T, N)
    area: np.ndarray  # (T, N)
    angle: np.ndarray  # (T, N)
