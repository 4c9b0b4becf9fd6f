"""How a pose lies in one camera's picture."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from limbtrack.cameras.body.pose import INNER, Pose, unit
from limbtrack.cameras.camera import Camera

_NUDGE = 1e-3
_NUDGES = np.vstack([np.zeros(3), _NUDGE * np.eye(3)])
_SUBPIXEL_BITS = 4
_FAR_OUTSIDE = -1e4


@dataclass(frozen=True, eq=False)
class Layout:
    """For each limb and station."""

    stations: np.ndarray  # (L, S, 3) in the world
    pixels: np.ndarray  # (L, S, 2)
    slopes: np.ndarray  # (L, S, 2, 3): of the pixels, by the place in the world
    depths: np.ndarray  # (L, S)
    scales: np.ndarray  # (L, S) pixels to the metre
    across: np.ndarray  # (L, 2): at right angles to the limb in the picture

    @classmethod
    def of(cls, pose: Pose, camera: Camera) -> Self:
        stations = pose.stations
        nudged = camera.project(stations[:, :, None] + _NUDGES)
        # A limb that reaches behind the lens is left out whole.
        nudged[np.isnan(nudged).any(axis=(1, 2, 3))] = _FAR_OUTSIDE
        nudged = np.clip(nudged, _FAR_OUTSIDE, -_FAR_OUTSIDE)
        pixels = nudged[:, :, 0].copy()
        slopes = ((nudged[:, :, 1:] - nudged[:, :, :1]) / _NUDGE).swapaxes(2, 3).copy()
        depths = np.maximum((stations - camera.centre) @ camera.axes[2], 0.2)
        across = unit(pixels[:, -1] - pixels[:, 0])[:, ::-1] * (1, -1)
        return cls(stations, pixels, slopes, depths, camera.focal / depths, across)

    def paint(self, owners: np.ndarray, radii: np.ndarray) -> None:
        """Fill `owners` with the nearest limb at each pixel, counting from 1."""
        owners[:] = 0
        ends = (self.pixels[:, INNER] * 2**_SUBPIXEL_BITS).astype(int).tolist()
        reaches = (radii * self.scales)[:, INNER]
        widths = np.maximum(reaches[:, 1:] + reaches[:, :-1], 1).astype(int).tolist()
        fronts = (self.depths - radii)[:, INNER][:, :-1]
        for piece in np.argsort(-fronts, axis=None).tolist():
            limb, at = divmod(piece, fronts.shape[1])
            start, end = ends[limb][at : at + 2]
            cv2.line(owners, start, end, limb + 1, widths[limb][at], cv2.LINE_8, _SUBPIXEL_BITS)

    def rungs(self, distances: np.ndarray) -> np.ndarray:
        """Pixels (L, S, 2, K, 2) at `distances` (L, S, K) to either side of each station."""
        steps = (distances * self.scales[..., None])[..., None] * self.across[:, None, None]
        return self.pixels[:, :, None, None] + np.stack([steps, -steps], axis=2)


def look_up(picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The nearest values of `picture` at `pixels` (L, ..., 2); zero outside it."""
    places = pixels.reshape(len(pixels), -1, 2).astype(np.float32)
    values = cv2.remap(picture, places, None, cv2.INTER_NEAREST)
    return values.reshape(pixels.shape[:-1] + picture.shape[2:])


def hidden(owners: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Which of each limb's `pixels` (L, ..., 2) belong to another limb."""
    owner = look_up(owners, pixels)
    own = np.arange(1, len(pixels) + 1).reshape(-1, *[1] * (owner.ndim - 1))
    return (owner > 0) & (owner != own)
