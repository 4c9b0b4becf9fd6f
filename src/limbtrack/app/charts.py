"""The numbers behind the page's plots and its list of measures."""

import threading
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

import numpy as np

from limbtrack.api.measuring import measure
from limbtrack.exports.recording import Recording, stored_definitions
from limbtrack.motion.definitions import WHOLE_RECORDING, Angle, Definitions
from limbtrack.motion.selection import choose
from limbtrack.project.project import Project

_QUANTITIES = {"position": ("x", "y", "z"), "speed": ("speed",), "measure": ("angle", "distance")}

# Units as the page shows them, with the factor that leads there.
_UNITS = {"deg": ("°", 1), "m": ("cm", 100), "m/s": ("cm/s", 100)}

Line = tuple[str, str, np.ndarray]  # quantity, unit, values


def listed(values: np.ndarray, decimals: int = 4) -> list[float | None]:
    """For JSON, which has no NaN."""
    rounded = np.round(np.asarray(values, float), decimals)
    return [value if np.isfinite(value) else None for value in rounded.tolist()]


def list_measures(
    definitions: Definitions, names: list[str], parts: list[str], marked: set[str], dimensions: int
) -> list[dict[str, Any]]:
    """Each angle and distance, with the landmarks that it still waits for."""
    own = {one.name: "angles" for one in definitions.angles}
    own |= {one.name: "distances" for one in definitions.distances}
    chosen = choose(definitions, names, parts, dimensions)[0]
    found = {one.name: (one.definition, one.landmarks, one.meaning) for one in chosen}
    for one in definitions.measures:  # those whose landmarks were deleted, to be seen and removed
        found.setdefault(one.name, (one, one.landmarks, ""))
    return [
        {
            "name": name,
            "meaning": meaning,
            "is_angle": isinstance(definition, Angle),
            "key": own.get(name),
            "missing": [landmark for landmark in landmarks if landmark not in marked],
        }
        for name, (definition, landmarks, meaning) in found.items()
    ]


class Charts:
    """One name is measured at a time, and only the few that are plotted are kept."""

    def __init__(self, recording: Recording, revision: Callable[[], Hashable]) -> None:
        self._recording, self._revision = recording, revision
        self._lock = threading.Lock()
        self._plotted: Hashable = None
        self._lines = lru_cache(maxsize=3)(self._measure_lines)
        self._summary = lru_cache(maxsize=256)(self._summarise)

    def plot(
        self, name: str, quantity: str, start_s: float, end_s: float, bins: int
    ) -> dict[str, Any]:
        """The lowest and highest value in each bin. With no length, the value at `start_s`."""
        with self._lock:
            if start_s < end_s or self._plotted is None:  # a reading agrees with the plot above it
                self._plotted = self._version()
            times, lines = self._lines(name, self._plotted)
        lines = [line for line in lines if line[0] in _QUANTITIES[quantity]]
        first = max(int(np.searchsorted(times, start_s + 1e-6)) - 1, 0)
        stop = int(np.searchsorted(times, end_s + 1e-6)) + (start_s < end_s)
        if not len(times) or start_s > times[-1] + 1e-6:
            stop = first
        count = len(times[first:stop])
        starts = np.unique(np.arange(min(bins, count)) * count // min(bins, count or 1))

        def extreme(function: np.ufunc, values: np.ndarray) -> list[float | None]:
            return listed(function.reduceat(values[first:stop], starts)) if count else []

        return {
            "times": listed(times[first:stop][starts]),
            "unit": lines[0][1] if lines else "",
            "lines": [
                {
                    "label": kind if quantity == "position" else "",
                    "low": extreme(np.fmin, values),
                    "high": extreme(np.fmax, values),
                }
                for kind, _, values in lines
            ],
        }

    def summary(self, names: list[str], passage: str | None) -> list[dict[str, Any]]:
        with self._lock:
            version = self._version()
            rows = [row for name in names for row in self._summary(name, version)]
        return [row for row in rows if row["passage"] == (passage or WHOLE_RECORDING)]

    def forget(self) -> None:
        self._lines.cache_clear()

    def _version(self) -> Hashable:
        return self._revision(), stored_definitions(self._recording).model_dump_json()

    def _measure_lines(self, name: str, _version: Hashable) -> tuple[np.ndarray, list[Line]]:
        if isinstance(self._recording, Project) and not self._recording.colours():
            return np.empty(0), []
        measured = measure(self._recording, only=name)
        wanted = {quantity for group in _QUANTITIES.values() for quantity in group}
        lines = []
        for one in measured.series.values():
            if one.quantity in wanted:
                unit, factor = _UNITS.get(one.unit, (one.unit, 1))
                lines.append((one.quantity, unit, one.values.astype(np.float32) * factor))
        return measured.times, lines

    def _summarise(self, name: str, _version: Hashable) -> list[dict[str, Any]]:
        rows = []
        for row in measure(self._recording, only=name).summary():
            if row["quantity"] in _QUANTITIES["measure"]:
                unit, factor = _UNITS.get(row["unit"], (row["unit"], 1))
                p10, median, p90 = listed(np.array([row["p10"], row["median"], row["p90"]]) * factor)
                kept = {key: row[key] for key in ("name", "passage", "valid_share")}
                rows.append(kept | {"unit": unit, "p10": p10, "median": median, "p90": p90})
        return rows


