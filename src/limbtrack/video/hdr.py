"""High dynamic range as an ordinary screen shows it (ITU-R BT.2100 and BT.2408)."""

from functools import cache

import numpy as np
from numba import njit

_WHITE_NITS = 203  # HLG's 75%, which becomes SDR white
_HLG_PEAK_NITS = 1000
_HLG_GAMMA = 1.2
_SDR_GAMMA = 2.4
_KNEE = 0.9  # above this SDR level highlights are compressed, so that they keep some texture
_BRIGHTEST = 4  # times white; the last entry of the output table
_STEPS = 2**16
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def to_sdr(red: np.ndarray, green: np.ndarray, blue: np.ndarray, curve: str) -> np.ndarray:
    """10-bit BT.2020 planes with the `curve` "HLG" or "PQ", as 8-bit BT.709 RGB."""
    picture = np.empty((*red.shape, 3), np.uint8)
    _map_pixels(red, green, blue, *_tables(curve), picture)
    return picture


@cache
def _tables(curve: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Light for each signal, a gain for each luminance, and the SDR level for each light."""
    signal, steps = np.linspace(0, 1, 1024), np.linspace(0, 1, _STEPS)
    if curve == "HLG":
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, bright)
        nits = _HLG_PEAK_NITS * steps ** (_HLG_GAMMA - 1)
    else:
        power = signal ** (1 / 78.84375)
        light = (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
            16384 / 2610
        )
        nits = np.full(_STEPS, 10_000)
    gain = nits / _WHITE_NITS / _BRIGHTEST * (_STEPS - 1)
    level = (steps * _BRIGHTEST) ** (1 / _SDR_GAMMA)
    rolled = _KNEE + (1 - _KNEE) * np.tanh((level - _KNEE) / (1 - _KNEE))
    level = np.round(255 * np.minimum(level, np.maximum(rolled, _KNEE)))
    return light.astype(np.float32), gain.astype(np.float32), level.astype(np.uint8)


@njit(cache=True, nogil=True)
def _map_pixels(
    red: np.ndarray,
    green: np.ndarray,
    blue: np.ndarray,
    light: np.ndarray,
    gain: np.ndarray,
    level: np.ndarray,
    picture: np.ndarray,
) -> None:
    # Arithmetic and look-ups have loops of their own, so that the arithmetic is vectorised.
    zero, last, width = np.float32(0), np.float32(_STEPS - 1), red.shape[1]
    r, g = np.empty(width, np.float32), np.empty(width, np.float32)
    b, scale = np.empty(width, np.float32), np.empty(width, np.float32)
    steps = np.empty((3, width), np.int32)
    for y in range(red.shape[0]):
        for x in range(width):
            r[x] = light[red[y, x] & 1023]
            g[x] = light[green[y, x] & 1023]
            b[x] = light[blue[y, x] & 1023]
        for x in range(width):
            luminance = _LUMINANCE[0] * r[x] + _LUMINANCE[1] * g[x] + _LUMINANCE[2] * b[x]
            steps[0, x] = np.int32(min(luminance * last, last))
        for x in range(width):
            scale[x] = gain[np.uint32(steps[0, x])]
        for channel in range(3):
            of_r, of_g, of_b = _TO_BT709[channel, 0], _TO_BT709[channel, 1], _TO_BT709[channel, 2]
            for x in range(width):
                mixed = (of_r * r[x] + of_g * g[x] + of_b * b[x]) * scale[x]
                steps[channel, x] = np.int32(min(max(mixed, zero), last))
        for x in range(width):
            for channel in range(3):
                picture[y, x, channel] = level[np.uint32(steps[channel, x])]
