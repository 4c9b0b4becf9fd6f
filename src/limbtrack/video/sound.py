"""A file's sound, on the clock of its pictures."""

import warnings
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np

from limbtrack.errors import InputWarning
from limbtrack.video.base import Source
from limbtrack.video.container import STREAM_FORMATS, open_container, read_packets
from limbtrack.video.file import VideoFile
from limbtrack.video.index import LONGEST_PAUSE_S
from limbtrack.video.source import open_video

_SLACK_S = 0.015  # stamps are rounded, so sound is taken as unbroken unless it is further out
_LEAD_IN_S = 1  # decoders need a few packets to settle after a seek
_STRETCHES = (1 / 64, 8)  # beyond these, what is left of the sound is of no use


def has_sound(video: object) -> bool:
    return (
        isinstance(video, VideoFile)
        and video.probe.has_sound
        and _STRETCHES[0] <= video.stretch <= _STRETCHES[1]
    )


def as_video(video: Source | Path | str) -> Source:
    if isinstance(video, Source):
        return video
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return open_video(video)


def read_sound(
    video: Source | Path | str, rate: int, start_s: float = 0.0, stereo: bool = False
) -> Generator[np.ndarray, None, None]:
    """Blocks of float32 samples, (n,) or with `stereo` (2, n); none if there is no sound.

    Sample k belongs to the time `start_s + k / rate` of `video.times`: sound before that is cut
    off, and silence fills a late start or a gap.
    """
    video = as_video(video)
    if not isinstance(video, VideoFile) or not has_sound(video):
        return
    stored_rate = round(rate * video.stretch)
    start = video.start_s + start_s / video.stretch
    given, shift = 0, 0
    joins = video.probe.format in STREAM_FORMATS
    for seconds, block in _stamped_blocks(video, stored_rate, start, stereo):
        gap = 0 if seconds is None else round((seconds - start) * stored_rate) + shift - given
        if joins and given and not -stored_rate / 4 < gap < LONGEST_PAUSE_S * stored_rate:
            shift, gap = shift - gap, 0  # a joined recording, with a clock of its own
        if given and abs(gap) < _SLACK_S * stored_rate:
            gap = 0
        if given + gap > (video.times[-1] - start_s + 3600) * rate if video.has_times else False:
            return  # a damaged stamp, far past the last picture
        silences = (
            np.zeros((len(block), min(gap - done, stored_rate)), np.float32)
            for done in range(0, gap, stored_rate)
        )
        for piece in chain(silences, [block[:, max(-gap, 0) :]]):
            if piece.size:
                given += piece.shape[1]
                yield piece if stereo else piece[0]


def _stamped_blocks(
    video: VideoFile, rate: int, start: float, stereo: bool
) -> Iterator[tuple[float | None, np.ndarray]]:
    with open_container(video.file) as container:
        decodable = [stream for stream in container.streams.audio if stream.codec_context]
        best = container.streams.best("audio")
        stream = next((stream for stream in decodable if stream is best), decodable[0])
        if start - video.start_s > _LEAD_IN_S and video.probe.format in ("mov", "matroska"):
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
