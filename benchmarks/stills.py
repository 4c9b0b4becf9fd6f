"""Regions against people's segmentations of BSDS500: `stills/NAME.jpg` beside `NAME.mat`."""

import time
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from limbtrack.api.segmenting import segment_picture
from limbtrack.regions.settings import PRESETS, RegionSettings
from limbtrack.video.source import read_image

FIGURES = ("covering", "PRI", "VoI", "ms")


def run(data: Path | None, quick: bool) -> None:
    if data is None:
        print("stills: skipped, since it needs --data")
        return
    for name, settings in PRESETS.items():
        rows = measure(settings, data, every=10 if quick else 1)
        _print(f"{name}, {len(rows)} images", rows)
        if name == "default" and not quick:
            _print("  the two thirds it was tuned on", np.delete(rows, np.s_[::3], axis=0))
            _print("  the other third", rows[::3])


def score(settings: RegionSettings, data: Path, every: int = 1) -> dict[str, float]:
    """Mean figures over every `every`-th image. `ms` is processor time for one."""
    return dict(zip(FIGURES, measure(settings, data, every).mean(axis=0).tolist(), strict=True))


def measure(settings: RegionSettings, data: Path, every: int) -> np.ndarray:
    paths = sorted((data / "stills").glob("*.jpg"))[::every]
    segment_picture(read_image(paths[0]), settings)  # so that compiling is not timed
    rows = []
    for path in paths:
        picture, start = read_image(path), time.process_time()
        labels = segment_picture(picture, settings)
        spent = time.process_time() - start
        people = loadmat(path.with_suffix(".mat"), simplify_cells=True)["groundTruth"]
        scores = [compare(labels, person["Segmentation"]) for person in people]
        rows.append([*np.mean(scores, axis=0), 1000 * spent])
    return np.array(rows)


def compare(found: np.ndarray, truth: np.ndarray) -> tuple[float, float, float]:
    """Covering of `truth`, Rand index, and variation of information in bits (Arbelaez 2011)."""
    width = np.int64(truth.max()) + 1
    counts = np.bincount((found * width + truth).ravel())
    ours, theirs = np.divmod(np.flatnonzero(counts), width)
    shared = counts[counts > 0] / found.size
    true_areas = np.bincount(theirs, shared)
    own, other = np.bincount(ours, shared)[ours], true_areas[theirs]
    best = np.zeros(len(true_areas))
    np.maximum.at(best, theirs, shared / (own + other - shared))
    disagreeing = shared @ (own + other - 2 * shared)
    return best @ true_areas, 1 - disagreeing, shared @ np.log2(own * other / shared**2)


def _print(label: str, rows: np.ndarray) -> None:
    covering, rand, information, spent = rows.mean(axis=0)
    print(
        f"{label:34} covering {covering:.3f}  PRI {rand:.3f}  VoI {information:.2f}  {spent:.0f} ms"
    )
