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
    zero, last = np.float32(0), np.float32(_STEPS - 1)
    for y in range(red.shape[0]):
        for x in range(red.shape[1]):
            r = light[red[y, x] & 1023]
            g = light[green[y, x] & 1023]
            b = light[blue[y, x] & 1023]
            luminance = _LUMINANCE[0] * r + _LUMINANCE[1] * g + _LUMINANCE[2] * b
            scale = gain[np.uint32(min(luminance * last, last))]
            for channel in range(3):
                mixed = _TO_BT709[channel, 0] * r + _TO_BT709[channel, 1] * g
                mixed += _TO_BT709[channel, 2] * b
                picture[y, x, channel] = level[np.uint32(min(max(mixed * scale, zero), last))]
