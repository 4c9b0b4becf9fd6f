"""Progress of a job that has several steps."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from limbtrack.model import Progress

# Called with each step's title. The step runs inside the context, and reports to what it yields.
Steps = Callable[[str], AbstractContextManager[Progress | None]]


def quietly(title: str) -> AbstractContextManager[None]:
    return nullcontext()
