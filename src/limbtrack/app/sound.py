"""A video's sound in pieces, which the page lays end to end."""

import io
import wave
from contextlib import closing

import numpy as np

from limbtrack.video.base import OpenVideo
from limbtrack.video.sound import read_sound

_RATE = 48_000


def wav_piece(video: OpenVideo, start_s: float, seconds: float) -> bytes:
    """A WAV file of just the length asked for, with silence where the video has no sound."""
    samples = np.zeros(round(seconds * _RATE), np.float32)
    filled = 0
    with closing(read_sound(video, _RATE, start_s)) as blocks:
        for block in blocks:
            taken = block[: len(samples) - filled]
            samples[filled : filled + len(taken)] = taken
            filled += len(taken)
            if filled == len(samples):
                break
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, _RATE, len(samples), "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    return content.getvalue()
