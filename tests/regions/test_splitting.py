import numpy as np
import pytest
from scipy import ndimage

from limbtrack.regions.growing import attach_valleys, fill_holes, flood
from limbtrack.regions.membership import ClassMap
from limbtrack.regions.merging import merge_histograms
from limbtrack.regions.patches import find_patches
from limbtrack.regions.seeds import minimum_seeds, threshold_seeds, track_seeds
from limbtrack.regions.settings import PRESETS, MergingSettings
from limbtrack.regions.splitting import scales_for, split
from tests.reference import thesis
from tests.regions.pictures import agreement, mosaic


def row(text):
    return np.array([[int(digit) for digit in text]], np.int32)


@pytest.mark.parametrize("seed", range(5))
def test_patches_are_the_connected_pieces_of_each_parent(seed):
    values = np.random.default_rng(seed).random((20, 30), np.float32)
    parents, limits = mosaic(20, 30, 3, seed), np.array([0.3, 0.6, 0.8])
    literal = np.zeros_like(parents)
    for parent, limit in enumerate(limits):
        pieces = ndimage.label((values <= limit) & (parents == parent))[0]
        literal += (pieces + literal.max()) * (pieces > 0)
    patches = find_patches(values, parents, limits)
    found = patches.paint(np.arange(len(patches.sizes)) + 1, np.zeros_like(parents))
    assert agreement(found, literal) == 1
    assert patches.sizes.tolist() == np.bincount(found.ravel())[1:].tolist()


def test_the_threshold_with_most_seeds_is_taken_and_small_seeds_are_dropped():
    j = row("000400099909990000").astype(np.float32)
    assert (
        threshold_seeds(j, np.zeros_like(j, np.int32), 3).tolist()
        == row("111022200000003333").tolist()
    )


def test_every_minimum_is_a_seed():
    relief = row("3121100").astype(np.float32)
    assert minimum_seeds(relief, row("0000000")).tolist() == row("0102033").tolist()


def test_only_patches_beside_one_seed_are_attached():
    labels = row("0101002200")
    fill_holes(labels, row("0000000001"))
    assert labels.tolist() == row("1111002220").tolist()
    labels = row("1000002")
    attach_valleys(labels, row("0000000"), row("0191910").astype(np.float32))
    assert labels.tolist() == row("1100022").tolist()


@pytest.mark.parametrize("seed", range(5))
def test_the_flood_equals_one_on_a_heap(seed):
    random = np.random.default_rng(seed)
    levels, parents = random.integers(0, 20, (15, 18)), mosaic(15, 18, 4, seed)
    seeds = (random.integers(1, 9, levels.shape) * (random.random(levels.shape) < 0.04)).astype(
        np.int32
    )
    found = flood(seeds, parents, (levels / 10).astype(np.float32))
    assert np.array_equal(found, thesis.flood(seeds, parents, levels))


@pytest.mark.parametrize(
    ("seeds", "still", "continuity", "expected"),
    [
        (["11022", "01100"], "11111", 2, ["11000", "01100"]),
        (["11022", "01100"], "11111", 1, ["11022", "01100"]),
        (["11022", "01110"], "11111", 2, ["11011", "01110"]),
        (["11022", "01110"], "00011", 2, ["00011", "01110"]),
        (["00000", "00000"], "11111", 2, ["00000", "00000"]),
    ],
    ids=["brief seed", "brief seed allowed", "bridge", "moving bridge", "none"],
)
def test_seeds_are_tracked(seeds, still, continuity, expected):
    found = track_seeds([*map(row, seeds)], [row("00000")] * 2, [row(still) > 0], continuity)
    assert [frame.tolist() for frame in found] == [row(text).tolist() for text in expected]


def test_small_pictures_run_finer_scales():
    options = PRESETS["jseg"].splitting
    assert [list(scales_for(side**2, options)) for side in (256, 255, 100)] == [[3, 2], [2, 1], [1]]


def test_two_textures_are_told_apart_through_a_stack():
    y, x = np.mgrid[:131, :139]
    truth = np.stack([x > 60 + 2 * frame for frame in range(3)]).astype(np.int32)
    classes = ClassMap((2 * truth + (x + y) % 2).astype(np.int32), np.eye(4, dtype=np.float32))
    labels = split(classes, None, PRESETS["jseg"]).labels
    assert (
        agreement(merge_histograms(labels, classes, MergingSettings(), False).cut(), truth) > 0.99
    )
