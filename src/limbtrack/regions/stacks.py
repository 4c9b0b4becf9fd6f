"""A video as a stream of segmented stacks, worked on side by side (thesis 4.5.1)."""

import os
from collections import deque
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from typing import TypeVar

import numpy as np

from limbtrack.regions.pipeline import run_stages, working_size
from limbtrack.regions.settings import RegionSettings
from limbtrack.video.protocol import Video

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_THREADS = 6  # each holds a stack's working arrays


def segment_stacks(
    video: Video, frames: Sequence[int], settings: RegionSettings, starts: Container[int] = ()
) -> Generator[tuple[list[int], np.ndarray], None, None]:
    """Each stack's frame numbers and merged labels, at the working size and in order.

    A new stack begins at each of `starts`, so that marks fall on a stack's first frame.
    """

    def segment(job: tuple[list[int], np.ndarray]) -> tuple[list[int], np.ndarray]:
        return job[0], run_stages(job[1], settings).hierarchy.cut()

    with closing(video.read(frames, working_size(video.size, settings))) as pictures:
        stacks = divide(frames, settings.stacks.length, starts)
        yield from in_order(segment, ((s, np.stack([*islice(pictures, len(s))])) for s in stacks))


def divide(frames: Iterable[int], length: int, starts: Container[int]) -> Iterator[list[int]]:
    stack: list[int] = []
    for frame in frames:
        if stack and (len(stack) == length or frame in starts):
            yield stack
            stack = []
        stack.append(frame)
    if stack:
        yield stack


def in_order(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Generator[Result, None, None]:
    """`map` on threads. Unlike an executor's own, it takes jobs only a few ahead of their use."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    pool = ThreadPoolExecutor(threads, "regions")
    running: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
