"""Small built pictures with known regions."""

import numpy as np

from limbtrack.regions.settings import PRESETS, RegionSettings

COLOURS = np.array([(200, 40, 40), (40, 170, 60), (50, 70, 200), (230, 220, 90)])


def changed(preset="default", **tables):
    values = PRESETS[preset].model_dump()
    return RegionSettings.model_validate(values | {k: values[k] | v for k, v in tables.items()})


def quarters(rows=72, columns=96, noise=3, seed=0):
    """Four noisy colours, and the true labels."""
    y, x = np.mgrid[:rows, :columns]
    truth = 2 * (y >= rows // 2) + (x >= columns // 2)
    grain = np.random.default_rng(seed).normal(0, noise, (rows, columns, 3))
    return (COLOURS[truth] + grain).clip(0, 255).astype(np.uint8), truth


def mosaic(rows, columns, count, seed):
    """Labels from 0 of `count` connected cells of uneven shape."""
    places = np.random.default_rng(seed).choice(rows * columns, count, replace=False)
    y, x = np.divmod(places, columns)
    down, across = np.ogrid[:rows, :columns]
    distances = np.abs(down[..., None] - y) + np.abs(across[..., None] - x)
    return distances.argmin(axis=2).astype(np.int32)


def agreement(found, truth):
    """The share of pixels that match, when labels are paired by the lesser of two majorities."""
    table = np.zeros((found.max() + 1, truth.max() + 1))
    np.add.at(table, (found.ravel(), truth.ravel()), 1)
    return min(table.max(axis=0).sum(), table.max(axis=1).sum()) / found.size
