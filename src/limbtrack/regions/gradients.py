"""Pictures of edge strength."""

from typing import NamedTuple

import cv2
import numpy as np

TEXTURES = 16  # four directions at four strengths

_BLUR = 0.7
_CHANNEL_WEIGHTS = np.array([[1, 9, 9]], np.float32)  # a change of hue is seldom just a shadow
_RELIEF_BLUR = 1.0
_RELIEF_UNIT = 60  # the gradient that counts as a J of 1
_SURROUND = 6.0
_NOISE = 0.7
_STRENGTHS = (1, 3, 9)


class Edges(NamedTuple):
    """Pictures, or stacks of them."""

    relief: np.ndarray  # the colour gradient, smoothed, on J's scale
    salience: np.ndarray  # the gradient over that of its surroundings: about 1 within a texture
    texture: np.ndarray  # the direction and strength of the gradient, as a class


def wang_gradient(picture: np.ndarray, scales: int) -> np.ndarray:
    """Wang's multiscale morphological gradient (1997) of the grey picture."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    total = np.zeros(grey.shape, np.float32)
    for i in range(1, scales + 1):
        gradient = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2 * i + 1,) * 2, np.uint8))
        total += cv2.erode(gradient, np.ones((2 * i - 1,) * 2, np.uint8))
    return total / scales


def measure_edges(stack: np.ndarray) -> Edges:
    return Edges(*map(np.stack, zip(*map(_measure, stack), strict=True)))


def _measure(picture: np.ndarray) -> Edges:
    lab = _blur(cv2.cvtColor(picture, cv2.COLOR_RGB2Lab).astype(np.float32), _BLUR)
    dx, dy = cv2.Sobel(lab, -1, 1, 0, scale=1 / 8), cv2.Sobel(lab, -1, 0, 1, scale=1 / 8)
    gradient = np.sqrt(cv2.transform(dx * dx + dy * dy, _CHANNEL_WEIGHTS))
    strength, angle = cv2.cartToPolar(cv2.extractChannel(dx, 0), cv2.extractChannel(dy, 0))
    texture = cv2.convertScaleAbs(angle, alpha=4 / np.pi) & 3
    for limit in _STRENGTHS:
        texture += (strength > limit) * np.uint8(4)
    salience = gradient / (_blur(gradient, _SURROUND) + _NOISE)
    return Edges(_blur(gradient, _RELIEF_BLUR) / _RELIEF_UNIT, salience, texture)


def _blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    side = 2 * int(np.ceil(2.5 * sigma)) + 1
    return cv2.GaussianBlur(picture, (side, side), sigma)
