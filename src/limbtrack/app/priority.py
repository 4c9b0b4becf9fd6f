"""Keeping the processor for what the operator is waiting for."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_WAIT_S = 2


class Priority:
    """Held by seeks, hovers and edits. Work that can wait gives way to them between its steps."""

    def __init__(self) -> None:
        self._holders = 0
        self._changed = threading.Condition()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._changed:
            self._holders += 1
        try:
            yield
        finally:
            with self._changed:
                self._holders -= 1
                self._changed.notify_all()

    def give_way(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._holders, _LONGEST_WAIT_S)
