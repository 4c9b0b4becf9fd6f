"""Writing H.264 in MP4, with true times and the sound of the footage."""

from contextlib import ExitStack, closing, suppress
from fractions import Fraction
from itertools import cycle
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from limbtrack.files import whole_file
from limbtrack.model import Size
from limbtrack.video.protocol import Video
from limbtrack.video.sound import has_sound, read_sound

X264_THREADS = 2  # fixed, because x264's output depends on it
# A fixed quantiser spares the analysis that a rate factor needs, a quarter of the time.
QUICK_X264 = {"qp": "23", "preset": "ultrafast", "g": "60", "deblock": "0:0"}
_FINE_X264 = {"crf": "18", "preset": "veryfast", "g": "60"}
_TICKS_A_SECOND = 90_000
_SOUND_RATE = 48_000
_BT709 = 1
_LONE_FRAME_TICKS = _TICKS_A_SECOND // 30
_QUICK_AAC = {"aac_coder": "fast", "aac_pns": "0", "aac_tns": "0", "aac_is": "0", "aac_ms": "0"}
_TO_YUV = np.array(  # BT.709, limited range; the last column is added
    [
        [0.18259, 0.61423, 0.06201, 16],
        [-0.10064, -0.33857, 0.43922, 128],
        [0.43922, -0.39894, -0.04027, 128],
    ],
    np.float32,
)


class VideoWriter:
    """A context manager that leaves a whole file at `path`, or none.

    The first picture's time is the start of the file, and the sound of `sound_from` is taken
    from that time on. An odd width or height gains a copy of its last column or row.
    `quick` is good enough to watch; without it, the video is good enough to track.
    """

    def __init__(
        self, path: Path, size: Size, sound_from: Video | None = None, *, quick: bool = False
    ) -> None:
        self._path, self._size = Path(path), size
        self._sound_from = sound_from
        self._options = dict(QUICK_X264 if quick else _FINE_X264)
        self._as_yuv = _YuvConverter(size)
        self._start_s: float | None = None
        self._held: av.VideoFrame | None = None  # until the next time tells how long it lasts
        self._ticks, self._step = -1, _LONE_FRAME_TICKS
        self._durations: dict[int | None, int] = {}
        self._samples = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            draft = stack.enter_context(whole_file(self._path))
            file = stack.enter_context(draft.open("wb"))
            self._container = av.open(file, "w", format="mp4")
            stack.callback(self._abandon)
            self._pictures = self._container.add_stream("libx264", options=self._options)
            codec = self._pictures.codec_context
            codec.width, codec.height = (side + side % 2 for side in self._size)
            codec.pix_fmt = "yuv420p"
            codec.time_base = self._pictures.time_base = Fraction(1, _TICKS_A_SECOND)
            codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
            codec.color_range = ColorRange.MPEG
            codec.thread_type, codec.thread_count = "FRAME", X264_THREADS
            self._sound = None
            if has_sound(self._sound_from):
                self._sound = self._container.add_stream(
                    "aac", _SOUND_RATE, dict(_QUICK_AAC), layout="stereo", bit_rate=128_000
                )
            self._stack = stack.pop_all()
        return self

    def write(self, picture: np.ndarray, time_s: float) -> None:
        """Add an RGB picture, uint8 (rows, columns, 3). Times must rise."""
        width, height = self._size
        if picture.shape != (height, width, 3):
            raise ValueError(f"a picture of shape {picture.shape} in a {width}x{height} video")
        if self._start_s is None:
            self._start_s = time_s
            if self._sound:
                blocks = read_sound(self._sound_from, _SOUND_RATE, time_s, stereo=True)
                self._blocks = self._stack.enter_context(closing(blocks))
        frame = self._as_yuv(picture)
        ticks = max(round((time_s - self._start_s) * _TICKS_A_SECOND), self._ticks + 1)
        if self._held:
            self._step = ticks - self._ticks
            self._encode(self._held)
            self._add_sound(self._ticks)
        frame.pts, frame.time_base = ticks, Fraction(1, _TICKS_A_SECOND)
        self._held, self._ticks = frame, ticks

    def _encode(self, frame: av.VideoFrame | None) -> None:
        if frame is not None:
            self._durations[frame.pts] = self._step
        for packet in self._pictures.encode(frame):
            packet.duration = self._durations.pop(packet.pts)
            self._container.mux(packet)

    def _add_sound(self, until_ticks: int, last: bool = False) -> None:
        wanted = until_ticks * _SOUND_RATE // _TICKS_A_SECOND
        while self._sound and self._samples < wanted:
            block = next(self._blocks, None)
            if block is None:
                return
            block = block[:, : wanted - self._samples] if last else block
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "fltp", "stereo")
            frame.sample_rate, frame.time_base = _SOUND_RATE, Fraction(1, _SOUND_RATE)
            frame.pts = self._samples
            self._samples += frame.samples
            self._container.mux(self._sound.encode(frame))

    def _finish(self) -> None:
        if self._held is None:
            raise ValueError("a video needs at least one picture")
        self._encode(self._held)
        self._encode(None)
        if self._sound:
            self._add_sound(self._ticks + self._step, last=True)
            self._container.mux(self._sound.encode(None))
        self._container.close()

    def _abandon(self) -> None:
        with suppress(av.FFmpegError, OSError):  # the first error is the one to report
            self._container.close()

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if kind is not None:
            self._stack.__exit__(kind, error, trace)
            return
        with self._stack:
            self._finish()


class _YuvConverter:
    """To 4:2:0 of an even size, in under half the time that FFmpeg's scaler takes.

    It reuses its arrays, since asking the system for fresh ones costs more than the arithmetic.
    """

    def __init__(self, size: Size) -> None:
        columns, rows = (side + side % 2 for side in size)
        self._full = np.empty((rows, columns, 3), np.uint8)
        self._half = np.empty((rows // 2, columns // 2, 3), np.uint8)
        # The writer holds one frame back, and x264 copies what it is given.
        self._planes = cycle(np.empty((2, rows * 3 // 2, columns), np.uint8))

    def __call__(self, picture: np.ndarray) -> av.VideoFrame:
        full, half, planes = self._full, self._half, next(self._planes)
        rows, columns = picture.shape[:2]
        cv2.transform(picture, _TO_YUV, full[:rows, :columns])
        full[rows:] = full[rows - 1]
        full[:, columns:] = full[:, columns - 1, None]
        cv2.resize(full, half.shape[1::-1], half, interpolation=cv2.INTER_AREA)
        cv2.extractChannel(full, 0, planes[: len(full)])
        for channel, plane in enumerate(planes[len(full) :].reshape(2, *half.shape[:2]), 1):
            cv2.extractChannel(half, channel, plane)
        return av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
