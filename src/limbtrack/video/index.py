"""Which packet is which frame, when it is shown, and where to start decoding for it."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from limbtrack.errors import InputError
from limbtrack.video.container import BARE_FORMATS, STREAM_FORMATS, open_container, picture_stream
from limbtrack.video.packets import UNKNOWN, packet_table
from limbtrack.video.probe import Probe

MAX_REORDERING = 17  # how far from its place in the file a picture can be shown
_DECODING_TIMES_ONLY = BARE_FORMATS | {"avi", "asf"}
LONGEST_PAUSE_S = 10  # as in FFmpeg, a longer jump in a transport stream is a new clock
_MISSING_END_S = 1
_LONGEST_ENCODER_DELAY = 4  # frames


@dataclass(frozen=True, eq=False)
class Index:
    """A packet's *ordinal* is its place in the file; a frame's *number* is its place on screen."""

    packets: np.ndarray  # of packets.PACKET
    numbers: np.ndarray  # of each packet; -1 if it is not shown
    ordinals: np.ndarray  # of each frame
    keys: np.ndarray  # ordinals at which decoding can start
    key_serves: np.ndarray  # the first frame that is right when decoding starts at each key
    in_order: bool  # if not, only the decoder knows which of a few neighbours is shown first
    seconds: np.ndarray | None  # of each frame, on the container's clock; None if it has none
    cut_short: bool

    def key_for(self, number: int) -> int:
        """The place in `keys` of the last one from which frame `number` can be decoded."""
        return max(int(np.searchsorted(self.key_serves, number, "right")) - 1, 0)

    def dependants(self, ordinal: int) -> list[int]:
        """The frames that may be built on a packet, with its own."""
        key = int(np.searchsorted(self.keys, ordinal, "right"))
        end = self.keys[key] if key < len(self.keys) else len(self.numbers)
        numbers = self.numbers[ordinal:end]
        # In an open group, frames that are stored after the next key frame are shown before it.
        leading = self.numbers[end : end + MAX_REORDERING]
        numbers = np.append(numbers, leading[leading < leading[:1]])
        return numbers[numbers >= 0].tolist()


def build_index(path: Path, probe: Probe, cache: Path | None = None) -> Index:
    packets = packet_table(path, cache)
    with open_container(path) as container:
        stream = picture_stream(container, path)
        tick = float(stream.time_base or 0)
        promised_s = _promised_seconds(container, stream, probe)
    cut_short = bool(packets["partial"].any())
    if cut_short:
        packets = packets[: packets["partial"].argmax()]
    if len(packets) <= probe.first_packet:
        raise InputError(f"{path}: cut short before its first whole picture")

    shown = ~packets["hidden"] & ~_second_fields(packets, probe)
    stamps, in_order = _stamps(packets, probe, tick)
    if probe.format == "avi" and probe.reorders:
        _close_encoder_delay(packets, stamps, shown, probe)
    shown &= stamps >= stamps[probe.first_packet]  # what comes earlier cannot be decoded
    shown[: np.argmax(packets["key"])] = False
    ordinals = np.flatnonzero(shown)
    ordinals = ordinals[np.argsort(stamps[ordinals], kind="stable")]
    if not len(ordinals):
        raise InputError(f"{path}: holds no picture that is to be shown")
    numbers = np.full(len(packets), -1)
    numbers[ordinals] = np.arange(len(ordinals))

    keys = np.flatnonzero(packets["key"] & (packets["position"] >= 0))
    keys = np.union1d([np.argmax(packets["key"])], keys)
    serves = np.maximum.accumulate(np.searchsorted(stamps[ordinals], stamps[keys]))
    serves += 0 if in_order else MAX_REORDERING
    serves += probe.interlaced  # deinterlacing needs the frame before
    serves[0] = 0

    seconds = None
    if probe.format not in BARE_FORMATS and stamps[ordinals[-1]] - stamps[ordinals[0]] > 0:
        seconds = _strictly_rising(stamps[ordinals]) * tick
        last_step = seconds[-1] - seconds[-2]
        found_s = seconds[-1] - seconds[0] + max(last_step, packets["duration"][-1] * tick)
        cut_short |= promised_s > found_s + _MISSING_END_S
    elif len(ordinals) == 1:
        seconds = stamps[ordinals] * tick
    return Index(packets, numbers, ordinals, keys, serves, in_order, seconds, cut_short)


def _promised_seconds(container: InputContainer, stream: av.VideoStream, probe: Probe) -> float:
    """The length in the header of a format whose index does not reveal a missing end."""
    if probe.format == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if probe.format != "matroska":
        return 0
    try:
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        end = 3600 * hours + 60 * minutes + seconds
    except (KeyError, ValueError):
        end = (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0
    return end - float((stream.start_time or 0) * (stream.time_base or 0))


def _second_fields(packets: np.ndarray, probe: Probe) -> np.ndarray:
    is_field = (packets["duration"] < 1.5 * probe.field_duration) & (packets["duration"] > 0)
    is_field[: probe.first_packet] = False
    return is_field & (np.cumsum(is_field) % 2 == 0)


def _stamps(packets: np.ndarray, probe: Probe, tick: float) -> tuple[np.ndarray, bool]:
    """A time for each packet, and whether those times tell the order of display."""
    pts, dts = packets["pts"], packets["dts"]
    stamped = probe.format not in _DECODING_TIMES_ONLY
    known = pts != UNKNOWN
    # A second field often has no time of its own, and needs none.
    stamped &= bool((known | _second_fields(packets, probe)).all())
    stamps = _filled(pts if stamped else dts)
    if probe.format in BARE_FORMATS:
        stamps = np.arange(len(packets), dtype=float)
    elif probe.format in STREAM_FORMATS:
        stamps = _joined(stamps, _filled(dts), LONGEST_PAUSE_S / tick)
    if not stamped:
        stamps = np.maximum.accumulate(stamps)
    # A bare stream that was copied into a container has times that merely count its packets.
    return stamps, not probe.reorders or bool((np.diff(stamps) < 0).any())


def _close_encoder_delay(
    packets: np.ndarray, stamps: np.ndarray, shown: np.ndarray, probe: Probe
) -> None:
    """While an encoder waits for its first B-frames, AVI stores chunks that hold no picture."""
    shown &= packets["size"] > 1
    first_two = np.flatnonzero(shown[probe.first_packet :])[:2] + probe.first_packet
    steps = np.diff(stamps[shown])
    if len(steps) > 1:
        earliest = stamps[first_two[1]] - np.median(steps)
        if 0 < earliest - stamps[first_two[0]] <= _LONGEST_ENCODER_DELAY * np.median(steps):
            stamps[first_two[0]] = earliest


def _filled(stamps: np.ndarray) -> np.ndarray:
    known = np.flatnonzero(stamps != UNKNOWN)
    if not len(known):
        return np.zeros(len(stamps))
    return np.interp(np.arange(len(stamps)), known, stamps[known])


def _joined(stamps: np.ndarray, dts: np.ndarray, longest_pause: float) -> np.ndarray:
    """Put recordings that were joined end to end, each with its own clock, on one clock."""
    steps = np.diff(dts)
    jumps = np.flatnonzero((steps < 0) | (steps > longest_pause)) + 1
    if not len(jumps) or not (steps > 0).any():
        return stamps
    step = np.median(steps[steps > 0])
    pieces = np.split(stamps.copy(), jumps)
    for before, piece in pairwise(pieces):
        piece += before.max() + step - piece.min()
    return np.concatenate(pieces)


def _strictly_rising(stamps: np.ndarray) -> np.ndarray:
    """Spread frames that share a stamp over the time to the next, so that speeds stay finite."""
    values, firsts = np.unique(stamps, return_index=True)
    step = (values[-1] - values[0]) / firsts[-1]
    end = values[-1] + step * (len(stamps) - firsts[-1])
    return np.interp(np.arange(len(stamps)), [*firsts, len(stamps)], [*values, end])
