"""Reading backward: runs of frames are decoded forward, and handed over in reverse."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

MEMORY_BYTES = 160 * 2**20
_DISK_BYTES = 8 * 2**30
_MAX_PASSES = 6  # over one group of pictures; beyond this, a temporary file is cheaper
_SHORTEST_RUN = 32  # short groups are joined, so that files of key frames need few seeks


def backward_runs(
    falling: np.ndarray, key_serves: np.ndarray, room: int, picture_bytes: int
) -> list[np.ndarray]:
    """Cut frame numbers into runs, each put in rising order.

    A run ends at a key frame where it can, so that no frame is decoded twice. It fits in `room`
    unless key frames are very far apart: then it is meant for `reversed_on_disk`.
    """
    keys = np.searchsorted(key_serves, falling, "right")
    ends = [*(np.flatnonzero(np.diff(keys)) + 1).tolist(), len(falling)]
    cuts = [0]
    for end, next_end in zip(ends, [*ends[1:], None], strict=True):
        longest = room
        if end - cuts[-1] > _MAX_PASSES * room:
            free = shutil.disk_usage(tempfile.gettempdir()).free
            longest = max(min(free // 4, _DISK_BYTES) // picture_bytes, room)
        cuts += range(cuts[-1] + longest, end, longest)
        if next_end is None or next_end - cuts[-1] > min(room, _SHORTEST_RUN):
            cuts.append(end)
    return [falling[start:end][::-1] for start, end in pairwise(cuts)]


def reversed_on_disk(pictures: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Pictures of one shape, last first."""
    with tempfile.TemporaryFile() as file:
        count = 0
        for picture in pictures:
            file.write(picture.data)
            count += 1
        for place in reversed(range(count)):
            picture = np.empty_like(picture)
            file.seek(place * picture.nbytes)
            file.readinto(picture.data)
            yield picture
