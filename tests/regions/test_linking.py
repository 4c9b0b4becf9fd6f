import numpy as np
import pytest

from limbtrack.regions.linking import LARGEST_LABEL, Namer, link, overlap_ratios
from limbtrack.regions.settings import PRESETS
from tests.reference import thesis
from tests.regions.pictures import mosaic

BOTH = pytest.mark.parametrize("options", [PRESETS[name].stacks for name in ("default", "thesis")])


def row(text):
    return np.array([[int(digit) for digit in text]], np.int32)


@pytest.mark.parametrize("seed", range(4))
def test_overlap_ratios_equal_the_literal_form(seed):
    before, after = 2 * mosaic(16, 20, 6, seed), mosaic(16, 20, 5, seed + 9)
    old, new, shared, ratios = overlap_ratios(before, after)
    assert shared.sum() == before.size
    literal = [thesis.overlap_ratio(before, after, i, j) for i, j in zip(old, new, strict=True)]
    assert ratios == pytest.approx(literal)


@BOTH
def test_regions_that_stay_still_continue(options):
    labels = mosaic(16, 20, 6, 0)
    assert link(labels, 5 - labels, options).tolist() == [5, 4, 3, 2, 1, 0]


@BOTH
def test_splits_share_a_predecessor_and_merges_take_the_best(options):
    assert link(row("0000001111"), row("0001112222"), options).tolist() == [0, 0, 1]
    assert link(row("0111112222"), row("0000001111"), options).tolist() == [1, 2]


def test_a_weak_overlap_is_no_link():
    assert link(row("0011"), row("0110"), PRESETS["thesis"].stacks).tolist() == [-1, -1]


def test_the_largest_piece_of_a_split_keeps_the_name():
    namer = Namer(PRESETS["default"].stacks)
    assert namer.name(row("0000011")[None]).ravel().tolist() == [1, 1, 1, 1, 1, 2, 2]
    assert namer.name(row("2211100")[None]).ravel().tolist() == [3, 3, 1, 1, 1, 2, 2]


def test_names_wrap_around_without_taking_a_living_one():
    namer, seen = Namer(PRESETS["default"].stacks), set()
    whole, pieces = np.minimum(np.arange(9000), 1), np.arange(9000)
    for _ in range(9):
        namer.name(whole[None, None])
        names = namer.name(pieces[None, None]).ravel()
        assert names[0] == 1 and len(set(names)) == 9000
        seen.update(names.tolist())
    assert seen == set(range(1, LARGEST_LABEL + 1))
