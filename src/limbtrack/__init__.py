"""Markerless motion capture from ordinary video."""

from importlib import import_module
from typing import Any

from limbtrack import kernel_cache

kernel_cache.provide()

# Resolved on first use, so that `limbtrack --help` does not wait for NumPy and Numba.
_HOMES = {
    "InputError": "errors",
    "InputWarning": "errors",
    "Marks": "model",
    "Mask": "model",
    "PartMark": "model",
    "PointMark": "model",
    "Status": "model",
    "Tracks": "model",
    "open_video": "video.source",
    "Settings": "trackers.settings",
    "load_settings": "trackers.settings",
    "read_marks": "project.marks_file",
    "Project": "project.project",
    "track": "api.tracking",
    "export": "api.exporting",
    "batch": "api.batches",
    "segment": "api.segmenting",
    "inspect": "api.inspecting",
    "compare": "api.comparing",
    "measure": "api.measuring",
    "define_measures": "api.measuring",
    "compare_report": "api.measuring",
    "Definitions": "motion.definitions",
    "calibrate": "api.calibrating",
    "triangulate": "api.triangulating",
    "run_demo": "demo.run",
    "serve": "app.server",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
