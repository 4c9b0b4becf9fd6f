"""Running the `limbtrack` command as a user would."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

LIMBTRACK = [sys.executable, "-m", "limbtrack"]
# A child's peak starts at its parent's, so a small process stands in between.
_METER = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "usage = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"
)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def cost_of(*words: object) -> Cost:
    command = [sys.executable, "-c", _METER, *LIMBTRACK, *map(str, words)]
    started = time.perf_counter()
    cpu, peak = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - started, float(cpu), int(peak) * unit / 1e6)


@contextmanager
def held_to(cores: int) -> Iterator[None]:
    """Keep this thread, and what it starts, on that many cores. Linux only."""
    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(everywhere)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, everywhere)
