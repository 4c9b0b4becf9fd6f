"""Starting, following and stopping a worker process."""

import json
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path


class Job:
    """One task of `worker`, begun at once."""

    def __init__(self, folder: Path, task: str, on_warning: Callable[[str], None]) -> None:
        self.task = task
        self.done = self.total = 0
        self.error: str | None = None
        self.path: Path | None = None  # what an export made
        self.stopped = False
        self._on_warning = on_warning
        # -P: a stray numpy.py beside the user's videos must not be imported.
        command = [sys.executable, "-P", "-m", "limbtrack.app.worker", str(folder), task]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def is_alive(self) -> bool:
        return self._listener.is_alive()

    @property
    def running(self) -> bool:
        return self.is_alive and not self.stopped

    def stop(self) -> None:
        assert self._process.stdin
        self.stopped = True
        self._process.stdin.close()

    def wait(self) -> None:
        self._listener.join()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process:
            for line in self._process.stdout:
                if not line.startswith(b'{"'):
                    continue  # a library's own chatter
                news = json.loads(line)
                self.done, self.total = news.get("done", self.done), news.get("total", self.total)
                self.error = news.get("error", self.error)
                if "path" in news:
                    self.path = Path(news["path"])
                if "warning" in news:
                    self._on_warning(news["warning"])
            failed = self._process.wait() and not self.stopped
        if failed and not self.error:
            self.error = "The work was ended from outside, perhaps for lack of memory. Try again."
