"""From a decoded frame to an upright RGB picture of the size asked for."""

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from limbtrack.model import Size
from limbtrack.video.probe import Probe, Turn

_UNSPECIFIED = 2
_TALLEST_SD = 576
_NO_PICTURE_GREY = 128


class Converter:
    """Keeps its scaler from frame to frame, so it serves one thread at a time."""

    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._scaler = VideoReformatter()

    def __call__(self, frame: av.VideoFrame | None, size: Size) -> np.ndarray:
        if frame is None:
            return blank(size)
        probe = self._probe
        width, height = size[::-1] if probe.turn.transpose else size
        shrinks = width * height < frame.width * frame.height
        flags = Interpolation.AREA if shrinks else Interpolation.BILINEAR
        scaled = self._scaler.reformat(
            frame,
            width,
            height,
            "gbrp10le" if probe.hdr else "rgb24",
            src_colorspace=self._matrix(frame),
            interpolation=flags,
            threads=1,
        )
        if probe.hdr:
            from limbtrack.video.hdr import to_sdr

            picture = to_sdr(
                *(_plane(scaled, number, np.uint16) for number in (2, 0, 1)), probe.hdr
            )
        else:
            picture = scaled.to_ndarray()
        # An RGB frame of the right size comes back as it is, and the decoder may still need it.
        return _upright(picture.copy() if scaled is frame else picture, probe.turn)

    def _matrix(self, frame: av.VideoFrame) -> Colorspace | None:
        """Players take unlabelled HD video for BT.709, where FFmpeg would assume BT.601."""
        if frame.colorspace != _UNSPECIFIED or frame.format.is_rgb or self._probe.codec == "mjpeg":
            return None
        if self._probe.hdr:
            return Colorspace.BT2020
        return Colorspace.ITU709 if min(frame.width, frame.height) > _TALLEST_SD else None


def _plane(frame: av.VideoFrame, number: int, dtype: type) -> np.ndarray:
    plane = frame.planes[number]
    values = np.frombuffer(plane, dtype).reshape(plane.height, -1)
    return np.ascontiguousarray(values[:, : plane.width])


def _upright(picture: np.ndarray, turn: Turn) -> np.ndarray:
    if turn.transpose:
        picture = cv2.transpose(picture)
    if turn.flip_x or turn.flip_y:
        picture = cv2.flip(picture, -1 if turn.flip_x and turn.flip_y else int(turn.flip_x))
    return np.ascontiguousarray(picture)


def resized(picture: np.ndarray, size: Size) -> np.ndarray:
    """A new array, averaged over areas if it is smaller."""
    shrinks = size[0] * size[1] < picture.shape[0] * picture.shape[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def blank(size: Size) -> np.ndarray:
    """What stands for a picture that cannot be decoded."""
    return np.full((size[1], size[0], 3), _NO_PICTURE_GREY, np.uint8)
