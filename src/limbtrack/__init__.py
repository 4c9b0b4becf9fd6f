"""Markerless motion capture from ordinary video."""

import lazy_loader

from limbtrack import kernel_cache

kernel_cache.provide()

# The names in __init__.pyi load on first use, so that `limbtrack --help` does not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
