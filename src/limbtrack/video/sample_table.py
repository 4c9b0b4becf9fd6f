"""The one table of an MP4 or MOV index that FFmpeg does not pass on (ISO/IEC 14496-12)."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from limbtrack.video.limits import MAX_FRAMES

Span = tuple[int, int]  # of a box's contents in the file


def composition_offsets(path: Path, track: int, sizes: np.ndarray) -> np.ndarray | None:
    """How long after its decoding each sample is shown, for the run of samples with `sizes`.

    None if the index cannot tell, as in a fragmented file or one edited in several pieces.
    """
    try:
        with path.open("rb") as file:
            movie = _find(file, (0, path.stat().st_size), b"moov")
            if any(kind == b"mvex" for kind, _ in _boxes(file, movie)):
                return None
            tracks = [span for kind, span in _boxes(file, movie) if kind == b"trak"]
            span = {_track_id(file, span): span for span in tracks}[track]
            tables = dict(_boxes(file, _find(file, span, b"mdia", b"minf", b"stbl")))
            if b"ctts" not in tables:
                return np.zeros(len(sizes), np.int64)
            counts, offsets = _numbers(file, tables[b"ctts"])[2:].reshape(-1, 2).T
            all_sizes = _numbers(file, tables[b"stsz"])[3:]
    except (KeyError, ValueError, IndexError, struct.error):
        return None
    # An edit list leaves out samples at either end.
    start = all_sizes.tobytes().find(sizes.astype(">i4").tobytes())
    if start % 4 or (counts < 0).any() or counts.sum() != len(all_sizes):
        return None
    return np.repeat(offsets, counts)[start // 4 :][: len(sizes)].astype(np.int64)


def _boxes(file: BinaryIO, span: Span) -> Iterator[tuple[bytes, Span]]:
    start, end = span
    while start + 8 <= end:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        if size == 1:
            (size,) = struct.unpack(">Q", file.read(8))
        size = size or end - start
        if size < 8:
            return
        yield kind, (file.tell(), min(start + size, end))
        start += size


def _find(file: BinaryIO, span: Span, *kinds: bytes) -> Span:
    for wanted in kinds:
        found = next((inner for kind, inner in _boxes(file, span) if kind == wanted), None)
        if found is None:
            raise KeyError(wanted)
        span = found
    return span


def _numbers(file: BinaryIO, span: Span) -> np.ndarray:
    file.seek(span[0])
    return np.frombuffer(file.read(min(max(span[1] - span[0], 0), 8 * MAX_FRAMES + 8)), ">i4")


def _track_id(file: BinaryIO, track: Span) -> int:
    header = _numbers(file, _find(file, track, b"tkhd"))
    return int(header[5 if header[0] >> 24 else 3])  # version 1 has 64-bit dates
