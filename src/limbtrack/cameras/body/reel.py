"""Reading several cameras' videos in step."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np

from limbtrack.cameras.body.follower import Pictures
from limbtrack.cameras.clock import frame_time, nearest
from limbtrack.model import Size
from limbtrack.video.protocol import Video

_LONGEST_LAG = 0.75  # steps


@dataclass(frozen=True, eq=False)
class Film:
    video: Video
    times: np.ndarray  # of its frames, on the common clock
    trusted: bool = True  # false for a camera that contradicts the others


class Reel:
    """Moments from `start` to `end`, which may be earlier, with each camera's nearest frame.

    They are the first camera's frames, tracked or not, but no finer than the slowest camera's.
    """

    def __init__(self, films: Sequence[Film], start: float, end: float) -> None:
        self._films = films
        times, paces = films[0].times, [frame_time(film.times) for film in films]
        stride = max(round(max(paces) / paces[0]), 1) * (1 if end > start else -1)
        first, last = nearest(times, np.array([start, end]))
        self.moments = times[[*range(first, last, stride), last]]
        self.step = stride * paces[0]
        self._numbers = np.array([nearest(film.times, self.moments) for film in films])
        shown = [film.times[own] for film, own in zip(films, self._numbers, strict=True)]
        self._lags = (np.array(shown) - self.moments) / self.step
        self.running = np.abs(self._lags) <= _LONGEST_LAG  # (C, moments)
        self.running[[not film.trusted for film in films]] = False
        # A slower camera now and then has no new frame.
        repeated = np.diff(self._numbers, prepend=-1) == 0
        self._fresh = self.running & ~(repeated & np.roll(self.running, 1, axis=1))

    def read(self, sizes: Sequence[Size], skip: int) -> Generator[Pictures, None, None]:
        """Each moment's pictures, but for the first `skip`."""
        wanted = self._fresh & (np.arange(len(self.moments)) >= skip)
        with ExitStack() as stack:
            readers = [
                stack.enter_context(closing(film.video.read(numbers[fresh].tolist(), size)))
                for film, numbers, fresh, size in zip(
                    self._films, self._numbers, wanted, sizes, strict=True
                )
            ]
            for fresh, lags in zip(wanted.T[skip:], self._lags.T[skip:], strict=True):
                yield {c: (next(readers[c]), lags[c]) for c in np.flatnonzero(fresh).tolist()}
