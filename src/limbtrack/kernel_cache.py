"""Somewhere for Numba to keep compiled kernels."""

import os
from pathlib import Path


def provide() -> None:
    """Numba tries the package's folder, then the user's cache, and fails if it can write neither.

    Then a folder that lasts for this process will do, at the price of compiling on every run.
    """
    if os.environ.get("NUMBA_CACHE_DIR") or os.access(Path(__file__).parent, os.W_OK):
        return
    import atexit
    import shutil
    import tempfile

    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    nearest = next(filter(os.path.exists, (cache / "numba", cache, *cache.parents)))
    if not (cache.is_absolute() and os.access(nearest, os.W_OK)):
        os.environ["NUMBA_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="limbtrack-kernels-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
