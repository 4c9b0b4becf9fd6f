"""What the headers of an H.264 or HEVC packet in MP4, MOV or Matroska tell without decoding."""

from enum import Enum

import av

_H264_SLICES, _HEVC_SLICES = range(1, 6), range(32)
# No unit may hold three zero bytes in a row. A failed copy leaves many, and decoders miss them.
_HOLE = bytes(16)


class Role(Enum):
    ORDINARY = "other frames may be built on it"
    LEAF = "no other frame is built on it"
    BROKEN = "its units do not add up, or have a hole"


def length_bytes(codec: str, extradata: bytes | None) -> int:
    """The width of the length before each unit, or 0 if units are not stored that way."""
    place = {"h264": 4, "hevc": 21}.get(codec)  # ISO/IEC 14496-15: lengthSizeMinusOne
    if place is None or not extradata or len(extradata) <= place or extradata[0] != 1:
        return 0
    return (extradata[place] & 3) + 1


def role(packet: av.Packet, codec: str, width: int) -> Role:
    data = memoryview(packet)
    if not width or data[:4] == b"\0\0\0\1":  # some muxers leave start codes in
        return Role.ORDINARY
    headers = []
    start = 0
    while start + width < len(data):
        length = int.from_bytes(data[start : start + width])
        if not length:
            break  # padding
        headers.append(data[start + width])
        unit = bytes(data[start + width : start + width + length]).rstrip(b"\0")
        if _is_slice(headers[-1], codec) and _HOLE in unit:
            return Role.BROKEN
        start += width + length
    if start > len(data) or not headers:
        return Role.BROKEN
    # Parameter sets count as references too, so a packet that brings one is never skipped.
    is_leaf = codec == "h264" and not any(header & 0x60 for header in headers)
    has_picture = any(_is_slice(header, codec) for header in headers)
    return Role.LEAF if is_leaf and has_picture else Role.ORDINARY


def _is_slice(header: int, codec: str) -> bool:
    return header & 0x1F in _H264_SLICES if codec == "h264" else header >> 1 in _HEVC_SLICES
