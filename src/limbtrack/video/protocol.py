"""What every source of frames offers."""

from collections.abc import Generator, Sequence
from typing import Protocol

import numpy as np

from limbtrack.model import Size


class Video(Protocol):
    """Upright RGB pictures, uint8 (rows, columns, 3), numbered from 0 in display order."""

    @property
    def size(self) -> Size:
        """As a player shows it."""

    @property
    def times(self) -> np.ndarray:
        """Seconds from the first frame, for each frame."""

    def __len__(self) -> int: ...

    def frame(self, number: int, size: Size | None = None) -> np.ndarray:
        """One picture, scaled to `size`: the same pixels that `read` gives."""

    def read(
        self, numbers: Sequence[int], size: Size | None = None
    ) -> Generator[np.ndarray, None, None]:
        """A picture for each of `numbers`, which rise or fall, decoded ahead in bounded memory."""
