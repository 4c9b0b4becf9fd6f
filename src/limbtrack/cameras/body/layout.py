"""How the limbs lie in a window of one camera's picture."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numba import njit

from limbtrack.cameras.body.pose import INNER
from limbtrack.cameras.camera import Camera

_NUDGE = 1e-3
_NUDGES = np.vstack([np.zeros(3), _NUDGE * np.eye(3)])
_SUBPIXEL_BITS = 4
_FAR_OUTSIDE = -1e4
_NEAREST = 0.2  # metres from the lens
_SMALLEST_WINDOW = 16


@dataclass(frozen=True, eq=False)
class Layout:
    """For each limb and station."""

    stations: np.ndarray  # (L, S, 3) in the world
    pixels: np.ndarray  # (L, S, 2), from the window's corner
    slopes: np.ndarray  # (L, S, 2, 3): of the pixels, by the place in the world
    scales: np.ndarray  # (L, S) pixels to the metre
    across: np.ndarray  # (L, 2): at right angles to the limb in the picture

    def paint(self, owners: np.ndarray, radii: np.ndarray, focal: float) -> None:
        """Fill `owners` with the nearest limb at each pixel, counting from 1."""
        owners[:] = 0
        ends = (self.pixels[:, INNER] * 2**_SUBPIXEL_BITS).astype(int).tolist()
        reaches = (radii * self.scales)[:, INNER]
        widths = np.maximum(reaches[:, 1:] + reaches[:, :-1], 1).astype(int).tolist()
        fronts = (focal / self.scales - radii)[:, INNER][:, :-1]
        for piece in np.argsort(-fronts, axis=None).tolist():
            limb, at = divmod(piece, fronts.shape[1])
            start, end = ends[limb][at : at + 2]
            cv2.line(owners, start, end, limb + 1, widths[limb][at], cv2.LINE_8, _SUBPIXEL_BITS)

    def rungs(self, distances: np.ndarray) -> np.ndarray:
        """Pixels (L, S, 2, K, 2) at `distances` (L, S, K) to either side of each station."""
        pixels = np.empty((*self.scales.shape, 2, distances.shape[2], 2), np.float32)
        _rungs(self.pixels, self.scales, self.across, distances, pixels)
        return pixels


@dataclass(frozen=True, eq=False)
class Window:
    """The part of a picture around the limbs, and the lens as it bends their rays."""

    corner: np.ndarray  # int (2,): x and y in the picture
    size: np.ndarray  # int (2,)
    _camera: Camera
    _stations: np.ndarray
    _pixels: np.ndarray
    _slopes: np.ndarray

    @classmethod
    def around(cls, stations: np.ndarray, camera: Camera, margin: float) -> Self:
        """With `margin` metres to spare."""
        nudged = camera.project(stations[:, :, None] + _NUDGES)
        # A limb that reaches behind the lens is left out whole.
        nudged[np.isnan(nudged).any(axis=(1, 2, 3))] = _FAR_OUTSIDE
        nudged = np.clip(nudged, _FAR_OUTSIDE, -_FAR_OUTSIDE)
        pixels = nudged[:, :, 0]
        slopes = ((nudged[:, :, 1:] - nudged[:, :, :1]) / _NUDGE).swapaxes(2, 3).copy()
        depths = np.maximum((stations - camera.centre) @ camera.axes[2], _NEAREST)
        margins, size = margin * camera.focal / depths[..., None], np.array(camera.size)
        low = np.clip((pixels - margins).min(axis=(0, 1)), 0, size - _SMALLEST_WINDOW).astype(int)
        high = np.clip((pixels + margins).max(axis=(0, 1)), low + _SMALLEST_WINDOW, size)
        return cls(low, high.astype(int) - low, camera, stations, pixels - low, slopes)

    def cut(self, picture: np.ndarray) -> np.ndarray:
        (left, top), (width, height) = self.corner, self.size
        return picture[top : top + height, left : left + width]

    def holds(self, pixels: np.ndarray) -> np.ndarray:
        x, y = pixels[..., 0], pixels[..., 1]
        return (x >= 0) & (y >= 0) & (x <= self.size[0] - 1) & (y <= self.size[1] - 1)

    def lay_out(self, stations: np.ndarray) -> Layout:
        """For `stations` near those that the window is around."""
        layout = Layout(
            stations,
            np.empty_like(self._pixels),
            np.empty_like(self._slopes),
            np.empty(stations.shape[:2]),
            np.empty((len(stations), 2)),
        )
        camera, known = self._camera, (self._stations, self._pixels, self._slopes)
        found = layout.pixels, layout.slopes, layout.scales, layout.across
        _lay_out(camera.centre, camera.axes[2], camera.focal, *known, stations, *found)
        return layout


def look_up(picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The nearest values of `picture` at `pixels` (L, ..., 2); zero outside it."""
    places = pixels.reshape(len(pixels), -1, 2).astype(np.float32, copy=False)
    values = cv2.remap(picture, places, None, cv2.INTER_NEAREST)
    return values.reshape(pixels.shape[:-1] + picture.shape[2:])


def hidden(owners: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Which of each limb's `pixels` (L, ..., 2) belong to another limb."""
    owner = look_up(owners, pixels)
    own = np.arange(1, len(pixels) + 1, dtype=np.uint8).reshape(-1, *[1] * (owner.ndim - 1))
    return (owner > 0) & (owner != own)


@njit(cache=True, nogil=True)
def _lay_out(
    eye: np.ndarray,
    forward: np.ndarray,
    focal: float,
    old_stations: np.ndarray,
    old_pixels: np.ndarray,
    old_slopes: np.ndarray,
    stations: np.ndarray,
    pixels: np.ndarray,
    slopes: np.ndarray,
    scales: np.ndarray,
    across: np.ndarray,
) -> None:
    """Perspective is exact, and distortion is taken to be even around each old station."""
    for limb in range(len(stations)):
        for at in range(stations.shape[1]):
            depth = old_depth = 0.0
            for i in range(3):
                depth += (stations[limb, at, i] - eye[i]) * forward[i]
                old_depth += (old_stations[limb, at, i] - eye[i]) * forward[i]
            depth, old_depth = max(depth, _NEAREST), max(old_depth, _NEAREST)
            scales[limb, at] = focal / depth
            for axis in range(2):
                shift = 0.0
                for i in range(3):
                    move = stations[limb, at, i] - old_stations[limb, at, i]
                    shift += old_slopes[limb, at, axis, i] * move * old_depth / depth
                pixels[limb, at, axis] = old_pixels[limb, at, axis] + shift
                for i in range(3):
                    slope = old_slopes[limb, at, axis, i] * old_depth - shift * forward[i]
                    slopes[limb, at, axis, i] = slope / depth
        x, y = pixels[limb, -1, 0] - pixels[limb, 0, 0], pixels[limb, -1, 1] - pixels[limb, 0, 1]
        length = math.sqrt(x * x + y * y + 1e-24)
        across[limb, 0], across[limb, 1] = y / length, -x / length


@njit(cache=True, nogil=True)
def _rungs(
    middles: np.ndarray,
    scales: np.ndarray,
    across: np.ndarray,
    distances: np.ndarray,
    pixels: np.ndarray,
) -> None:
    for limb in range(len(middles)):
        for at in range(middles.shape[1]):
            for axis in range(2):
                middle, metre = middles[limb, at, axis], scales[limb, at] * across[limb, axis]
                for k in range(distances.shape[2]):
                    pixels[limb, at, 0, k, axis] = middle + metre * distances[limb, at, k]
                    pixels[limb, at, 1, k, axis] = middle - metre * distances[limb, at, k]
