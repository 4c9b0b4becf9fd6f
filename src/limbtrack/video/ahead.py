"""Making items on a thread, a bounded way ahead of their use."""

import sys
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from queue import SimpleQueue
from typing import TypeVar

Item = TypeVar("Item")


def ahead(
    produce: Callable[[threading.Event], Generator[Item, None, None]],
    runs: Iterable[int],
    room: int,
) -> Generator[Item, None, None]:
    """Yield the items of `produce`, with each run of them reversed; `runs` are their lengths.

    About `room` items exist at once, and no run may be longer. Closing the generator sets the
    event that `produce` was given, and waits for the thread.
    """
    made: SimpleQueue[tuple[Item] | BaseException] = SimpleQueue()
    free, stop = threading.Semaphore(room), threading.Event()

    def work() -> None:
        try:
            with closing(produce(stop)) as items:
                for item in items:
                    free.acquire()
                    if stop.is_set():
                        return
                    made.put((item,))
        except BaseException as error:
            made.put(error)

    def take() -> Item:
        if isinstance(entry := made.get(), BaseException):
            raise entry
        return entry[0]

    thread = threading.Thread(target=work, name="read ahead", daemon=True)
    thread.start()
    try:
        for length in runs:
            run = [take() for _ in range(length)]
            while run:
                free.release()
                yield run.pop()
    finally:
        stop.set()
        free.release()
        # The garbage collector closes generators too: on any thread, and while Python exits.
        if thread is not threading.current_thread() and not sys.is_finalizing():
            thread.join()
