"""A file's sound, on the clock of its pictures."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain
from typing import TypeGuard

import av
import numpy as np

from limbtrack.video.container import open_container, read_packets
from limbtrack.video.file import VideoFile
from limbtrack.video.protocol import Video
from limbtrack.video.stamps import LONGEST_PAUSE_S

_SLACK_S = 0.015  # stamps are rounded, so sound is taken as unbroken unless it is further out
_NEW_CLOCK_S = 0.25  # sound that steps back further than this belongs to the next recording
_LEAD_IN_S = 1  # decoders need a few packets to settle after a seek
_STRETCHES = (1 / 64, 8)  # beyond these, what is left of the sound is of no use


def has_sound(video: Video | None) -> TypeGuard[VideoFile]:
    return (
        isinstance(video, VideoFile)
        and video.probe.has_sound
        and _STRETCHES[0] <= video.stretch <= _STRETCHES[1]
    )


def read_sound(
    video: Video | None, rate: int, start_s: float = 0.0, stereo: bool = False
) -> Generator[np.ndarray, None, None]:
    """Blocks of float32 samples, (n,) or with `stereo` (2, n); none if there is no sound.

    Sample k belongs to the time `start_s + k / rate` of `video.times`: sound before that is cut
    off, and silence fills a late start or a gap.
    """
    if not has_sound(video):
        return
    stored_rate = round(rate * video.stretch)
    start = video.start_s + start_s / video.stretch
    blocks = _stamped_blocks(video, stored_rate, start, stereo)
    given = 0
    for seconds, block in _on_one_clock(blocks, stored_rate, video.index.joins):
        gap = round((seconds - start) * stored_rate) - given
        silences = (
            np.zeros((len(block), min(gap - done, stored_rate)), np.float32)
            for done in range(0, gap, stored_rate)
        )
        for piece in chain(silences, [block[:, max(-gap, 0) :]]):
            if piece.size:
                given += piece.shape[1]
                yield piece if stereo else piece[0]


def _on_one_clock(
    blocks: Iterator[tuple[float | None, np.ndarray]], rate: int, joins: tuple[float, ...]
) -> Iterator[tuple[float, np.ndarray]]:
    due, shift, shifts = None, 0.0, iter(joins)
    for stamp, block in blocks:
        seconds = (due or 0.0) if stamp is None else stamp + shift
        late = 0.0 if due is None else seconds - due
        if late > LONGEST_PAUSE_S or (joins and late < -_NEW_CLOCK_S):
            seconds -= shift
            shift = next(shifts, shift - late)  # as far as the pictures moved, or else to run on
            seconds += shift
        elif abs(late) < _SLACK_S:
            seconds -= late
        yield seconds, block
        due = seconds + block.shape[1] / rate


def _stamped_blocks(
    video: VideoFile, rate: int, start: float, stereo: bool
) -> Iterator[tuple[float | None, np.ndarray]]:
    with open_container(video.file) as container:
        decodable = [stream for stream in container.streams.audio if stream.codec_context]
        best = container.streams.best("audio")
        stream = next((stream for stream in decodable if stream is best), decodable[0])
        if start - video.start_s > _LEAD_IN_S and not video.index.joins:
            with suppress(av.FFmpegError):
                container.seek(round((start - _LEAD_IN_S) * av.time_base))
        resampler, form = None, None
        for packet in chain(read_packets(container, stream), [None]):
            frames = []
            with suppress(av.FFmpegError):  # a damaged packet becomes a gap
                frames = stream.decode(packet)
            for frame in frames:
                found = (frame.format.name, frame.layout.name, frame.sample_rate)
                if resampler is None or found != form:
                    resampler = av.AudioResampler("fltp", "stereo" if stereo else "mono", rate)
                    form = found
                yield from ((block.time, block.to_ndarray()) for block in resampler.resample(frame))
        if resampler:
            yield from ((None, block.to_ndarray()) for block in resampler.resample(None))
