"""Drawing textured capsules in perspective, by casting a ray through each pixel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from limbtrack.cameras.camera import Camera

TEXELS_PER_METRE = 500
_TEXTURE_SIDE = 256
_LIGHT = (0.3, 0.4, 0.87)


@dataclass(frozen=True)
class Capsule:
    start: np.ndarray
    end: np.ndarray
    radius: float
    front: np.ndarray  # a direction off the axis, with which the texture turns
    material: int


def mottle(colour: Sequence[int], strength: float, check: float, seed: int) -> np.ndarray:
    """A texture that tiles: blotches of several sizes, and a woven check if asked for."""
    chance = np.random.default_rng(seed)
    shade = np.zeros((_TEXTURE_SIDE, _TEXTURE_SIDE), np.float32)
    for blur in (1.5, 4, 10):
        noise = np.tile(chance.normal(size=shade.shape).astype(np.float32), (2, 2))
        middle = np.s_[_TEXTURE_SIDE // 2 : 3 * _TEXTURE_SIDE // 2]
        noise = cv2.GaussianBlur(noise, (0, 0), blur)[middle, middle]
        shade += strength * noise / noise.std() / math.sqrt(3)
    threads = np.tanh(3 * np.sin(np.arange(_TEXTURE_SIDE) * 2 * math.pi / 32))
    shade += check * (threads[:, None] + threads) / 2
    return (np.array(colour) * (1 + shade[..., None])).astype(np.float32)


def draw_capsules(
    picture: np.ndarray,
    depths: np.ndarray,
    camera: Camera,
    directions: np.ndarray,
    capsules: Sequence[Capsule],
    textures: np.ndarray,
) -> None:
    """Paint over `picture` where a capsule is nearer than `depths` along the unit `directions`."""
    cube = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    # Far ones first, so that a soft edge blends with what is behind it.
    for capsule in sorted(
        capsules, key=lambda c: -np.linalg.norm(c.start + c.end - 2 * camera.centre)
    ):
        ends = np.array([capsule.start, capsule.end])
        corners = camera.project(ends[:, None] + capsule.radius * cube).reshape(-1, 2)
        if np.isnan(corners).any():
            continue
        left, top = np.clip(corners.min(axis=0) - 2, 0, camera.size).astype(int)
        right, bottom = np.clip(corners.max(axis=0) + 3, 0, camera.size).astype(int)
        length = float(np.linalg.norm(capsule.end - capsule.start))
        along = (capsule.end - capsule.start) / length
        side = np.cross(along, capsule.front)
        side /= np.linalg.norm(side)
        axes = np.array([np.cross(side, along), side, along])
        _cast(
            picture,
            depths,
            directions,
            (left, top, right, bottom),
            axes,
            axes @ (camera.centre - capsule.start),
            axes @ _LIGHT,
            (length, capsule.radius, camera.focal),
            textures[capsule.material],
        )


@njit(cache=True, nogil=True)
def _cast(
    picture: np.ndarray,
    depths: np.ndarray,
    directions: np.ndarray,
    box: tuple[int, int, int, int],
    axes: np.ndarray,
    eye: np.ndarray,
    light: np.ndarray,
    shape: tuple[float, float, float],
    texture: np.ndarray,
) -> None:
    """In the capsule's own axes, where it runs from the origin along z."""
    length, radius, focal = shape
    ex, ey, ez = eye[0], eye[1], eye[2]
    for row in range(box[1], box[3]):
        for column in range(box[0], box[2]):
            ray = directions[row, column]
            dx = axes[0, 0] * ray[0] + axes[0, 1] * ray[1] + axes[0, 2] * ray[2]
            dy = axes[1, 0] * ray[0] + axes[1, 1] * ray[1] + axes[1, 2] * ray[2]
            dz = axes[2, 0] * ray[0] + axes[2, 1] * ray[1] + axes[2, 2] * ray[2]
            flat = max(dx * dx + dy * dy, 1e-9)
            nearest = -(ex * dx + ey * dy) / flat
            across = (ex + nearest * dx) ** 2 + (ey + nearest * dy) ** 2
            # How near the ray passes to the axis says how much of the pixel is covered.
            height = min(max(ez + nearest * dz, 0.0), length)
            reach = -(ex * dx + ey * dy + (ez - height) * dz)
            gap = math.sqrt(max(ex * ex + ey * ey + (ez - height) ** 2 - reach * reach, 0.0))
            cover = min((radius - gap) * focal / reach + 0.5, 1.0)
            if cover <= 0:
                continue
            depth = nearest - math.sqrt(max(radius * radius - across, 0.0) / flat)
            height = min(max(ez + depth * dz, 0.0), length)
            if height == 0 or height == length:
                reach = -(ex * dx + ey * dy + (ez - height) * dz)
                across = ex * ex + ey * ey + (ez - height) ** 2 - reach * reach
                depth = reach - math.sqrt(max(radius * radius - across, 0.0))
            if depth >= depths[row, column]:
                continue
            if cover > 0.5:
                depths[row, column] = depth
            x, y, z = ex + depth * dx, ey + depth * dy, ez + depth * dz
            lit = 0.75 + 0.3 * (x * light[0] + y * light[1] + (z - height) * light[2]) / radius
            u, v = math.atan2(y, x) * radius * TEXELS_PER_METRE, z * TEXELS_PER_METRE
            i, j = math.floor(u), math.floor(v)
            u, v, side = u - i, v - j, len(texture)
            i0, i1, j0, j1 = i % side, (i + 1) % side, j % side, (j + 1) % side
            for channel in range(3):
                near = texture[j0, i0, channel] * (1 - u) + texture[j0, i1, channel] * u
                far = texture[j1, i0, channel] * (1 - u) + texture[j1, i1, channel] * u
                colour = min(lit * (near * (1 - v) + far * v), 255.0)
                picture[row, column, channel] += cover * (colour - picture[row, column, channel])
