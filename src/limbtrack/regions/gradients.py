"""Pictures of edge strength."""

import cv2
import numpy as np


def wang_gradient(picture: np.ndarray, scales: int) -> np.ndarray:
    """Wang's multiscale morphological gradient (1997) of the grey picture."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    total = np.zeros(grey.shape, np.float32)
    for i in range(1, scales + 1):
        gradient = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2 * i + 1,) * 2, np.uint8))
        total += cv2.erode(gradient, np.ones((2 * i - 1,) * 2, np.uint8))
    return total / scales


def colour_gradient(picture: np.ndarray) -> np.ndarray:
    lab = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2Lab).astype(np.float32), (0, 0), 1.0)
    dx, dy = cv2.Sobel(lab, -1, 1, 0), cv2.Sobel(lab, -1, 0, 1)
    g = cv2.sqrt(cv2.transform(dx * dx + dy * dy, np.float32([[1, 9, 9]])))
    return cv2.GaussianBlur(g, (0, 0), 0.8) / 500
