import numpy as np
import pytest

from limbtrack.regions.jvalue import j_and_counts, j_image, j_ratio, temporal_j
from limbtrack.regions.membership import ClassMap
from tests.reference import thesis
from tests.regions.pictures import mosaic

FIGURE_C1 = [
    (["111110000"] * 5 + ["111122222"] * 4, 61 / 47),
    (["101010101", "202020202"] * 4 + ["101010101"], 0),
    (["111112020", "111110202"] * 2 + ["111112020"] + ["111120202", "111102020"] * 2, 1013 / 1687),
]


def soft_map(rows, columns, frames=1):
    """Patches, some of one class and some of several, so that there are tiles to skip."""
    table = np.vstack([np.eye(5), np.random.default_rng(0).dirichlet([0.3] * 5, 4)])
    index = np.stack([mosaic(rows, columns, min(9, rows * columns), t) for t in range(frames)])
    return ClassMap(index, table.astype(np.float32))


@pytest.mark.parametrize(("rows", "expected"), FIGURE_C1)
def test_figure_c1(rows, expected):
    memberships = np.eye(3)[[int(digit) for digit in "".join(rows)]]
    positions = np.array(list(np.ndindex(9, 9))) - 4.0
    explained = sum(((mu @ positions) ** 2).sum() / mu.sum() for mu in memberships.T)
    assert thesis.j_value(positions, memberships) == pytest.approx(expected)
    assert j_ratio(np.array([explained]), 0, 1080) == pytest.approx([expected])


@pytest.mark.parametrize("shape", [(1, 1), (3, 6), (11, 140)])
@pytest.mark.parametrize("within_parents", [False, True])
def test_j_equals_the_literal_form(shape, within_parents):
    classes = soft_map(*shape)
    parents = mosaic(*shape, min(4, shape[1]), seed=7) * within_parents
    memberships = classes.table[classes.index[0]]
    literal = [thesis.j_at(memberships, y, x, parents) for y, x in np.ndindex(shape)]
    found = j_image(classes, parents=parents if within_parents else None)
    assert found.ravel() == pytest.approx(literal, abs=1e-3)


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_a_larger_scale_is_the_same_window_on_blocks(scale):
    classes, stride = soft_map(48, 80), 2 ** (scale - 1)
    shape = (48 // stride, 80 // stride)
    blocks = classes.table[classes.index[0]].reshape(shape[0], stride, shape[1], stride, 5)
    means = blocks.mean(axis=(1, 3))
    literal = [thesis.j_at(means, y, x, np.zeros(shape)) for y, x in np.ndindex(shape)]
    assert j_image(classes, scale=scale).ravel() == pytest.approx(literal, abs=1e-3)


def test_temporal_j_equals_the_literal_form_and_is_capped():
    classes = soft_map(12, 40, frames=2)
    before, after = classes.table[classes.index]
    literal = [thesis.temporal_j_at(before, after, y, x) for y, x in np.ndindex(12, 40)]
    counts = [j_and_counts(classes.planes(frame))[1] for frame in (0, 1)]
    assert temporal_j(*counts)[:, :40].ravel() == pytest.approx(literal, abs=1e-3)
    assert max(literal) == 2
    assert temporal_j(counts[0], counts[0]).max() < 1e-4
